// What an OdbcSession learns from its driver about the database, its tables and their columns.

#include "connections/odbc/module/odbc_session.h"
#include "connections/postgres/postgres_dialect.h"
#include "connections/sql/collations.h"
#include "runtime/text/ascii.h"

namespace rowflow {
namespace {

constexpr int64_t greatestDigit = 9;
constexpr SQLSMALLINT db2DecimalFloat = -360;

Type typeOf(SQLLEN sqlType) {
    switch (sqlType) {
    case SQL_BIT:
        return Type::Bool;
    case SQL_TINYINT:
    case SQL_SMALLINT:
    case SQL_INTEGER:
    case SQL_BIGINT:
        return Type::Int;
    case SQL_NUMERIC:
    case SQL_DECIMAL:
        return Type::Decimal;
    case SQL_REAL:
    case SQL_FLOAT:
    case SQL_DOUBLE:
        return Type::Float;
    case SQL_TYPE_DATE:
        return Type::Date;
    case SQL_TYPE_TIMESTAMP:
        return Type::Timestamp;
    case SQL_BINARY:
    case SQL_VARBINARY:
    case SQL_LONGVARBINARY:
        return Type::Bytes;
    default:
        return Type::Text;
    }
}

}

std::string OdbcSession::textInfo(SQLUSMALLINT what) {
    SQLWCHAR text[128] = {};
    check(SQLGetInfoW(connection_.get(), what, text, sizeof text, nullptr), SQL_HANDLE_DBC,
          connection_.get());
    return narrow(text);
}

SQLUSMALLINT OdbcSession::transactionSupport() {
    SQLUSMALLINT support = SQL_TC_NONE;
    SQLGetInfoW(connection_.get(), SQL_TXN_CAPABLE, &support, sizeof support, nullptr);
    return support;
}

bool OdbcSession::driverHas(SQLUSMALLINT function) {
    SQLUSMALLINT isThere = SQL_FALSE;
    SQLGetFunctions(connection_.get(), function, &isThere);
    return isThere != SQL_FALSE;
}

void OdbcSession::chooseDialect() {
    const std::string product = textInfo(SQL_DBMS_NAME);
    product_ = OdbcProduct::named(product);
    if (product_.dialect) {
        dialect_ = product_.dialect(product + textInfo(SQL_DBMS_VER));
    } else {
        dialect_.nameQuote = trimAscii(textInfo(SQL_IDENTIFIER_QUOTE_CHAR));
        dialect_.undoesCreate = transactionSupport() == SQL_TC_ALL;
        const std::string text = declarationOf({SQL_WLONGVARCHAR, SQL_LONGVARCHAR}, "");
        dialect_.declarations = {text,
                                 declarationOf({SQL_BIT}, ""),
                                 declarationOf({SQL_BIGINT}, ""),
                                 declarationOf({SQL_DECIMAL, SQL_NUMERIC}, "(38,10)"),
                                 declarationOf({SQL_DOUBLE, SQL_FLOAT}, ""),
                                 declarationOf({SQL_TYPE_DATE}, ""),
                                 declarationOf({SQL_TYPE_TIMESTAMP}, ""),
                                 "",
                                 text,
                                 declarationOf({SQL_LONGVARBINARY}, ""),
                                 declarationOf({SQL_VARCHAR}, "(64)"),
                                 declarationOf({SQL_VARCHAR}, "(64)")};
        dialect_.keyTextDeclaration = declarationOf({SQL_WVARCHAR, SQL_VARCHAR}, "(255)");
        dialect_.keyBytesDeclaration = declarationOf({SQL_VARBINARY}, "(255)");
        hasBigint_ = product_.name != OdbcProduct::Name::Oracle &&
                     !dialect_.declarations[static_cast<size_t>(Type::Int)].empty();
        for (const auto& [type, declaration] : product_.declarations)
            dialect_.declarations.at(static_cast<size_t>(type)) = declaration;
        if (!product_.keyTextDeclaration.empty())
            dialect_.keyTextDeclaration = product_.keyTextDeclaration;
        dialect_.fromNoTable = product_.fromNoTable;
    }
    // Drivers are slow to find their way among many parameters, and some servers take few.
    dialect_.mostParameters = reliesOnDriver() ? 900 : 2000;
}

std::string OdbcSession::declarationOf(std::initializer_list<SQLSMALLINT> types, std::string_view size) {
    for (const SQLSMALLINT type : types) {
        startReading(SQLGetTypeInfoW(statement_.get(), type));
        if (const TextRows rows = readAll(); !rows.empty())
            return rows[0][0] + std::string(size);
    }
    return {};
}

/// Some drivers give a C type as the attribute SQL_DESC_CONCISE_TYPE.
std::pair<SQLSMALLINT, SQLSMALLINT> OdbcSession::reportedTypeOf(SQLUSMALLINT column) {
    SQLSMALLINT type = 0;
    SQLSMALLINT digits = 0;
    // PostgreSQL's driver fails unless it has room for the name.
    SQLWCHAR name[512];
    check(SQLDescribeColW(statement_.get(), column, name, std::size(name), nullptr, &type, nullptr, &digits,
                          nullptr));
    return {type, digits};
}

SQLSMALLINT OdbcSession::sqlTypeOf(SQLUSMALLINT column) {
    const SQLSMALLINT type = reportedTypeOf(column).first;
    if (type == db2DecimalFloat)
        return SQL_DECIMAL;
    if (!reliesOnDriver() || (type != SQL_FLOAT && type != SQL_DOUBLE))
        return type;
    const std::string own = lowerAscii(textOf(column, SQL_DESC_TYPE_NAME));
    // Oracle's FLOAT is a NUMBER too.
    const bool isExact = own == "number" || own == "decfloat" ||
                         (product_.name == OdbcProduct::Name::Oracle && (own == "float" || own == "numeric"));
    return isExact ? SQLSMALLINT{SQL_DECIMAL} : type;
}

SQLLEN OdbcSession::numberOf(SQLUSMALLINT column, SQLUSMALLINT attribute) {
    SQLLEN number = 0;
    check(SQLColAttributeW(statement_.get(), column, attribute, nullptr, 0, nullptr, &number));
    return number;
}

std::string OdbcSession::textOf(SQLUSMALLINT column, SQLUSMALLINT attribute) {
    SQLWCHAR text[512] = {};
    SQLSMALLINT size = 0;
    SQLLEN unused = 0;
    check(SQLColAttributeW(statement_.get(), column, attribute, text, sizeof text, &size, &unused));
    return narrow(text);
}

std::optional<int> OdbcSession::scaleOf(SQLUSMALLINT column) {
    constexpr SQLLEN oraclesNone = -127;
    const SQLLEN scale = numberOf(column, SQL_DESC_SCALE);
    const auto [reported, digits] = reportedTypeOf(column);
    // ODBC leaves the scale of a time undefined, but some drivers give its digits only there.
    if (reported == SQL_TYPE_TIMESTAMP)
        return std::max<SQLLEN>(scale, digits);
    const bool floats = reported == SQL_FLOAT || reported == SQL_DOUBLE || reported == db2DecimalFloat;
    return floats || scale == oraclesNone ? std::nullopt : std::optional<int>(scale);
}

SqlColumn OdbcSession::columnAt(SQLUSMALLINT number) {
    const SQLLEN sqlType = sqlTypeOf(number);
    SqlColumn column{textOf(number, SQL_DESC_LABEL), typeOf(sqlType),
                     lowerAscii(textOf(number, SQL_DESC_TYPE_NAME))};
    const std::string& name = column.typeName;
    if (name == "bool")
        column.type = Type::Bool;
    else if (name == "timestamptz" || (name == "timestamp" && product_.timestampIsInstant))
        column.type = Type::Instant;
    else if (name == "money" || (sqlType == SQL_BIGINT && numberOf(number, SQL_DESC_UNSIGNED) == SQL_TRUE))
        column.type = Type::Decimal;
    if (product_.name == OdbcProduct::Name::Oracle && column.type == Type::Decimal &&
        numberOf(number, SQL_DESC_PRECISION) == 1 && scaleOf(number) == 0)
        column.most = greatestDigit;
    column.hasPaddedFraction =
        product_.padsFraction && sqlType == SQL_DECIMAL &&
        product_.padsFraction(numberOf(number, SQL_DESC_PRECISION), numberOf(number, SQL_DESC_SCALE));
    column.isSingle = sqlType == SQL_REAL;
    column.isUuid = sqlType == SQL_GUID;
    column.isPadded = sqlType == SQL_CHAR || sqlType == SQL_WCHAR;
    const bool isInterval = product_.hasNamelessIntervals && (name.empty() || name.starts_with("interval"));
    if (column.type == Type::Text && (isInterval || name == "time"))
        column.clockType = name == "time" ? product_.clockType : Type::Interval;
    column.isString =
        column.type == Type::Text && !column.isUuid && !column.clockType && sqlType != SQL_TYPE_TIME;
    column.holdsNul = product_.holdsNul;
    if (product_.hasSignedIntegers && column.type == Type::Int)
        column.setBits(sqlType == SQL_SMALLINT ? 16 : sqlType == SQL_INTEGER ? 32 : 64);
    // A driver may show a time or a float otherwise than its server compares it, and calls any type that it
    // does not know a string.
    const bool isKnownString = name.find("char") != std::string::npos || name.ends_with("text");
    column.canFetch = column.type == Type::Int || column.isUuid || (column.isString && isKnownString) ||
                      (column.type == Type::Decimal && name != "money");
    if (reliesOnDriver() && (column.type == Type::Decimal || column.type == Type::Timestamp))
        column.scale = scaleOf(number);
    return column;
}

std::vector<SqlColumn> OdbcSession::describe(const Statement& query) {
    prepare(query.sql, query.parameters);
    startReading(SQL_SUCCESS);
    std::vector<SqlColumn> columns;
    for (size_t number = 1; number <= cellFormats_.size(); ++number)
        columns.push_back(columnAt(number));
    endStatement();
    return columns;
}

std::vector<SqlColumn> OdbcSession::describeTable(const TableName& table) {
    std::vector<SqlColumn> columns = Session::describeTable(table);
    if (reliesOnDriver()) {
        // Oracle keeps a bool in a NUMBER(1), and only a column of whole numbers takes one.
        for (SqlColumn& column : columns)
            column.type = column.most == greatestDigit ? Type::Int : column.type;
        return columns;
    }
    // Drivers make up limits for the columns that have none.
    for (const std::vector<std::string>& limits :
         execute({"SELECT column_name, character_maximum_length, COALESCE(numeric_scale, datetime_precision) "
                  "FROM information_schema.columns WHERE table_schema = ? AND table_name = ?",
                  {{Type::Text, table.schema}, {Type::Text, table.name}}})) {
        const auto column = std::ranges::find(columns, limits[0], &SqlColumn::name);
        if (column != columns.end() && column->isString && !limits[1].empty())
            column->length = std::stoull(limits[1]);
        if (column != columns.end() && !limits[2].empty())
            column->scale = signedScale(std::stoi(limits[2]));
    }
    return columns;
}

void OdbcSession::examineTexts(std::vector<SqlColumn>& columns, const std::vector<std::string>& expressions,
                               const Statement& source) {
    for (size_t index = 0; index < columns.size(); ++index) {
        SqlColumn& column = columns[index];
        const Equates inColumn = [&](const std::string& first, const std::string& second) {
            return equates(expressions[index], source, first, second);
        };
        if (!column.isString)
            continue;
        // Where the column's character set is not all of Unicode, one key outside it could fail the query.
        column.canFetch = column.canFetch && inColumn("\U0001F600\u4E2D", "\U0001F600\u4E2D");
        setCollation(column, findCaseRule(inColumn));
    }
}

std::vector<Index> OdbcSession::indexes(const TableName& table) {
    if (!reliesOnDriver())
        return Session::indexes(table);
    enum : uint8_t { Schema = 1, NonUnique = 3, Name = 5, ColumnName = 8, Filter = 12 };
    TextRows parts;
    for (const std::string& schema : schemasOf(table)) {
        const QString wideSchema = QString::fromStdString(schema);
        startReading(SQLStatisticsW(statement_.get(), nullptr, 0, schema.empty() ? nullptr : wide(wideSchema),
                                    schema.empty() ? 0 : SQL_NTS, wide(QString::fromStdString(table.name)),
                                    SQL_NTS, SQL_INDEX_ALL, SQL_QUICK));
        for (const std::vector<std::string>& row : readAll()) {
            if (!row[Name].empty() && row[Filter].empty())
                parts.push_back(
                    {row[Schema] + '.' + row[Name], row[NonUnique] == "0" ? "1" : "0", row[ColumnName]});
        }
    }
    return indexesFrom(parts);
}

bool OdbcSession::checkWritable(const TableName& table) {
    if (transactionSupport() == SQL_TC_NONE)
        throw FlowError("{} has no transactions, so it cannot undo a failed run. Write to another database.",
                        title_);
    return Session::checkWritable(table);
}

}
