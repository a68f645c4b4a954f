#include "connections/mysql/module/mysql_session.h"

#include "connections/mysql/module/tls_guard.h"

#include <errmsg.h>
#include <mysqld_error.h>

#include <charconv>

namespace rowflow {
namespace {

using Kind = SqlError::Kind;
using Tls = ServerAddress::Tls;

const char* orNull(const std::string& text) {
    return text.empty() ? nullptr : text.c_str();
}

std::unique_ptr<MYSQL, void (*)(MYSQL*)> connectTo(const ServerAddress& address, Tls tls) {
    [[maybe_unused]] static const int initialised =
        (TlsGuard::install(), mysql_library_init(0, nullptr, nullptr));
    std::unique_ptr<MYSQL, void (*)(MYSQL*)> connection(mysql_init(nullptr), mysql_close);
    MYSQL* mysql = connection.get();
    const auto setNumber = [&](mysql_option option, unsigned value) { mysql_options(mysql, option, &value); };
    const auto setFlag = [&](mysql_option option, my_bool value) { mysql_options(mysql, option, &value); };
    setNumber(MYSQL_OPT_CONNECT_TIMEOUT, address.connectSeconds);
    setNumber(MYSQL_OPT_PROTOCOL, address.isSocket() ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP);
    // Otherwise a server could ask for any file of the client's.
    setNumber(MYSQL_OPT_LOCAL_INFILE, 0);
    mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    const bool encrypts = tls >= Tls::Encrypt;
    if (encrypts)
        mysql_ssl_set(mysql, orNull(address.keyFile), orNull(address.certificateFile),
                      tls >= Tls::Authority ? orNull(address.caFile) : nullptr, nullptr, nullptr);
    setFlag(MYSQL_OPT_SSL_ENFORCE, encrypts);
    setFlag(MYSQL_OPT_SSL_VERIFY_SERVER_CERT, tls == Tls::Verify);
    const TlsGuard guard(encrypts);
    if (!mysql_real_connect(mysql, address.isSocket() ? nullptr : address.host.c_str(), orNull(address.user),
                            address.password.c_str(), orNull(address.database), address.port,
                            address.isSocket() ? address.host.c_str() : nullptr, 0)) {
        const SqlError error =
            address.connectError(guard.hasCutOff() ? "the server does not offer TLS" : mysql_error(mysql));
        // A server that insists on TLS may only say that access is denied.
        if (tls != Tls::IfRequired ||
            (mysql_errno(mysql) >= CR_MIN_ERROR && mysql_errno(mysql) <= CR_MAX_ERROR))
            throw SqlError(error);
        try {
            return connectTo(address, Tls::Encrypt);
        } catch (const SqlError&) {
            throw SqlError(error);
        }
    }
    return connection;
}

enum_field_types slotTypeFor(enum_field_types type) {
    switch (type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_LONGLONG:
    case MYSQL_TYPE_YEAR:
        return MYSQL_TYPE_LONGLONG;
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
        return type;
    default:
        return MYSQL_TYPE_STRING;
    }
}

bool readsAsUnsigned(std::string_view text, uint64_t& whole) {
    const auto [end, failure] = std::from_chars(text.begin(), text.end(), whole);
    return failure == std::errc() && end == text.end();
}

template <class Number>
void addNumber(const std::string& buffer, RawRows& rows) {
    Number number{};
    std::memcpy(&number, buffer.data(), sizeof number);
    rows.addNumber(number);
}

}

MysqlSession::MysqlSession(ServerAddress address, Access access)
    : address_(std::move(address)), access_(access), connection_(connectTo(address_, address_.tls)),
      socket_(std::make_unique<ServerSocket>(mysql_get_socket(connection_.get()))),
      id_(mysql_thread_id(connection_.get())) {
    dialect_ = mysqlDialect(mysql_get_server_info(connection_.get()));
    for (const std::string& sql : mysqlSetUp(access))
        execute({sql});
    mostPacketBytes_ = std::stoull(execute({"SELECT @@max_allowed_packet"}).at(0).at(0));
}

MysqlSession::~MysqlSession() {
    // Closing a statement would first read all of its rows.
    if (hasRowsLeft_)
        socket_->breakOff();
}

void MysqlSession::start(const Statement& statement, Delivery delivery) {
    isPlain_ = delivery == Delivery::Whole && statement.parameters.empty();
    if (isPlain_) {
        MYSQL* mysql = connection_.get();
        if (mysql_real_query(mysql, statement.sql.data(), statement.sql.size()) != 0)
            fail(mysql_errno(mysql), mysql_sqlstate(mysql), mysql_error(mysql));
        return;
    }
    prepare(statement.sql);
    bindAndExecute(statement.parameters);
    hasRowsLeft_ = mysql_stmt_field_count(statement_.get()) > 0;
    if (hasRowsLeft_) {
        bindSlots();
    } else if (access_ == Access::Write) {
        countChanges(mysql_stmt_affected_rows(statement_.get()));
        refuseIfAltered();
    }
}

void MysqlSession::countChanges(uint64_t rows) {
    changedRows_ = changedRows_.value_or(0) + rows;
}

void MysqlSession::prepare(const std::string& sql) {
    if (sql == preparedSql_)
        return;
    preparedSql_.clear();
    statement_.reset(mysql_stmt_init(connection_.get()));
    check(mysql_stmt_prepare(statement_.get(), sql.data(), sql.size()));
    preparedSql_ = sql;
}

void MysqlSession::bindAndExecute(const std::vector<SqlParameter>& parameters) {
    if (mysql_stmt_param_count(statement_.get()) != parameters.size())
        throw SqlError(Kind::BadStatement, address_.title, "the server counts the \"?\" marks differently");
    std::vector<MYSQL_BIND> bindings(parameters.size());
    std::vector<int64_t> wholes(parameters.size());
    size_t bytes = 64;
    for (size_t index = 0; index < parameters.size(); ++index) {
        const auto& [type, text] = parameters[index];
        MYSQL_BIND& binding = bindings[index];
        bytes += 12 + (text ? text->size() : 0);
        if (!text) {
            binding.buffer_type = MYSQL_TYPE_NULL;
        } else if (type == Type::Int || type == Type::Bool) {
            std::from_chars(text->data(), text->data() + text->size(), wholes[index]);
            binding.buffer_type = MYSQL_TYPE_LONGLONG;
            binding.buffer = &wholes[index];
        } else if (uint64_t whole = 0; type == Type::Decimal && readsAsUnsigned(*text, whole)) {
            // In a list of rows, MySQL would miss a BIGINT UNSIGNED past 2^63 that is given as a decimal.
            wholes[index] = static_cast<int64_t>(whole);
            binding.buffer_type = MYSQL_TYPE_LONGLONG;
            binding.buffer = &wholes[index];
            binding.is_unsigned = 1;
        } else {
            // As a string, a decimal would be compared as a float.
            binding.buffer_type = type == Type::Decimal ? MYSQL_TYPE_NEWDECIMAL
                                  : type == Type::Bytes ? MYSQL_TYPE_BLOB
                                                        : MYSQL_TYPE_STRING;
            binding.buffer = const_cast<char*>(text->data());
            binding.buffer_length = text->size();
        }
    }
    // The server would answer by closing the connection.
    if (bytes > mostPacketBytes_)
        throw SqlError(Kind::BadData, address_.title,
                       fmt::format("{} bytes are more than the server's max_allowed_packet of {}", bytes,
                                   mostPacketBytes_));
    check(mysql_stmt_bind_param(statement_.get(), bindings.data()));
    check(mysql_stmt_execute(statement_.get()));
}

void MysqlSession::bindSlots() {
    constexpr size_t usualRoom = 1024;
    const Result fields = metadata();
    slots_.clear();
    slots_.resize(mysql_num_fields(fields.get()));
    slotBindings_.assign(slots_.size(), {});
    for (unsigned column = 0; column < slots_.size(); ++column) {
        const MYSQL_FIELD& field = *mysql_fetch_field_direct(fields.get(), column);
        Slot& slot = slots_[column] = {field.type, std::string(usualRoom, '\0')};
        MYSQL_BIND& binding = slotBindings_[column];
        binding.buffer_type = slotTypeFor(field.type);
        binding.buffer = slot.buffer.data();
        binding.buffer_length = slot.buffer.size();
        binding.length = &slot.size;
        binding.is_null = &slot.isNull;
        binding.is_unsigned = (field.flags & UNSIGNED_FLAG) != 0;
    }
    check(mysql_stmt_bind_result(statement_.get(), slotBindings_.data()));
}

bool MysqlSession::read(RawRows& rows, size_t mostRows) {
    if (isPlain_)
        return readPlain(rows);
    while (hasRowsLeft_ && rows.hasRoom(mostRows)) {
        const int status = mysql_stmt_fetch(statement_.get());
        hasRowsLeft_ = status == 0 || status == MYSQL_DATA_TRUNCATED;
        if (!hasRowsLeft_) {
            check(status == MYSQL_NO_DATA ? 0 : status);
            // A procedure may give several results.
            while (mysql_stmt_more_results(statement_.get())) {
                check(std::max(mysql_stmt_next_result(statement_.get()), 0));
                mysql_stmt_free_result(statement_.get());
            }
            break;
        }
        for (unsigned column = 0; column < slots_.size(); ++column)
            addCell(column, rows);
        ++rows.rows;
    }
    return hasRowsLeft_;
}

void MysqlSession::addCell(unsigned column, RawRows& rows) {
    const Slot& slot = slots_[column];
    const MYSQL_BIND& binding = slotBindings_[column];
    if (slot.isNull) {
        rows.addNull();
    } else if (binding.buffer_type == MYSQL_TYPE_LONGLONG) {
        (binding.is_unsigned ? addNumber<uint64_t> : addNumber<int64_t>)(slot.buffer, rows);
    } else if (binding.buffer_type != MYSQL_TYPE_STRING) {
        (binding.buffer_type == MYSQL_TYPE_FLOAT ? addNumber<float> : addNumber<double>)(slot.buffer, rows);
    } else if (slot.fieldType == MYSQL_TYPE_BIT) {
        uint64_t bits = 0;
        for (const char byte : slot.buffer.substr(0, slot.size))
            bits = bits << 8 | static_cast<unsigned char>(byte);
        rows.addNumber(bits);
    } else if (slot.size <= slot.buffer.size()) {
        rows.add({slot.buffer.data(), slot.size});
    } else {
        std::string whole(slot.size, '\0');
        MYSQL_BIND larger = binding;
        larger.buffer = whole.data();
        larger.buffer_length = whole.size();
        check(mysql_stmt_fetch_column(statement_.get(), &larger, column, 0));
        rows.add(whole);
    }
}

bool MysqlSession::readPlain(RawRows& rows) {
    MYSQL* mysql = connection_.get();
    const Result result(mysql_store_result(mysql), mysql_free_result);
    if (!result && mysql_field_count(mysql) > 0)
        fail(mysql_errno(mysql), mysql_sqlstate(mysql), mysql_error(mysql));
    for (MYSQL_ROW row = nullptr; result && (row = mysql_fetch_row(result.get())); ++rows.rows) {
        for (unsigned column = 0; column < mysql_num_fields(result.get()); ++column) {
            if (row[column])
                rows.add({row[column], mysql_fetch_lengths(result.get())[column]});
            else
                rows.addNull();
        }
    }
    if (!result)
        countChanges(mysql_affected_rows(mysql));
    while (mysql_more_results(mysql)) {
        if (mysql_next_result(mysql) > 0)
            fail(mysql_errno(mysql), mysql_sqlstate(mysql), mysql_error(mysql));
        const Result unwanted(mysql_store_result(mysql), mysql_free_result);
    }
    return false;
}

/// Even in strict mode, some values are rounded or cut with only a note.
void MysqlSession::refuseIfAltered() {
    if (mysql_warning_count(connection_.get()) == 0)
        return;
    for (const std::vector<std::string>& warning : execute({"SHOW WARNINGS"})) {
        if (isMysqlAlteration(std::stoi(warning[1])))
            throw SqlError(Kind::BadData, address_.title, warning[2]);
    }
    isPlain_ = false;
}

void MysqlSession::interrupt() {
    socket_->cancel([address = address_, id = id_] {
        mysql_query(connectTo(address, address.tls).get(), fmt::format("KILL QUERY {}", id).c_str());
    });
}

void MysqlSession::check(int status) const {
    if (MYSQL_STMT* statement = statement_.get(); status != 0)
        fail(mysql_stmt_errno(statement), mysql_stmt_sqlstate(statement), mysql_stmt_error(statement));
}

void MysqlSession::fail(unsigned code, const char* state, const char* reason) const {
    throw SqlError(mysqlKindOf(static_cast<int>(code), state), address_.title, reason);
}

}
