// An ODBC driver that passes PostgreSQL off as the product in the attribute Pretend, with the habits that
// the product's documents describe. One product is pretended at a time.

#include <QRegularExpression>

#include <dlfcn.h>
#include <sqlext.h>

#include <algorithm>
#include <atomic>
#include <utility>

#define REAL(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

namespace {

enum class Product : uint8_t { Unknown, SqlServer, Oracle, Db2 };
std::atomic<Product> product;
std::atomic<bool> losesCommit;

/// The diagnostics that stand for the real driver's, until the next statement.
thread_local QString ownState;
thread_local QString ownMessage;
/// The error of a statement, which SQL Server gives only with a later result.
thread_local QString lateError;
thread_local SQLUSMALLINT* rowOutcomes = nullptr;
thread_local SQLULEN arraySize = 1;

QString textOf(const SQLWCHAR* text, SQLINTEGER size = SQL_NTS) {
    return QString::fromUtf16(reinterpret_cast<const char16_t*>(text), size == SQL_NTS ? -1 : size);
}

SQLSMALLINT give(const QString& text, void* out, size_t roomInCharacters) {
    const QString part = text.left(static_cast<qsizetype>(roomInCharacters) - 1);
    if (out && roomInCharacters > 0)
        std::copy_n(part.utf16(), part.size() + 1, static_cast<SQLWCHAR*>(out));
    return static_cast<SQLSMALLINT>(text.size());
}

SQLRETURN fail(const char* state, const QString& message) {
    ownState = state;
    ownMessage = message;
    return SQL_ERROR;
}

bool isRefused(const QString& sql) {
    static const QRegularExpression withoutTable(R"(^SELECT (?!.* FROM )|SELECT \?\))");
    static const QRegularExpression manyRows(R"(VALUES \(.*\), ?\()");
    static const QRegularExpression manyDigits(R"(\((3[2-9]),\d+\))");
    return (product == Product::Oracle && (sql.contains(withoutTable) || sql.contains(manyRows))) ||
           (product == Product::Db2 && (sql.contains(withoutTable) || sql.contains(manyDigits)));
}

QString inPostgresWords(QString sql) {
    static const std::vector<std::pair<QRegularExpression, QString>> changes = [] {
        const std::pair<const char*, const char*> patterns[] = {
            {R"(SCHEMA_NAME\(\)|SYS_CONTEXT\(.*\)|RTRIM\(CURRENT SCHEMA\))", "current_schema()"},
            {R"(^SELECT TOP 1 1 FROM (.*) WITH \(TABLOCKX, HOLDLOCK\))", "LOCK TABLE \\1"},
            {R"(^SELECT name, collation_name FROM sys.columns.*)",
             "SELECT attname, CASE collname WHEN 'C' THEN 'Latin1_General_100_BIN2' ELSE "
             "'Latin1_General_CI_AS' "
             "END FROM pg_attribute JOIN pg_collation c ON c.oid = attcollation "
             "WHERE attrelid = to_regclass(?)"},
            {R"(^SELECT CAST.*\?.* AS varchar2?\(.*)", "SELECT regexp_replace(?, '[^ -ÿ]', chr(63), 'g')"},
            {R"(^ALTER SESSION .*)", "SELECT 1"},
            {R"( FROM (DUAL|SYSIBM.SYSDUMMY1))", ""},
            {"Latin1_General_100_BIN2 NOT", "\"C\" NOT"},
            {R"(nvarchar\(max\)|VARCHAR2\(.*?\))", "text"},
            {R"(nvarchar\()", "varchar("},
            {R"(\bNUMBER\b)", "numeric"}};
        std::vector<std::pair<QRegularExpression, QString>> all;
        for (const auto& [pattern, words] : patterns)
            all.emplace_back(QRegularExpression(pattern, QRegularExpression::CaseInsensitiveOption), words);
        return all;
    }();
    for (const auto& [pattern, words] : changes)
        sql.replace(pattern, words);
    return sql;
}

SQLRETURN send(decltype(&SQLPrepareW) real, SQLHSTMT statement, const QString& sql) {
    ownState.clear();
    if (isRefused(sql))
        return fail("42000", "syntax error in " + sql);
    return real(statement, const_cast<SQLWCHAR*>(inPostgresWords(sql).utf16()), SQL_NTS);
}

bool isOracleNumber(SQLHSTMT statement, SQLUSMALLINT column) {
    SQLWCHAR name[64] = {};
    if (product == Product::Oracle)
        REAL(SQLColAttributeW)(statement, column, SQL_DESC_TYPE_NAME, name, sizeof name, nullptr, nullptr);
    return textOf(name) == "numeric";
}

}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

SQLRETURN SQLDriverConnectW(SQLHDBC connection, SQLHWND window, SQLWCHAR* given, SQLSMALLINT size,
                            SQLWCHAR* out, SQLSMALLINT room, SQLSMALLINT* outSize, SQLUSMALLINT prompt) {
    const QString text = textOf(given, size);
    product = text.contains("Pretend=sqlserver") ? Product::SqlServer
              : text.contains("Pretend=oracle")  ? Product::Oracle
              : text.contains("Pretend=db2")     ? Product::Db2
                                                 : Product::Unknown;
    losesCommit = text.contains("LoseCommit=1");
    return REAL(SQLDriverConnectW)(connection, window, given, size, out, room, outSize, prompt);
}

