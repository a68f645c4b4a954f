#include "connections/odbc/module/odbc_session.h"

#include "connections/sql/sent_values.h"
#include "runtime/text/ascii.h"

#include <bit>
#include <charconv>

namespace rowflow {
namespace {

using Family = Dialect::Family;
using Kind = SqlError::Kind;

/// ODBC passes a number where a pointer would go.
SQLPOINTER asPointer(uintptr_t number) {
    return std::bit_cast<SQLPOINTER>(number);
}

SQLHANDLE allocate(SQLSMALLINT type, SQLHANDLE parent) {
    SQLHANDLE handle = nullptr;
    if (!SQL_SUCCEEDED(SQLAllocHandle(type, parent, &handle)))
        throw BackendError("the ODBC driver manager could not allocate a handle.");
    return handle;
}

template <class Number>
std::string bytesOfNumber(std::string_view text) {
    Number number{};
    std::from_chars(text.begin(), text.end(), number);
    return {reinterpret_cast<const char*>(&number), sizeof number};
}

template <class Number>
Number numberIn(const std::string& bytes) {
    Number number{};
    std::memcpy(&number, bytes.data(), sizeof number);
    return number;
}

SQLSMALLINT cellTypeFor(SQLLEN sqlType) {
    switch (sqlType) {
    case SQL_REAL:
        return SQL_C_FLOAT;
    case SQL_FLOAT:
    case SQL_DOUBLE:
        return SQL_C_DOUBLE;
    case SQL_BINARY:
    case SQL_VARBINARY:
    case SQL_LONGVARBINARY:
        return SQL_C_BINARY;
    case SQL_BIT:
    case SQL_TINYINT:
    case SQL_SMALLINT:
    case SQL_INTEGER:
    case SQL_BIGINT:
    case SQL_NUMERIC:
    case SQL_DECIMAL:
    case SQL_TYPE_DATE:
    case SQL_TYPE_TIME:
    case SQL_TYPE_TIMESTAMP:
    case SQL_GUID:
        return SQL_C_CHAR;
    default:
        return SQL_C_WCHAR;
    }
}

}

OdbcSession::OdbcSession(OdbcAddress address, std::string title, Access access)
    : address_(std::move(address)), title_(std::move(title)), access_(access),
      environment_(allocate(SQL_HANDLE_ENV, nullptr)) {
    SQLSetEnvAttr(environment_.get(), SQL_ATTR_ODBC_VERSION, asPointer(SQL_OV_ODBC3), 0);
    connection_.reset(allocate(SQL_HANDLE_DBC, environment_.get()));
    SQLHDBC connection = connection_.get();
    SQLSetConnectAttrW(connection, SQL_ATTR_LOGIN_TIMEOUT, asPointer(address_.connectSeconds()), 0);
    try {
        check(SQLDriverConnectW(connection, nullptr,
                                wide(QString::fromStdString(address_.connectionString())), SQL_NTS, nullptr,
                                0, nullptr, SQL_DRIVER_NOPROMPT),
              SQL_HANDLE_DBC, connection);
    } catch (const SqlError& error) {
        throw SqlError(Kind::Lost, title_, error.reason);
    }
    statement_.reset(allocate(SQL_HANDLE_STMT, connection));
    chooseDialect();
    if (dialect_.family == Family::Mysql) {
        for (const std::string& sql : mysqlSetUp(access))
            execute({sql});
    }
    if (access == Access::Read) {
        // A driver may know neither, and still read.
        if (dialect_.family == Family::Other)
            SQLSetConnectAttrW(connection, SQL_ATTR_ACCESS_MODE, asPointer(SQL_MODE_READ_ONLY), 0);
        SQLSetConnectAttrW(connection, SQL_ATTR_AUTOCOMMIT, asPointer(SQL_AUTOCOMMIT_OFF), 0);
    }
}

void OdbcSession::begin() {
    check(SQLSetConnectAttrW(connection_.get(), SQL_ATTR_AUTOCOMMIT, asPointer(SQL_AUTOCOMMIT_OFF), 0),
          SQL_HANDLE_DBC, connection_.get());
    setUpTransaction(false);
}

void OdbcSession::commit() {
    check(SQLEndTran(SQL_HANDLE_DBC, connection_.get(), SQL_COMMIT), SQL_HANDLE_DBC, connection_.get());
}

void OdbcSession::setUpTransaction(bool scansInOrder) {
    if (dialect_.family != Family::Postgres)
        return;
    check(SQLExecDirectW(statement_.get(), wide(QString::fromStdString(postgresSetUp(access_, scansInOrder))),
                         SQL_NTS));
    check(SQLFetch(statement_.get()));
    SQLFreeStmt(statement_.get(), SQL_CLOSE);
}

void OdbcSession::start(const Statement& statement, Delivery) {
    if (access_ == Access::Read)
        setUpTransaction(statement.scansInOrder);
    if (statement.parameters.empty())
        return startReading(
            SQLExecDirectW(statement_.get(), wide(QString::fromStdString(statement.sql)), SQL_NTS));
    prepare(statement);
    startReading(SQLExecute(statement_.get()));
}

void OdbcSession::prepare(const Statement& statement) {
    check(SQLPrepareW(statement_.get(), wide(QString::fromStdString(statement.sql)), SQL_NTS));
    parameters_.assign(statement.parameters.size(), {});
    for (size_t index = 0; index < parameters_.size(); ++index)
        bind(index + 1, statement.parameters[index], parameters_[index]);
}

void OdbcSession::bind(SQLUSMALLINT number, const Parameter& parameter, Bound& bound) {
    const std::string text = parameter.text.value_or("");
    // A server that reads the text itself reads it exactly, and knows values that ODBC has no form for.
    const bool serverReads = (dialect_.family == Family::Postgres && parameter.type != Type::Bytes) ||
                             (dialect_.family == Family::Mysql && isTime(parameter.type));
    if (dialect_.family == Family::Postgres && serverReads && text.find('\0') != std::string::npos)
        throw SqlError(Kind::BadData, title_, "a text cannot hold the character U+0000");
    constexpr size_t longestShort = 4000;
    const bool isLong = text.size() > longestShort;
    std::pair<SQLSMALLINT, SQLSMALLINT> types;
    size_t digits = 0;
    bound.bytes = text;
    switch (serverReads ? Type::Text : parameter.type) {
    case Type::Bool:
    case Type::Int:
        types = {SQL_C_SBIGINT, SQL_BIGINT};
        bound.bytes = bytesOfNumber<int64_t>(text);
        break;
    case Type::Float:
        types = {SQL_C_DOUBLE, SQL_DOUBLE};
        bound.bytes = bytesOfNumber<double>(text);
        break;
    case Type::Decimal:
        types = {SQL_C_CHAR, SQL_DECIMAL};
        digits = fractionSize(text);
        break;
    case Type::Date:
    case Type::Timestamp:
    case Type::Instant:
        types = {SQL_C_CHAR, parameter.type == Type::Date ? SQL_TYPE_DATE : SQL_TYPE_TIMESTAMP};
        digits = fractionSize(text);
        break;
    case Type::Bytes:
        types = {SQL_C_BINARY, isLong ? SQL_LONGVARBINARY : SQL_VARBINARY};
        break;
    default:
        const QString characters = QString::fromStdString(text);
        types = {SQL_C_WCHAR, isLong && !serverReads ? SQL_WLONGVARCHAR : SQL_WVARCHAR};
        bound.bytes.assign(reinterpret_cast<const char*>(characters.utf16()), characters.size() * 2);
    }
    bound.size = parameter.text ? std::ssize(bound.bytes) : SQL_NULL_DATA;
    const size_t size = types.second == SQL_DECIMAL ? std::ranges::count_if(text, isDigit) : text.size();
    check(SQLBindParameter(statement_.get(), number, SQL_PARAM_INPUT, types.first, types.second,
                           std::max<size_t>(size, 1), static_cast<SQLSMALLINT>(digits), bound.bytes.data(),
                           std::ssize(bound.bytes), &bound.size));
}

void OdbcSession::startReading(SQLRETURN status) {
    check(status);
    SQLSMALLINT width = 0;
    check(SQLNumResultCols(statement_.get(), &width));
    cellTypes_.clear();
    for (SQLSMALLINT number = 1; number <= width; ++number)
        cellTypes_.push_back(cellTypeFor(sqlTypeOf(number)));
}

bool OdbcSession::read(RawRows& rows, size_t mostRows) {
    for (; rows.hasRoom(mostRows); ++rows.rows) {
        const SQLRETURN status = cellTypes_.empty() ? SQLRETURN{SQL_NO_DATA} : SQLFetch(statement_.get());
        check(status);
        if (status == SQL_NO_DATA) {
            endStatement();
            return false;
        }
        for (size_t column = 0; column < cellTypes_.size(); ++column)
            addCell(column + 1, cellTypes_[column], rows);
    }
    return true;
}

void OdbcSession::addCell(SQLUSMALLINT number, SQLSMALLINT type, RawRows& rows) {
    const SQLLEN terminator = type == SQL_C_WCHAR ? 2 : type == SQL_C_CHAR ? 1 : 0;
    SQLLEN size = 0;
    for (SQLLEN room = 256;; room *= 2) {
        cell_.resize(std::max<size_t>(cell_.size(), size + room));
        SQLLEN left = 0;
        const SQLRETURN status = SQLGetData(statement_.get(), number, type, cell_.data() + size, room, &left);
        check(status);
        if (left == SQL_NULL_DATA)
            return rows.addNull();
        const bool isLast = status == SQL_NO_DATA || (left != SQL_NO_TOTAL && left <= room - terminator);
        size += isLast ? left : room - terminator;
        if (isLast)
            break;
    }
    if (type == SQL_C_FLOAT)
        rows.addNumber(numberIn<float>(cell_));
    else if (type == SQL_C_DOUBLE)
        rows.addNumber(numberIn<double>(cell_));
    else if (type == SQL_C_WCHAR)
        rows.add(
            QStringView(reinterpret_cast<const char16_t*>(cell_.data()), size / 2).toUtf8().toStdString());
    else
        rows.add({cell_.data(), static_cast<size_t>(size)});
}

void OdbcSession::endStatement() {
    SQLFreeStmt(statement_.get(), SQL_CLOSE);
    SQLFreeStmt(statement_.get(), SQL_RESET_PARAMS);
    if (access_ == Access::Read)
        SQLEndTran(SQL_HANDLE_DBC, connection_.get(), SQL_ROLLBACK);
}

void OdbcSession::interrupt() {
    SQLCancel(statement_.get());
}

void OdbcSession::check(SQLRETURN status, SQLSMALLINT handleType, SQLHANDLE handle) {
    if (SQL_SUCCEEDED(status) || status == SQL_NO_DATA)
        return;
    SQLWCHAR state[6] = {};
    SQLWCHAR message[1024] = {};
    SQLINTEGER code = 0;
    SQLSMALLINT size = 0;
    SQLGetDiagRecW(handleType, handle, 1, state, &code, message, std::size(message), &size);
    Kind kind =
        dialect_.family == Family::Mysql ? mysqlKindOf(code, narrow(state)) : SqlError::kindOf(narrow(state));
    SQLULEN isDead = SQL_CD_FALSE;
    SQLGetConnectAttrW(connection_.get(), SQL_ATTR_CONNECTION_DEAD, &isDead, 0, nullptr);
    if (isDead == SQL_CD_TRUE)
        kind = Kind::Lost;
    if (statement_)
        endStatement();
    throw SqlError(kind, title_,
                   address_.withoutSecrets(size > 0 ? narrow(message) : "the driver gives no reason"));
}

}
