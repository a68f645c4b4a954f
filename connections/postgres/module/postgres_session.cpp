#include "connections/postgres/module/postgres_session.h"

#include "connections/postgres/module/copy_format.h"
#include "connections/sql/sql_text.h"

#include <QStringList>

#include <unistd.h>

namespace rowflow {
namespace {

/// libpq before 16 does not know where the system keeps its authorities.
std::string systemAuthorities() {
    for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"}) {
        if (::access(path, R_OK) == 0)
            return path;
    }
    return {};
}

PGconn* connectTo(const ServerAddress& address) {
    constexpr const char* modes[] = {"disable", "allow", "require", "verify-ca", "verify-full"};
    const bool needsAuthorities =
        address.tls == ServerAddress::Tls::Verify && (address.caFile.empty() || address.caFile == "system");
    std::map<std::string, std::string> options = address.options;
    options.insert_or_assign("client_encoding", "UTF8");
    options.insert({{"host", address.host},
                    {"port", address.ports},
                    {"dbname", address.database},
                    {"user", address.user},
                    {"password", address.password},
                    {"sslmode", modes[static_cast<size_t>(address.tls)]},
                    {"sslrootcert", needsAuthorities ? systemAuthorities() : address.caFile},
                    {"sslcert", address.certificateFile},
                    {"sslkey", address.keyFile},
                    {"gssencmode", "disable"},
                    {"connect_timeout", std::to_string(address.connectSeconds)},
                    {"fallback_application_name", "rowflow"}});
    std::vector<const char*> names;
    std::vector<const char*> values;
    for (const auto& [name, value] : options) {
        names.push_back(name.c_str());
        values.push_back(value.c_str());
    }
    names.push_back(nullptr);
    return PQconnectdbParams(names.data(), values.data(), 0);
}

}

PostgresSession::PostgresSession(const ServerAddress& address, Access access)
    : title_(address.title), access_(access) {
    dialect_ = postgresDialect();
    connection_.reset(connectTo(address));
    if (PQstatus(connection_.get()) != CONNECTION_OK) {
        // libpq repeats itself for each try, such as one without TLS and one with it.
        QStringList lines = QString::fromUtf8(PQerrorMessage(connection_.get())).split('\n');
        lines.removeDuplicates();
        throw address.connectError(lines.join('\n').toStdString());
    }
    PQsetNoticeProcessor(
        connection_.get(), [](void*, const char*) {}, nullptr);
    cancel_.reset(PQgetCancel(connection_.get()), PQfreeCancel);
    socket_ = std::make_unique<ServerSocket>(PQsocket(connection_.get()));
}

void PostgresSession::start(const Statement& statement, Delivery delivery) {
    PGconn* connection = connection_.get();
    const std::string sql = withNumberedMarks(statement.sql, dialect_);
    // Sent together, the set-up and the statement share one transaction and one round trip.
    const std::string setUp = postgresSetUp(Access::Read, statement.scansInOrder);
    if (delivery == Delivery::Streamed && statement.parameters.empty()) {
        check(PQsendQuery(connection, fmt::format("{}; COPY ({}) TO STDOUT", setUp, sql).c_str()));
        receive();
        result_ = receive();
        return;
    }
    for (const auto& [type, text] : statement.parameters) {
        if (text && type != Type::Bytes && text->find('\0') != std::string::npos)
            throw SqlError(SqlError::Kind::BadData, title_, "a text cannot hold the character U+0000");
    }
    check(PQenterPipelineMode(connection));
    const bool reads = access_ == Access::Read || readsInTransaction_;
    if (reads)
        send(setUp.c_str(), {});
    send(sql.c_str(), statement.parameters);
    check(PQpipelineSync(connection));
    if (reads) {
        receive();
        receive();
    }
    if (delivery == Delivery::Streamed)
        check(PQsetSingleRowMode(connection));
    result_ = receive();
    nextRow_ = 0;
}

void PostgresSession::send(const char* sql, const std::vector<SqlParameter>& parameters) {
    std::vector<const char*> values;
    std::vector<int> sizes;
    std::vector<int> areBinary;
    for (const auto& [type, text] : parameters) {
        values.push_back(text ? text->c_str() : nullptr);
        sizes.push_back(text ? static_cast<int>(text->size()) : 0);
        areBinary.push_back(type == Type::Bytes ? 1 : 0);
    }
    const int count = static_cast<int>(values.size());
    check(sql ? PQsendQueryParams(connection_.get(), sql, count, nullptr, values.data(), sizes.data(),
                                  areBinary.data(), 0)
              : PQsendQueryPrepared(connection_.get(), "", count, values.data(), sizes.data(),
                                    areBinary.data(), 0));
}

