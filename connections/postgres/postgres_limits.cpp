// What only PostgreSQL's catalogue tells about the values that a column would alter.

#include "connections/postgres/postgres_dialect.h"

#include "connections/sql/session.h"
#include "runtime/values/amount_text.h"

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

void addColumnLimits(Session& session, SqlColumn& column, const std::vector<std::string>& row) {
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
        // The server's lc_monetary decides these.
        const std::vector<std::string> money =
            session
                .execute({"SELECT scale(0::money::numeric), substring(1::money::text FROM '1(.)0'), "
                          "1::money::text"})
                .at(0);
        column.type = Type::Decimal;
        column.scale = std::stoi(money[0]);
        column.moneyMark = money[1].empty() ? '.' : money[1].front();
        column.moneyUnit = splitAmount(money[2]).value_or(Amount()).unit;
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

}

void addPostgresLimits(Session& session, const TableName& table, std::vector<SqlColumn>& columns) {
    for (const std::vector<std::string>& row :
         session.execute({std::string(postgresColumns), {{Type::Text, session.quoted(table)}}})) {
        if (const auto column = std::ranges::find(columns, row[0], &SqlColumn::name); column != columns.end())
            addColumnLimits(session, *column, row);
    }
}

}