SQLRETURN SQLGetInfoW(SQLHDBC connection, SQLUSMALLINT what, SQLPOINTER out, SQLSMALLINT room,
                      SQLSMALLINT* size) {
    if (what != SQL_DBMS_NAME)
        return REAL(SQLGetInfoW)(connection, what, out, room, size);
    constexpr const char* names[] = {"Other", "Microsoft SQL Server", "Oracle", "DB2/LINUXX8664"};
    const SQLSMALLINT characters = give(names[static_cast<size_t>(product.load())], out, room / 2);
    if (size)
        *size = static_cast<SQLSMALLINT>(characters * 2);
    return SQL_SUCCESS;
}

SQLRETURN SQLPrepareW(SQLHSTMT statement, SQLWCHAR* sql, SQLINTEGER size) {
    return send(REAL(SQLPrepareW), statement, textOf(sql, size));
}

SQLRETURN SQLExecDirectW(SQLHSTMT statement, SQLWCHAR* sql, SQLINTEGER size) {
    return send(REAL(SQLExecDirectW), statement, textOf(sql, size));
}

SQLRETURN SQLBindParameter(SQLHSTMT statement, SQLUSMALLINT number, SQLSMALLINT direction, SQLSMALLINT cType,
                           SQLSMALLINT sqlType, SQLULEN size, SQLSMALLINT digits, SQLPOINTER values,
                           SQLLEN width, SQLLEN* lengths) {
    if (product == Product::Oracle && cType == SQL_C_SBIGINT)
        return fail("HY004", "Invalid SQL data type <-25>");
    return REAL(SQLBindParameter)(statement, number, direction, cType, sqlType, size, digits, values, width,
                                  lengths);
}

SQLRETURN SQLSetStmtAttrW(SQLHSTMT statement, SQLINTEGER what, SQLPOINTER value, SQLINTEGER size) {
    if (what == SQL_ATTR_PARAM_STATUS_PTR)
        rowOutcomes = static_cast<SQLUSMALLINT*>(value);
    else if (what == SQL_ATTR_PARAMSET_SIZE)
        arraySize = reinterpret_cast<SQLULEN>(value);
    return REAL(SQLSetStmtAttrW)(statement, what, value, size);
}

SQLRETURN SQLExecute(SQLHSTMT statement) {
    ownState.clear();
    const SQLRETURN status = REAL(SQLExecute)(statement);
    if (status != SQL_ERROR || !rowOutcomes || product == Product::Unknown)
        return status;
    // Of an array that is stored in part, only the outcomes of its rows tell.
    if (product != Product::SqlServer)
        return SQL_SUCCESS_WITH_INFO;
    SQLWCHAR state[6];
    SQLWCHAR message[512] = {};
    REAL(SQLGetDiagRecW)(SQL_HANDLE_STMT, statement, 1, state, nullptr, message, std::size(message), nullptr);
    lateError = textOf(message);
    std::fill_n(rowOutcomes, arraySize, SQL_PARAM_SUCCESS);
    return SQL_SUCCESS;
}

SQLRETURN SQLMoreResults(SQLHSTMT statement) {
    return lateError.isEmpty() ? REAL(SQLMoreResults)(statement)
                               : fail("42000", std::exchange(lateError, {}));
}

SQLRETURN SQLDescribeColW(SQLHSTMT statement, SQLUSMALLINT column, SQLWCHAR* name, SQLSMALLINT room,
                          SQLSMALLINT* nameSize, SQLSMALLINT* type, SQLULEN* size, SQLSMALLINT* digits,
                          SQLSMALLINT* nullable) {
    const SQLRETURN status =
        REAL(SQLDescribeColW)(statement, column, name, room, nameSize, type, size, digits, nullable);
    // Only one that declares no precision, for which PostgreSQL's driver makes this one up.
    constexpr SQLLEN madeUp = 28;
    SQLLEN precision = 0;
    if (type && isOracleNumber(statement, column))
        REAL(SQLColAttributeW)(statement, column, SQL_DESC_PRECISION, nullptr, 0, nullptr, &precision);
    if (precision == madeUp)
        *type = SQL_DOUBLE;
    return status;
}

SQLRETURN SQLGetData(SQLHSTMT statement, SQLUSMALLINT column, SQLSMALLINT type, SQLPOINTER out, SQLLEN room,
                     SQLLEN* size) {
    const SQLRETURN status = REAL(SQLGetData)(statement, column, type, out, room, size);
    if (status == SQL_SUCCESS && type == SQL_C_CHAR && *size > 0 && isOracleNumber(statement, column))
        std::replace(static_cast<char*>(out), static_cast<char*>(out) + *size, '.', ',');
    return status;
}

SQLRETURN SQLEndTran(SQLSMALLINT handleType, SQLHANDLE handle, SQLSMALLINT how) {
    const SQLRETURN status = REAL(SQLEndTran)(handleType, handle, how);
    return how == SQL_COMMIT && losesCommit ? fail("HYT01", "Connection timeout expired") : status;
}

SQLRETURN SQLGetDiagRecW(SQLSMALLINT handleType, SQLHANDLE handle, SQLSMALLINT record, SQLWCHAR* state,
                         SQLINTEGER* code, SQLWCHAR* message, SQLSMALLINT room, SQLSMALLINT* size) {
    if (ownState.isEmpty())
        return REAL(SQLGetDiagRecW)(handleType, handle, record, state, code, message, room, size);
    if (record > 1)
        return SQL_NO_DATA;
    give(ownState, state, SQL_SQLSTATE_SIZE + 1);
    const SQLSMALLINT characters = give(ownMessage, message, room);
    if (code)
        *code = 0;
    if (size)
        *size = characters;
    return SQL_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