bool PostgresSession::read(RawRows& rows, size_t mostRows) {
    if (PQresultStatus(result_.get()) == PGRES_COPY_OUT)
        return readCopy(rows, mostRows);
    const int width = PQnfields(result_.get());
    while (rows.hasRoom(mostRows)) {
        const PGresult* result = result_.get();
        if (nextRow_ < PQntuples(result)) {
            for (int column = 0; column < width; ++column) {
                if (PQgetisnull(result, nextRow_, column))
                    rows.addNull();
                else
                    rows.add({PQgetvalue(result, nextRow_, column),
                              static_cast<size_t>(PQgetlength(result, nextRow_, column))});
            }
            ++nextRow_;
            ++rows.rows;
        } else if (PQresultStatus(result) == PGRES_SINGLE_TUPLE) {
            result_ = receive();
            nextRow_ = 0;
        } else {
            settle();
            return false;
        }
    }
    return true;
}

bool PostgresSession::readCopy(RawRows& rows, size_t mostRows) {
    while (rows.hasRoom(mostRows)) {
        char* line = nullptr;
        const int size = PQgetCopyData(connection_.get(), &line, 0);
        if (size < -1)
            fail(nullptr);
        if (size < 0) {
            if (!receive())
                fail(nullptr);
            settle();
            return false;
        }
        const std::unique_ptr<char, void (*)(void*)> owner(line, PQfreemem);
        addCopyLine({line, static_cast<size_t>(size - 1)}, rows);
    }
    return true;
}

void PostgresSession::interrupt() {
    socket_->cancel([cancel = cancel_] {
        char reason[256];
        PQcancel(cancel.get(), reason, sizeof reason);
    });
}

void PostgresSession::begin() {
    // At a stricter level, a transaction that has waited for its turn would not see what the last one wrote.
    execute({"BEGIN ISOLATION LEVEL READ COMMITTED"});
    execute({postgresSetUp(Access::Write)});
}

void PostgresSession::insert(const Destination& destination, const Batch& cells,
                             std::span<const uint32_t> rows) {
    if (!destination.keys.empty() && countDistinctKeys(destination, cells, rows) < rows.size())
        return upsertEach(destination, cells, rows);
    if (!destination.isPlain || !destination.keys.empty())
        return Session::insert(destination, cells, rows);
    const std::string sql = fmt::format("COPY {} ({}) FROM STDIN", destination.table, nameList(destination));
    check(PQsendQuery(connection_.get(), sql.c_str()));
    receive();
    // In pieces, so that the server works on one while the next is spelled.
    constexpr ptrdiff_t pieceSize = 1 << 14;
    OutputBuffer lines(pieceSize * 2);
    char* end = lines.begin();
    for (const uint32_t row : rows) {
        end = writeCopyLine(lines, end, destination.columns, cells, row);
        if (end - lines.begin() >= pieceSize || row == rows.back()) {
            check(PQputCopyData(connection_.get(), lines.begin(), static_cast<int>(end - lines.begin())));
            end = lines.begin();
        }
    }
    check(PQputCopyEnd(connection_.get(), nullptr));
    if (!receive())
        fail(nullptr);
    settle();
}

void PostgresSession::check(int status) {
    if (status != 1)
        fail(nullptr);
}

PostgresSession::Result PostgresSession::receive() {
    Result result(PQgetResult(connection_.get()));
    if (result ? PQresultStatus(result.get()) == PGRES_FATAL_ERROR
               : PQstatus(connection_.get()) != CONNECTION_OK)
        fail(result.get());
    if (access_ == Access::Write && result &&
        !std::string_view(PQcmdStatus(result.get())).starts_with("SELECT") && !readsInTransaction_)
        changedRows_ = changedRows_.value_or(0) + std::strtoull(PQcmdTuples(result.get()), nullptr, 10);
    return result;
}

void PostgresSession::settle() {
    PGconn* connection = connection_.get();
    result_.reset();
    // In a pipeline a null ends each statement's results, and two in a row mean that none is left.
    for (int nulls = 0; nulls < 2 && PQstatus(connection) == CONNECTION_OK;) {
        const Result result(PQgetResult(connection));
        const ExecStatusType status = PQresultStatus(result.get());
        if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT)
            return;
        nulls = result ? 0 : nulls + 1;
    }
    PQexitPipelineMode(connection);
}

void PostgresSession::fail(const PGresult* result) {
    const char* state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    std::string reason = state ? "" : PQerrorMessage(connection_.get());
    for (const char field : {PG_DIAG_MESSAGE_PRIMARY, PG_DIAG_MESSAGE_DETAIL, PG_DIAG_MESSAGE_HINT}) {
        if (const char* text = state ? PQresultErrorField(result, field) : nullptr)
            reason.append(reason.empty() ? "" : reason.ends_with('.') ? " " : ". ").append(text);
    }
    // A policy that refuses a row has the state of any missing right.
    const char* source = PQresultErrorField(result, PG_DIAG_SOURCE_FUNCTION);
    const bool isPolicy = source && std::string_view(source) == "ExecWithCheckOptions";
    // An error with no state is libpq's own, after which the connection is not to be trusted.
    if (state)
        settle();
    if (state && readsInTransaction_)
        const Result undone(PQexec(connection_.get(), undoReadSql));
    const bool isLost = !state || PQstatus(connection_.get()) != CONNECTION_OK;
    throw SqlError(isLost     ? SqlError::Kind::Lost
                   : isPolicy ? SqlError::Kind::BadData
                              : SqlError::kindOf(state),
                   title_, reason);
}

}
