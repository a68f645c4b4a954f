// What only the catalogues of PostgreSQL and MySQL tell about the values that a column would alter.

#include "connections/sql/session.h"

namespace rowflow {
namespace {

using Shape = SqlColumn::Shape;

constexpr int microsecondDigits = 6;

/// A row for each column, whose domains and arrays are followed down to the type of a single value.
constexpr std::string_view postgresColumns =
    "WITH RECURSIVE chain AS (SELECT attrelid, attnum, attname, format_type(atttypid, atttypmod) AS "
    "declared, "
    "atttypid AS base, atttypmod AS modifier, false AS is_array FROM pg_catalog.pg_attribute "
    "WHERE attrelid = ?::regclass AND attnum > 0 AND NOT attisdropped "
    "UNION ALL SELECT attrelid, attnum, attname, declared, CASE typtype WHEN 'd' THEN typbasetype ELSE "
    "typelem "
    "END, GREATEST(modifier, typtypmod), is_array OR typtype <> 'd' FROM chain "
    "JOIN pg_catalog.pg_type t ON t.oid = base WHERE typtype = 'd' OR typcategory = 'A') "
    "SELECT attname, declared, typname, format_type(base, -1), typcategory, is_array::int, (modifier >= "
    "0)::int, "
    "(SELECT min(seqrelid::int8) FROM pg_catalog.pg_sequence WHERE seqrelid IN ("
    "SELECT objid FROM pg_catalog.pg_depend WHERE classid = 'pg_class'::regclass AND refclassid = classid "
    "AND refobjid = attrelid AND refobjsubid = attnum AND deptype = 'i' "
    "UNION ALL SELECT refobjid FROM pg_catalog.pg_attrdef d JOIN pg_catalog.pg_depend ON objid = d.oid "
    "AND classid = 'pg_attrdef'::regclass WHERE adrelid = attrelid AND adnum = attnum "
    "AND pg_get_expr(adbin, adrelid) ~ '^nextval[(].*regclass[)]$')) "
    "FROM chain JOIN pg_catalog.pg_type t ON t.oid = base WHERE typtype <> 'd' AND typcategory <> 'A'";

/// A query for the numbers in a text.
std::string numbersIn(std::string_view text) {
    return fmt::format("SELECT m[1]::numeric FROM regexp_matches({}, "
                       "'([0-9]*[.]?[0-9]+(?:[eE][-+]?[0-9]{{1,3}})?)', 'g') m",
                       text);
}

void addPostgresLimits(Session& session, SqlColumn& column, const std::vector<std::string>& row) {
    enum : uint8_t { Declared = 1, Name, Bare, Category, IsArray, HasModifier, Sequence };
    const std::string& name = row[Name];
    const bool isArray = row[IsArray] == "1";
    const std::string stored = "v::" + row[Declared];
    column.declaration = row[Declared];
    column.sequence = row[Sequence];
    // An ODBC driver calls every type that it does not know a string.
    column.isString = !isArray && (row[Category] == "S" || row[Category] == "E");
    const bool rounds =
        name == "numeric" || name == "interval" || name.starts_with("time") || name.ends_with("char");
    if (rounds && row[HasModifier] == "1" && (isArray || name == "interval")) {
        column.keepsSql = fmt::format("{0}::{1}{2} = v::{1}{2}", stored, row[Bare], isArray ? "[]" : "");
        column.scale.reset();
    } else if (isArray && (name == "money" || name == "date")) {
        column.keepsSql = fmt::format("CASE WHEN {0}::text = v THEN true ELSE {0}::{1}[] = v::{1}[] END",
                                      stored, name == "money" ? "numeric" : "timestamp");
    } else if ((isArray && name.starts_with("float")) || row[Category] == "C" || row[Category] == "G" ||
               name == "vector" || name == "halfvec") {
        column.keepsSql = fmt::format("NOT EXISTS ({} WHERE m[1] ~ '[.]|[0-9]{{7}}' EXCEPT {})",
                                      numbersIn("v"), numbersIn(stored + "::text"));
    } else if (name == "money") {
        // The server's lc_monetary decides both.
        const std::vector<std::string> money =
            session.execute({"SELECT scale(0::money::numeric), substring(1::money::text FROM '1(.)0')"})
                .at(0);
        column.type = Type::Decimal;
        column.scale = std::stoi(money[0]);
        column.moneyMark = money[1].empty() ? '.' : money[1].front();
    } else if (!isArray && (name == "time" || name == "timetz" || name == "interval")) {
        column.shape = name == "time"     ? Shape::TimeOfDay
                       : name == "timetz" ? Shape::TimeWithZone
                                          : Shape::Any;
        column.scale = column.scale.value_or(microsecondDigits);
    } else if (!isArray && (name == "name" || name == "char")) {
        // Their limits are in bytes.
        column.keepsSql = stored + "::text = v";
    }
}

/// Of a type such as enum('a','it''s').
std::vector<std::string> labelsIn(std::string_view type) {
    constexpr std::string_view escapes = "0nr";
    std::vector<std::string> labels;
    for (size_t at = type.find('\''); at < type.size(); at = type.find('\'', at + 1)) {
        std::string& label = labels.emplace_back();
        for (++at; at + 1 < type.size() && (type[at] != '\'' || type[at + 1] == '\''); ++at) {
            const bool isEscaped = type[at] == '\\' || type[at] == '\'';
            const size_t escape = isEscaped ? escapes.find(type[++at]) : std::string_view::npos;
            label += escape == std::string_view::npos ? type[at] : "\0\n\r"[escape];
        }
    }
    std::ranges::sort(labels);
    return labels;
}

void addMysqlLimits(SqlColumn& column, const std::vector<std::string>& row) {
    enum : uint8_t { Name = 1, Declared, Bytes, SecondDigits };
    const std::string& name = row[Name];
    if (name == "enum" || name == "set") {
        column.shape = name == "enum" ? Shape::Label : Shape::LabelSet;
        column.labels = labelsIn(row[Declared]);
    } else if (name == "time") {
        column.shape = Shape::Duration;
        column.scale = std::stoi(row[SecondDigits]);
    } else if (name == "year") {
        // It would store 26 as 2026.
        column.shape = Shape::Year;
        column.type = Type::Int;
        column.least = 0;
        column.most = 2155;
    } else if (name == "uuid" || name.starts_with("inet")) {
        column.isString = false;
    } else if (name == "binary") {
        // It pads with zeros, which stay part of the value.
        column.length = std::stoull(row[Bytes]);
    } else if (name == "json") {
        column.type = Type::Json;
        column.length.reset();
        column.roundsJsonNumbers = true;
    }
}

}

void Session::addLimits(const TableName& table, std::vector<SqlColumn>& columns) {
    if (dialect_.family == Dialect::Family::Other)
        return;
    const bool isPostgres = dialect_.family == Dialect::Family::Postgres;
    const Statement query =
        isPostgres ? Statement{std::string(postgresColumns), {{Type::Text, quoted(table)}}}
                   : Statement{"SELECT column_name, data_type, column_type, character_octet_length, "
                               "datetime_precision FROM information_schema.columns "
                               "WHERE table_schema = ? AND table_name = ?",
                               {{Type::Text, table.schema}, {Type::Text, table.name}}};
    for (const std::vector<std::string>& row : execute(query)) {
        const auto column = std::ranges::find(columns, row[0], &SqlColumn::name);
        if (column != columns.end() && isPostgres)
            addPostgresLimits(*this, *column, row);
        else if (column != columns.end())
            addMysqlLimits(*column, row);
    }
}

}
