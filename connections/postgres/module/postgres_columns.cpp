// How a PostgresSession describes columns and asks for keys in them.

#include "connections/postgres/module/postgres_session.h"
#include "connections/sql/collations.h"
#include "connections/sql/sql_text.h"
#include "connections/sql/text_sample.h"
#include "runtime/values/bytes_text.h"

#include <algorithm>

namespace rowflow {
namespace {

/// What `keyMark` holds for an enum, which is compared by its labels since it refuses any other text.
constexpr std::string_view asLabels = "::text";

/// `type` is the name in pg_type, and `modifier` the column's length or precision as packed there.
void setType(SqlColumn& column, std::string_view type, int modifier) {
    static const std::map<std::string_view, Type> types = {{"bool", Type::Bool},
                                                           {"int2", Type::Int},
                                                           {"int4", Type::Int},
                                                           {"int8", Type::Int},
                                                           {"numeric", Type::Decimal},
                                                           {"float4", Type::Float},
                                                           {"float8", Type::Float},
                                                           {"date", Type::Date},
                                                           {"timestamp", Type::Timestamp},
                                                           {"timestamptz", Type::Instant},
                                                           {"json", Type::Json},
                                                           {"jsonb", Type::Json},
                                                           {"bytea", Type::Bytes}};
    const auto known = types.find(type);
    column.type = known == types.end() ? Type::Text : known->second;
    column.isString = type == "text" || type == "varchar" || type == "bpchar" || type == "citext";
    if (type == "time" || type == "interval")
        column.clockType = type == "time" ? Type::Time : Type::Interval;
    column.isPadded = type == "bpchar";
    column.isUuid = type == "uuid";
    column.isSingle = type == "float4";
    column.isHex = type == "bytea";
    column.holdsNul = false;
    column.canFetch =
        column.isString || column.isUuid || (column.type != Type::Text && column.type != Type::Json);
    if (column.type == Type::Int)
        column.setBits((type.back() - '0') * 8);
    if (type == "name" || type == "char")
        column.length = type == "name" ? 63 : 1;
    if (modifier < 0)
        return;
    constexpr int header = 4;
    if (column.isString)
        column.length = modifier - header;
    else if (type == "numeric")
        column.scale = signedScale(modifier - header);
    else if (type == "time" || type == "timetz" || type == "interval" || isTime(column.type))
        column.scale = modifier & 0xFFFF;
    column.hasFewDigits = type == "numeric" && (modifier - header) >> 16 <= Decimal::maxDigits &&
                          column.scale >= 0 && column.scale <= Decimal::maxDigits;
}

/// A character that the database's encoding lacks would fail the whole query.
void setEncoding(SqlColumn& column, std::string_view encoding) {
    if (encoding == "LATIN1")
        column.lastCharacter = 0xFF;
    else if (encoding != "UTF8" && encoding != "SQL_ASCII" && column.type == Type::Text && !column.isUuid)
        column.canFetch = false;
}

}

std::string arrayLiteral(const std::vector<std::string>& texts) {
    std::string literal = "{";
    for (const std::string& text : texts) {
        literal += literal.size() > 1 ? ",\"" : "\"";
        for (const char c : text) {
            if (c == '"' || c == '\\')
                literal += '\\';
            literal += c;
        }
        literal += '"';
    }
    return literal + '}';
}

std::vector<SqlColumn> PostgresSession::describe(const Statement& query) {
    PGconn* connection = connection_.get();
    check(PQenterPipelineMode(connection));
    check(PQsendPrepare(connection, "", withNumberedMarks(query.sql, dialect_).c_str(), 0, nullptr));
    check(PQsendDescribePrepared(connection, ""));
    check(PQpipelineSync(connection));
    receive();
    receive();
    const Result description = receive();
    settle();

    std::array<std::vector<std::string>, 3> ids;
    std::vector<SqlColumn> columns;
    for (int field = 0; field < PQnfields(description.get()); ++field) {
        columns.push_back({PQfname(description.get(), field)});
        ids[0].push_back(std::to_string(PQftype(description.get(), field)));
        ids[1].push_back(std::to_string(PQftable(description.get(), field)));
        ids[2].push_back(std::to_string(PQftablecol(description.get(), field)));
    }
    const TextRows details = execute(
        {"SELECT typname, format_type(t.oid, -1), typtype, nspname, relname, attname "
         "FROM unnest(?::oid[], ?::oid[], ?::int[]) WITH ORDINALITY AS f(type, origin, number, place) "
         "JOIN pg_catalog.pg_type t ON t.oid = f.type LEFT JOIN pg_catalog.pg_class c ON c.oid = origin "
         "LEFT JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace "
         "LEFT JOIN pg_catalog.pg_attribute ON attrelid = origin AND attnum = number ORDER BY place",
         {{Type::Text, arrayLiteral(ids[0])},
          {Type::Text, arrayLiteral(ids[1])},
          {Type::Text, arrayLiteral(ids[2])}}});
    const char* encoding = PQparameterStatus(connection, "server_encoding");
    for (size_t field = 0; field < columns.size(); ++field) {
        SqlColumn& column = columns[field];
        const std::vector<std::string>& detail = details.at(field);
        setType(column, detail[0], PQfmod(description.get(), static_cast<int>(field)));
        column.typeName = detail[1];
        if (detail[2] == "e") {
            column.canFetch = true;
            column.typeName = "text";
            column.keyMark = asLabels;
        } else {
            column.originTable = {detail[3], detail[4]};
            column.originColumn = detail[5];
        }
        setEncoding(column, encoding ? encoding : "");
    }
    return columns;
}

void PostgresSession::examineTexts(std::vector<SqlColumn>& columns,
                                   const std::vector<std::string>& expressions, const Statement& source) {
    const bool hasLooseCollations =
        !execute({"SELECT 1 FROM pg_catalog.pg_collation WHERE NOT collisdeterministic LIMIT 1"}).empty();
    for (size_t index = 0; index < columns.size(); ++index) {
        SqlColumn& column = columns[index];
        column.isIndexed = column.isIndexed && column.keyMark != asLabels;
        if (column.typeName == "money") {
            // The server's lc_monetary decides how it is written.
            TextSample amounts;
            amounts.add(execute({"SELECT (-1234567.5)::money::text"}).at(0).at(0));
            column.textType = amounts.type();
        }
        if (column.isString && (hasLooseCollations || column.typeName.ends_with("citext"))) {
            setCollation(column, findCaseRule([&](const std::string& first, const std::string& second) {
                             return equates(expressions[index], source, first, second);
                         }));
        }
    }
}

void PostgresSession::appendKeyCondition(Statement& statement, std::vector<KeyList> parts) const {
    // Each array has the column's own type, which keeps the index in use, but not its length or precision,
    // which would cut or round the keys.
    std::vector<std::string> expressions;
    std::vector<std::string> arrays;
    for (KeyList& part : parts) {
        if (part.column->type == Type::Bytes)
            std::ranges::transform(part.keys, part.keys.begin(), hexSpelling);
        expressions.push_back(part.expression +
                              (part.column->keyMark == asLabels ? part.column->keyMark : ""));
        arrays.push_back(fmt::format("?::{}[]", part.column->typeName));
        statement.parameters.push_back({Type::Text, arrayLiteral(part.keys)});
    }
    if (parts.size() > 1) {
        statement.sql += fmt::format("({}) IN (SELECT * FROM unnest({}))", fmt::join(expressions, ", "),
                                     fmt::join(arrays, ", "));
    } else {
        statement.sql += fmt::format("{} = ANY({})", expressions.front(), arrays.front());
    }
}

}
