// How a MysqlSession describes columns and asks for keys in them.

#include "connections/mysql/module/mysql_session.h"
#include "connections/sql/collations.h"
#include "connections/sql/sql_text.h"

#include <QString>

namespace rowflow {
namespace {

constexpr unsigned binaryCharset = 63;
constexpr int vectorType = 242;
constexpr unsigned long bytesPerCharacter = 4;

std::string_view attributeOf(const MYSQL_FIELD& field, mariadb_field_attr_t attribute) {
    MARIADB_CONST_STRING value{};
    return mariadb_field_attr(&value, &field, attribute) == 0 && value.str
               ? std::string_view(value.str, value.length)
               : "";
}

void setWhole(SqlColumn& column, const MYSQL_FIELD& field, int bits) {
    const bool isUnsigned = (field.flags & UNSIGNED_FLAG) != 0;
    column.type = isUnsigned && bits == 64 ? Type::Decimal : Type::Int;
    column.scale = 0;
    column.hasFewDigits = true;
    column.setBits(std::min(64, bits + (isUnsigned ? 1 : 0)));
    if (isUnsigned)
        column.least = 0;
    if ((field.flags & ZEROFILL_FLAG) != 0 && field.length > 1)
        column.filledDigits = field.length;
}

void setString(SqlColumn& column, const MYSQL_FIELD& field) {
    const std::string_view ownType = attributeOf(field, MARIADB_FIELD_ATTR_DATA_TYPE_NAME);
    if (attributeOf(field, MARIADB_FIELD_ATTR_FORMAT_NAME) == "json") {
        column.type = Type::Json;
        column.canFetch = false;
    } else if (field.charsetnr == binaryCharset) {
        column.type = Type::Bytes;
        column.needsCast = static_cast<int>(field.type) == vectorType;
        column.canFetch =
            !column.needsCast && field.type != MYSQL_TYPE_GEOMETRY && field.type != MYSQL_TYPE_NULL;
    } else if (!ownType.empty()) {
        column.canFetch = column.isUuid = ownType == "uuid";
    } else {
        // An enum takes a number for the position of a label.
        const bool hasLabels = (field.flags & (ENUM_FLAG | SET_FLAG)) != 0;
        column.isString = true;
        column.canFetch = !hasLabels;
        column.isPadded = field.type == MYSQL_TYPE_STRING && !hasLabels;
        if (!hasLabels && (field.type == MYSQL_TYPE_STRING || field.type == MYSQL_TYPE_VAR_STRING))
            column.length = field.length / bytesPerCharacter;
    }
}

/// A decimal's length counts a point and a sign.
size_t precisionOf(const MYSQL_FIELD& field) {
    return field.length - (field.decimals > 0 ? 1 : 0) - ((field.flags & UNSIGNED_FLAG) != 0 ? 0 : 1);
}

SqlColumn columnOf(const MYSQL_FIELD& field) {
    SqlColumn column{
        .name = field.name, .originTable = {field.db, field.org_table}, .originColumn = field.org_name};
    column.canFetch = true;
    switch (field.type) {
    case MYSQL_TYPE_TINY:
        setWhole(column, field, 8);
        column.type = field.length == 1 ? Type::Bool : Type::Int;
        break;
    case MYSQL_TYPE_SHORT:
        setWhole(column, field, 16);
        break;
    case MYSQL_TYPE_INT24:
        setWhole(column, field, 24);
        break;
    case MYSQL_TYPE_LONG:
        setWhole(column, field, 32);
        break;
    case MYSQL_TYPE_LONGLONG:
        setWhole(column, field, 64);
        break;
    case MYSQL_TYPE_YEAR:
        column.type = Type::Int;
        column.canFetch = false;
        break;
    case MYSQL_TYPE_BIT:
        setWhole(column, field, static_cast<int>(field.length));
        column.type = field.length == 1 ? Type::Bool : column.type;
        column.canFetch = false;
        break;
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL:
        column.type = Type::Decimal;
        column.scale = field.decimals;
        column.hasFewDigits = precisionOf(field) <= Decimal::maxDigits;
        column.hasPaddedFraction = isOpenMysqlDecimal(precisionOf(field), field.decimals);
        // The server compares a quotient by more digits than it shows.
        column.canFetch = field.decimals == 0 || !column.originTable.schema.empty();
        break;
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
        column.type = Type::Float;
        column.isSingle = field.type == MYSQL_TYPE_FLOAT;
        if (constexpr unsigned notFixed = 31; field.decimals < notFixed)
            column.scale = field.decimals;
        // The server widens a FLOAT to compare it, so that 0.1 is not found.
        column.canFetch = !column.isSingle && !column.scale;
        break;
    case MYSQL_TYPE_DATE:
        column.type = Type::Date;
        break;
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP:
        column.type = field.type == MYSQL_TYPE_DATETIME ? Type::Timestamp : Type::Instant;
        column.scale = field.decimals;
        break;
    case MYSQL_TYPE_TIME:
        // It holds up to 838 hours, either way.
        column.clockType = Type::Interval;
        column.scale = field.decimals;
        column.canFetch = false;
        break;
    case MYSQL_TYPE_JSON:
        column.type = Type::Json;
        column.canFetch = false;
        break;
    default:
        setString(column, field);
    }
    return column;
}

}

std::vector<SqlColumn> MysqlSession::describe(const Statement& query) {
    std::vector<SqlColumn> columns = columnsOf(query.sql);
    if (query.parameters.empty())
        return columns;
    // Until it has a value, the server can only guess at the type of a parameter.
    try {
        std::vector<SqlColumn> typed = columnsOf(withLiterals(query));
        for (size_t index = 0; index < typed.size(); ++index)
            typed[index].name = columns.at(index).name;
        return typed;
    } catch (const SqlError& error) {
        // Some places take a parameter and no such literal, as ORDER BY does a number.
        if (error.kind == SqlError::Kind::Lost)
            throw;
        return columns;
    }
}

/// Only to be described, and never run.
std::string MysqlSession::withLiterals(const Statement& query) const {
    std::string sql = query.sql;
    const std::vector<size_t> marks = findMarks(sql, dialect_);
    for (size_t index = marks.size(); index-- > 0;) {
        const auto& [type, text] = query.parameters.at(index);
        std::string literal = text.value_or("NULL");
        if (text && type != Type::Bool && !isNumber(type))
            literal = fmt::format("_utf8mb4 X'{}'", QByteArray::fromStdString(literal).toHex().toStdString());
        sql.replace(marks[index], 1, fmt::format(" {} ", literal));
    }
    return sql;
}

std::vector<SqlColumn> MysqlSession::columnsOf(const std::string& sql) {
    // A statement that was prepared earlier may describe a table as it was then.
    preparedSql_.clear();
    prepare(sql);
    const Result fields = metadata();
    std::vector<SqlColumn> columns;
    for (unsigned field = 0; fields && field < mysql_num_fields(fields.get()); ++field)
        columns.push_back(columnOf(*mysql_fetch_field_direct(fields.get(), field)));
    return columns;
}

void MysqlSession::examineTexts(std::vector<SqlColumn>& columns, const std::vector<std::string>& expressions,
                                const Statement& source) {
    std::vector<SqlColumn*> strings;
    std::vector<std::string> questions;
    for (size_t index = 0; index < columns.size(); ++index) {
        if (columns[index].isString) {
            strings.push_back(&columns[index]);
            questions.push_back(fmt::format("CHARSET(MIN({0})), COLLATION(MIN({0}))", expressions[index]));
        }
    }
    if (strings.empty())
        return;
    const std::vector<std::string> answers =
        execute({fmt::format("SELECT {} FROM {} WHERE FALSE", fmt::join(questions, ", "), source.sql),
                 source.parameters})
            .at(0);
    std::map<std::string, CaseRule> rules;
    for (size_t index = 0; index < strings.size(); ++index) {
        const std::string& charset = answers[2 * index];
        // MySQL would give a bare parameter that character set, and refuse one that does not fit.
        const std::string converted = fmt::format("CONVERT(CONVERT(? USING utf8mb4) USING {}) COLLATE {}",
                                                  charset, dialect_.quoted(answers[2 * index + 1]));
        const auto [rule, isNew] = rules.try_emplace(converted);
        if (isNew) {
            rule->second = findCaseRule([&](const std::string& first, const std::string& second) {
                return execute({fmt::format("SELECT {0} = {0}", converted),
                                {{Type::Text, first}, {Type::Text, second}}})
                           .at(0)
                           .at(0) == "1";
            });
        }
        setCollation(*strings[index], rule->second);
        // Unconverted, one key with a character that the column's set lacks would fail the query.
        if (charset != "utf8mb4")
            strings[index]->keyMark = converted;
    }
}

void MysqlSession::appendKeyCondition(Statement& statement, std::vector<KeyList> parts) const {
    // Keys too long for one packet are compared by their starts, which finds more rows but loses none.
    constexpr int start = 32;
    for (KeyList& part : parts) {
        size_t bytes = 0;
        for (const std::string& key : part.keys)
            bytes += key.size();
        if (bytes * parts.size() <= mostPacketBytes_ / 2 || !isStoredAsView(part.column->type))
            continue;
        part.expression = fmt::format("LEFT({}, {})", part.expression, start);
        for (std::string& key : part.keys) {
            key =
                part.column->type == Type::Bytes
                    ? key.substr(0, start)
                    : QString::fromStdU32String(QString::fromStdString(key).toStdU32String().substr(0, start))
                          .toStdString();
        }
    }
    Session::appendKeyCondition(statement, std::move(parts));
}

}
