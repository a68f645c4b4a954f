#include "connections/sqlite/sqlite_catalogue.h"

#include "runtime/flow/settings.h"
#include "runtime/text/ascii.h"

namespace rowflow {
namespace {

bool mentions(std::string_view declaration, std::initializer_list<std::string_view> words) {
    const std::string lower = lowerAscii(declaration);
    return std::ranges::any_of(words,
                               [&](std::string_view word) { return lower.find(word) != std::string::npos; });
}

std::vector<std::string> firstColumnOf(SqliteStatement& query) {
    std::vector<std::string> values;
    while (query.step())
        values.emplace_back(query.bytesAt(0));
    return values;
}

}

Affinity affinityOf(std::string_view declaration) {
    if (mentions(declaration, {"int"}))
        return Affinity::Numeric;
    if (mentions(declaration, {"char", "clob", "text"}))
        return Affinity::Text;
    const bool isAny = equalIgnoringAsciiCase(declaration, "ANY");
    return declaration.empty() || isAny || mentions(declaration, {"blob"}) ? Affinity::None
                                                                           : Affinity::Numeric;
}

bool storesOnlyFloats(std::string_view declaration) {
    return affinityOf(declaration) == Affinity::Numeric && !mentions(declaration, {"int"}) &&
           mentions(declaration, {"real", "floa", "doub"});
}

bool isMeantForText(std::string_view declaration) {
    const std::optional<Type> type = typeDeclaredBy(declaration);
    return type ? type == Type::Text : mentions(declaration, {"string", "uuid", "guid", "enum"});
}

std::optional<Type> typeDeclaredBy(std::string_view declaration) {
    if (mentions(declaration, {"decimal", "numeric"}))
        return Type::Decimal;
    if (mentions(declaration, {"json"}))
        return Type::Json;
    if (mentions(declaration, {"bool"}))
        return Type::Bool;
    if (mentions(declaration, {"timestamptz", "with time zone"}))
        return Type::Instant;
    if (mentions(declaration, {"timestamp", "datetime"}))
        return Type::Timestamp;
    if (mentions(declaration, {"date"}))
        return Type::Date;
    if (mentions(declaration, {"int"}) && !mentions(declaration, {"point", "interval"}))
        return Type::Int;
    if (mentions(declaration, {"real", "floa", "doub"}))
        return Type::Float;
    return affinityOf(declaration) == Affinity::Text ? std::optional(Type::Text) : std::nullopt;
}

std::string_view declarationFor(Type type) {
    // Without "TEXT" in its name, SQLite would respell JSON that is a bare number.
    static constexpr std::string_view declarations[] = {"TEXT",      "BOOLEAN", "INTEGER",   "DECIMAL",
                                                        "REAL",      "DATE",    "TIMESTAMP", "TIMESTAMPTZ",
                                                        "JSON_TEXT", "BLOB",    "DURATION",  "TIME"};
    return declarations[static_cast<size_t>(type)];
}

std::vector<std::string> tablesIn(SqliteDatabase& database) {
    SqliteStatement query(database, "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') "
                                    "AND name NOT GLOB 'sqlite_*' ORDER BY name");
    return firstColumnOf(query);
}

std::optional<std::string> findTable(SqliteDatabase& database, const std::string& schema,
                                     const std::string& table) {
    if (!schema.empty() && !equalIgnoringAsciiCase(schema, "main"))
        throw SettingError("schema", "a SQLite database has only the schema \"main\". Remove the setting.");
    for (const std::string& name : tablesIn(database)) {
        if (equalIgnoringAsciiCase(name, table))
            return name;
    }
    return std::nullopt;
}

std::vector<std::string> leadingIndexColumns(SqliteDatabase& database, const std::string& table) {
    SqliteStatement query(
        database, "SELECT part.name FROM pragma_index_list(?1) AS list, pragma_index_info(list.name) AS part "
                  "WHERE NOT list.partial AND part.seqno = 0 AND part.name IS NOT NULL "
                  "UNION SELECT name FROM pragma_table_info(?1) WHERE pk = 1");
    return firstColumnOf(query.bindText(0, table));
}

std::optional<uint64_t> estimateRows(SqliteDatabase& database, const std::string& table) {
    SqliteStatement kind(database, "SELECT 1 FROM pragma_table_list(?) WHERE type = 'table' AND NOT wr");
    if (!kind.bindText(0, table).step())
        return std::nullopt;
    SqliteStatement span(
        database,
        fmt::format("SELECT min((SELECT max(_rowid_) FROM {0}) - (SELECT min(_rowid_) FROM {0}) + 1, "
                    "page_count * page_size / 6) FROM pragma_page_count, pragma_page_size",
                    sqlName(table)));
    span.step();
    return span.intAt(0);
}

std::optional<StoredTable> describeStored(SqliteDatabase& database, const std::string& table) {
    // A primary key that has no index of its own is the row id.
    SqliteStatement kind(database, "SELECT NOT wr, strict, (SELECT encoding = 'UTF-8' FROM pragma_encoding), "
                                   "NOT EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk') "
                                   "FROM pragma_table_list(?1) WHERE type = 'table'");
    if (!kind.bindText(0, table).step())
        return std::nullopt;
    StoredTable stored{.hasRowId = kind.intAt(0) != 0};
    std::vector<std::string> rowIdNames{"oid", "_rowid_", "rowid"};
    SqliteStatement column(database, "SELECT name, type, pk, hidden, \"notnull\" FROM pragma_table_xinfo(?)");
    for (column.bindText(0, table); column.step();) {
        std::erase(rowIdNames, lowerAscii(column.bytesAt(0)));
        const Affinity affinity = affinityOf(column.bytesAt(1));
        const bool isRowId = stored.hasRowId && column.intAt(2) != 0 && kind.intAt(3) != 0;
        // STRICT does not check a generated column.
        const bool isTyped = kind.intAt(1) != 0 && affinity != Affinity::None && column.intAt(3) == 0;
        stored.columns.push_back(
            {affinity, isRowId || isTyped, kind.intAt(2) != 0, !isRowId && column.intAt(4) == 0});
    }
    if (stored.hasRowId) {
        stored.order = rowIdNames.empty() ? "" : rowIdNames.back();
    } else {
        SqliteStatement part(database, "SELECT name, coll, \"desc\" FROM pragma_index_xinfo(?) WHERE key");
        for (part.bindText(0, table); part.step();)
            stored.order +=
                fmt::format("{}{} COLLATE {}{}", stored.order.empty() ? "" : ", ", sqlName(part.bytesAt(0)),
                            sqlName(part.bytesAt(1)), part.intAt(2) != 0 ? " DESC" : "");
    }
    return stored.order.empty() ? std::nullopt : std::optional(stored);
}

}
