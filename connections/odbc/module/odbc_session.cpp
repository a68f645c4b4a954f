#include "connections/odbc/module/odbc_session.h"

#include "connections/odbc/module/plain_numbers.h"
#include "runtime/text/ascii.h"
#include "runtime/values/number_text.h"

namespace rowflow {
namespace {

using Kind = SqlError::Kind;

SQLHANDLE allocate(SQLSMALLINT type, SQLHANDLE parent) {
    SQLHANDLE handle = nullptr;
    if (!SQL_SUCCEEDED(SQLAllocHandle(type, parent, &handle)))
        throw BackendError("the ODBC driver manager could not allocate a handle.");
    return handle;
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

/// Drivers write numbers with an exponent, with leading zeros, or with the comma of a server's language.
void addExactNumber(std::span<char> text, RawRows& rows) {
    std::ranges::replace(text, ',', '.');
    const std::string_view given(text.data(), text.size());
    const bool isOdd = (given.size() > 1 && given[0] == '0' && isDigit(given[1])) ||
                       std::ranges::any_of(given, [](char c) { return c == 'E' || c == 'e'; });
    char plain[maxSpelledSize];
    Decimal number{};
    rows.add(isOdd && parseDecimal(given, {}, number) ? std::string_view(plain, writeValue(plain, number))
                                                      : given);
}

bool isError(std::string_view state) {
    return !state.empty() && !state.starts_with("00") && !state.starts_with("01") && !state.starts_with("02");
}

/// Whether a warning says that a value was cut or replaced, or that SQL Server ignored a duplicate row.
bool isLoss(std::string_view state, SQLINTEGER code) {
    constexpr SQLINTEGER duplicateIgnored = 3604;
    return state == "01004" || state == "01S07" || state == "01517" || code == duplicateIgnored;
}

}

OdbcSession::OdbcSession(OdbcAddress address, std::string title, Access access)
    : address_(std::move(address)), title_(std::move(title)), access_(access),
      environment_(allocate(SQL_HANDLE_ENV, nullptr)) {
    const PlainNumbers plainNumbers;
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
    hasMoreResults_ = driverHas(SQL_API_SQLMORERESULTS);
    chooseDialect();
    if (!product_.setUp.empty())
        tryToExecute({product_.setUp});
    if (reliesOnDriver())
        findDefaultSchema();
    if (product_.sessionSetUp) {
        for (const std::string& sql : product_.sessionSetUp(access))
            execute({sql});
    }
    if (rollsBackReads()) {
        // A driver may know neither, and still read.
        if (reliesOnDriver())
            SQLSetConnectAttrW(connection, SQL_ATTR_ACCESS_MODE, asPointer(SQL_MODE_READ_ONLY), 0);
        SQLSetConnectAttrW(connection, SQL_ATTR_AUTOCOMMIT, asPointer(SQL_AUTOCOMMIT_OFF), 0);
    }
}

void OdbcSession::begin() {
    check(SQLSetConnectAttrW(connection_.get(), SQL_ATTR_AUTOCOMMIT, asPointer(SQL_AUTOCOMMIT_OFF), 0),
          SQL_HANDLE_DBC, connection_.get());
    if (!product_.beginSql.empty())
        execute({product_.beginSql});
    setUpTransaction(false);
}

void OdbcSession::commit() {
    preparedSql_.clear();
    try {
        check(SQLEndTran(SQL_HANDLE_DBC, connection_.get(), SQL_COMMIT), SQL_HANDLE_DBC, connection_.get());
    } catch (const SqlError& error) {
        // The general error does not say whether it is the server's answer.
        if (error.kind == Kind::Other && (lastState_.empty() || lastState_ == "HY000"))
            throw SqlError(Kind::Unanswered, title_, error.reason);
        throw;
    }
}

void OdbcSession::setUpTransaction(bool scansInOrder) {
    if (!product_.transactionSetUp)
        return;
    preparedSql_.clear();
    check(SQLExecDirectW(statement_.get(),
                         wide(QString::fromStdString(product_.transactionSetUp(
                             readsInTransaction_ ? Access::Read : access_, scansInOrder))),
                         SQL_NTS));
    check(SQLFetch(statement_.get()));
    SQLFreeStmt(statement_.get(), SQL_CLOSE);
}

void OdbcSession::start(const Statement& statement, Delivery) {
    const PlainNumbers plainNumbers;
    const bool needsSetUp = (access_ == Access::Read || readsInTransaction_) && product_.transactionSetUp;
    const std::string sql = needsSetUp ? withExactCells(statement) : statement.sql;
    if (needsSetUp)
        setUpTransaction(statement.scansInOrder);
    if (statement.parameters.empty())
        return startReading(SQLExecDirectW(statement_.get(), wide(QString::fromStdString(sql)), SQL_NTS));
    prepare(sql, statement.parameters);
    startReading(SQLExecute(statement_.get()));
    preparedSql_ = access_ == Access::Write ? sql : "";
}

std::optional<Session::TextRows> OdbcSession::tryToExecute(const Statement& statement) {
    try {
        return execute(statement);
    } catch (const SqlError& error) {
        // Class 40 is a rollback.
        if (error.kind == Kind::Lost || error.kind == Kind::Unanswered || lastState_.starts_with("40"))
            throw;
        return std::nullopt;
    }
}

std::string OdbcSession::withExactCells(const Statement& query) {
    if (query.sql.starts_with("EXPLAIN"))
        return query.sql;
    // Requests that differ only in the number of their keys have the same columns.
    const std::string shape = query.sql.substr(0, query.sql.find_last_not_of("?,() ") + 1);
    auto casts = castsByQuery_.find(shape);
    if (casts == castsByQuery_.end()) {
        std::vector<std::string> names;
        std::vector<std::string> cells;
        for (const SqlColumn& column : describe(query)) {
            names.push_back(fmt::format("c{}", names.size()));
            cells.push_back(names.back() + (column.typeName == "money" ? "::numeric"
                                            : isTime(column.type)      ? "::text"
                                                                       : ""));
        }
        casts = castsByQuery_.try_emplace(shape).first;
        if (cells != names)
            casts->second = {fmt::format("SELECT {} FROM (", fmt::join(cells, ", ")),
                             fmt::format("\n) cells ({})", fmt::join(names, ", "))};
    }
    return casts->second.first + query.sql + casts->second.second;
}

void OdbcSession::prepare(const std::string& sql) {
    if (std::exchange(preparedSql_, {}) != sql)
        check(SQLPrepareW(statement_.get(), wide(QString::fromStdString(sql)), SQL_NTS));
}

void OdbcSession::prepare(const std::string& sql, const std::vector<SqlParameter>& parameters) {
    parameters_.clear();
    parameters_.reserve(parameters.size());
    for (const SqlParameter& parameter : parameters) {
        const ParameterArray::Value value = parameter.text;
        if (!product_.holdsNul && parameter.type != Type::Bytes &&
            value.value_or("").find('\0') != std::string_view::npos)
            throw SqlError(Kind::BadData, title_, "a text cannot hold the character U+0000");
        parameters_.emplace_back(parameter.type, std::span(&value, 1), product_, hasBigint_);
    }
    prepare(sql);
    bindParameters();
}

/// From the last, since drivers make room for each higher number by copying all before it.
void OdbcSession::bindParameters() {
    for (size_t number = parameters_.size(); number > 0; --number)
        check(parameters_[number - 1].bind(statement_.get(), number));
}

void OdbcSession::startReading(SQLRETURN status) {
    preparedSql_.clear();
    checkResult(status);
    SQLSMALLINT width = 0;
    check(SQLNumResultCols(statement_.get(), &width));
    if (SQLLEN rows = 0; width == 0 && access_ == Access::Write && product_.countsChangedRows) {
        check(SQLRowCount(statement_.get(), &rows));
        changedRows_ = changedRows_.value_or(0) + std::max<SQLLEN>(rows, 0);
    }
    cellFormats_.clear();
    for (SQLSMALLINT number = 1; number <= width; ++number) {
        const SQLSMALLINT type = sqlTypeOf(number);
        const bool isExact = type == SQL_NUMERIC || type == SQL_DECIMAL || type == SQL_TINYINT ||
                             type == SQL_SMALLINT || type == SQL_INTEGER || type == SQL_BIGINT;
        cellFormats_.push_back({cellTypeFor(type), isExact});
    }
}

bool OdbcSession::read(RawRows& rows, size_t mostRows) {
    const PlainNumbers plainNumbers;
    for (; rows.hasRoom(mostRows); ++rows.rows) {
        const SQLRETURN status = cellFormats_.empty() ? SQLRETURN{SQL_NO_DATA} : SQLFetch(statement_.get());
        check(status);
        if (status == SQL_NO_DATA) {
            readOtherResults();
            endStatement();
            return false;
        }
        for (size_t column = 0; column < cellFormats_.size(); ++column)
            addCell(column + 1, cellFormats_[column], rows);
    }
    return true;
}

void OdbcSession::readOtherResults() {
    for (SQLRETURN status = SQL_SUCCESS; hasMoreResults_ && status != SQL_NO_DATA;) {
        status = SQLMoreResults(statement_.get());
        checkResult(status);
    }
}

void OdbcSession::addCell(SQLUSMALLINT number, CellFormat format, RawRows& rows) {
    const SQLSMALLINT type = format.cType;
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
    else if (format.isExactNumber)
        addExactNumber({cell_.data(), static_cast<size_t>(size)}, rows);
    else
        rows.add({cell_.data(), static_cast<size_t>(size)});
}

void OdbcSession::endStatement() {
    SQLFreeStmt(statement_.get(), SQL_CLOSE);
    SQLFreeStmt(statement_.get(), SQL_RESET_PARAMS);
    if (rollsBackReads())
        SQLEndTran(SQL_HANDLE_DBC, connection_.get(), SQL_ROLLBACK);
}

void OdbcSession::interrupt() {
    SQLCancel(statement_.get());
}

OdbcSession::Diagnosis OdbcSession::diagnosisOf(SQLSMALLINT handleType, SQLHANDLE handle) const {
    Diagnosis chosen;
    for (SQLSMALLINT record = 1; record < std::numeric_limits<SQLSMALLINT>::max(); ++record) {
        SQLWCHAR state[6] = {};
        SQLWCHAR message[1024] = {};
        SQLINTEGER code = 0;
        SQLSMALLINT size = 0;
        if (!SQL_SUCCEEDED(
                SQLGetDiagRecW(handleType, handle, record, state, &code, message, std::size(message), &size)))
            break;
        Diagnosis next{narrow(state), code, narrow(message)};
        if (isError(next.state))
            return next;
        if (record == 1 || (isLoss(next.state, code) && !isLoss(chosen.state, chosen.code)))
            chosen = std::move(next);
    }
    return chosen;
}

void OdbcSession::checkResult(SQLRETURN status) {
    if (status == SQL_SUCCESS_WITH_INFO && reliesOnDriver()) {
        const Diagnosis diagnosis = diagnosisOf(SQL_HANDLE_STMT, statement_.get());
        const bool isRefused = isError(diagnosis.state) && product_.name != OdbcProduct::Name::Other;
        if (isRefused || (access_ == Access::Write && isLoss(diagnosis.state, diagnosis.code)))
            status = SQL_ERROR;
    }
    check(status);
}

void OdbcSession::check(SQLRETURN status, SQLSMALLINT handleType, SQLHANDLE handle) {
    if (SQL_SUCCEEDED(status) || status == SQL_NO_DATA)
        return;
    preparedSql_.clear();
    const auto [state, code, message] = diagnosisOf(handleType, handle);
    lastState_ = state;
    Kind kind = product_.kindOf(code, state);
    // The driver does not know the state of the transaction, or that it is over.
    if (state == "25S01" || state == "25S02")
        kind = Kind::Unanswered;
    // PostgreSQL has one state for a missing privilege and for a row that a policy refuses.
    if (state == "42501" && message.find("row-level security") != std::string::npos &&
        access_ == Access::Write)
        kind = Kind::BadData;
    SQLULEN isDead = SQL_CD_FALSE;
    SQLGetConnectAttrW(connection_.get(), SQL_ATTR_CONNECTION_DEAD, &isDead, 0, nullptr);
    if (isDead == SQL_CD_TRUE)
        kind = Kind::Lost;
    if (statement_)
        endStatement();
    throw SqlError(kind, title_,
                   address_.withoutSecrets(message.empty() ? "the driver gives no reason" : message));
}

}
