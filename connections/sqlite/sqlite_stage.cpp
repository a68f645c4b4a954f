#include "connections/sqlite/sqlite_stage.h"

#include "connections/sql/sql_text.h"
#include "connections/sql/write_checks.h"
#include "connections/sqlite/sqlite_catalogue.h"
#include "connections/sqlite/sqlite_changes.h"
#include "connections/sqlite/sqlite_insert.h"
#include "connections/sqlite/sqlite_rows.h"
#include "runtime/columns/convert.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

#include <sqlite3.h>

#include <numeric>

namespace rowflow {
namespace {

/// Other programs write a T between the date and the time.
constexpr std::string_view comparableSqliteTime =
    "CASE WHEN typeof({0}) = 'text' THEN replace({0}, 'T', ' ') ELSE {0} END";

class SqliteMergeDatabase final : public MergeDatabase {
public:
    SqliteMergeDatabase(SqliteDatabase& database, const WriteRequest& request)
        : database_(database), request_(request) {}

    std::vector<std::vector<std::string>> query(const std::string& sql) override {
        std::vector<std::vector<std::string>> rows;
        for (SqliteStatement statement(database_, sql); statement.step();) {
            rows.emplace_back();
            for (int column = 0; column < sqlite3_column_count(statement.handle()); ++column)
                rows.back().emplace_back(statement.bytesAt(column));
        }
        return rows;
    }

    uint64_t change(const std::string& sql) override {
        SqliteStatement statement(database_, sql);
        return runChange(database_, statement);
    }

    std::optional<std::string> attempt(const std::function<void()>& step) override {
        return attemptChanges(database_, step);
    }

    std::unique_ptr<Spool> readReturned(const std::string& sql) override {
        std::unique_ptr<Spool> spool = emptyReturned(request_);
        Schema columns = request_.returning;
        columns.insert(columns.begin(), {"", {Type::Text}});
        std::vector<size_t> positions(columns.size());
        std::iota(positions.begin(), positions.end(), 0);
        SqliteStatement statement(database_, sql);
        for (bool more = true; more;) {
            Batch rows;
            more = readSqliteRows(statement, columns, positions, Tuning::defaultBatchRows,
                                  "table " + inQuotes(request_.table), rows);
            RowErrors none;
            rows.columns.front() = convert(rows.columns.front(), Type::Int, none);
            if (rows.rows > 0)
                spool->append(spool->pack(rows));
        }
        return spool;
    }

private:
    SqliteDatabase& database_;
    const WriteRequest& request_;
};

/// With the affinity and the collation of the table's own, so that both hold and compare values alike.
std::string stagedDeclaration(SqliteDatabase& database, const std::string& table,
                              const TargetColumn& column) {
    const char* collation = nullptr;
    sqlite3_table_column_metadata(database.handle(), "main", table.c_str(), column.name.c_str(), nullptr,
                                  &collation, nullptr, nullptr, nullptr);
    const Affinity affinity =
        equalIgnoringAsciiCase(column.declaration, "any") ? Affinity::None : affinityOf(column.declaration);
    return fmt::format("{} {} COLLATE {}", sqlName(column.name),
                       affinity == Affinity::None             ? ""
                       : affinity == Affinity::Text           ? "TEXT"
                       : storesOnlyFloats(column.declaration) ? "REAL"
                                                              : "NUMERIC",
                       sqlName(collation ? collation : "BINARY"));
}

bool hasUniqueIndexOn(SqliteDatabase& database, const WriteRequest& request,
                      const std::vector<TargetColumn>& targets) {
    std::vector<std::string> keys;
    for (const size_t key : request.keys)
        keys.push_back(targets[key].name);
    SqliteStatement parts(
        database,
        "SELECT l.name, c.name FROM pragma_index_list(?1) l, pragma_index_info(l.name) c WHERE l.\"unique\" "
        "AND NOT l.partial UNION ALL SELECT '', name FROM pragma_table_info(?1) WHERE pk");
    std::map<std::string, std::vector<std::string>> indexes;
    for (parts.bindText(0, request.table); parts.step();)
        indexes[std::string(parts.bytesAt(0))].emplace_back(parts.bytesAt(1));
    return std::ranges::any_of(
        indexes, [&](const auto& index) { return std::ranges::is_permutation(index.second, keys); });
}

}

SqliteStage::SqliteStage(SqliteDatabase& database, std::string name, const WriteRequest& request,
                         const std::vector<TargetColumn>& targets)
    : database_(database), name_(std::move(name)), request_(request), targets_(targets) {
    std::vector<std::string> columns;
    if (request.keys.empty())
        columns.emplace_back("id INTEGER");
    for (const TargetColumn& target : request.keys.empty() ? std::span<const TargetColumn>() : targets)
        columns.push_back(stagedDeclaration(database, request.table, target));
    database.execute(fmt::format("CREATE TEMP TABLE {} ({}, {} INTEGER PRIMARY KEY)", name_,
                                 fmt::join(columns, ", "), stageRowColumn));
    insert_.emplace(database,
                    fmt::format("INSERT INTO {} VALUES ({})", name_, repeatedList("?", columns.size() + 1)));
}

void SqliteStage::add(int64_t number) {
    if (request_.keys.empty())
        insert_->bindInt(0, sqlite3_last_insert_rowid(database_.handle()));
    insert_->bindInt(request_.keys.empty() ? 1 : targets_.size(), number).step();
}

MergeTables SqliteStage::tables() const {
    SqliteStatement trigger(
        database_, "SELECT 1 FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = ? COLLATE NOCASE");
    MergeTables tables{.table = sqlName(request_.table),
                       .stage = name_,
                       .validTo = sqlName(request_.validTo),
                       .hasLastDate = true,
                       .comparableTime = std::string(comparableSqliteTime),
                       .hasUniqueKeys = hasUniqueIndexOn(database_, request_, targets_),
                       .mayDropRows = trigger.bindText(0, request_.table).step(),
                       .conflictOption = " OR ABORT"};
    if (request_.mode == WriteMode::History &&
        !isTime(typeDeclaredBy(targets_.back().declaration).value_or(request_.columns.back().type.type)))
        tables.hasLastDate = false;
    for (const TargetColumn& target : targets_) {
        const std::string name = sqlName(target.name);
        std::string differs = fmt::format("t.{0} IS NOT s.{0} COLLATE BINARY", name);
        if (isTime(typeDeclaredBy(target.declaration).value_or(Type::Text)))
            differs = fmt::format("({} AND {} IS NOT s.{})", differs,
                                  fmt::format(comparableSqliteTime, fmt::format("t.{}", name)), name);
        tables.columns.push_back({name, differs});
    }
    SqliteStatement all(database_, "SELECT name FROM pragma_table_info(?) WHERE name <> ? COLLATE NOCASE");
    for (all.bindText(0, request_.table).bindText(1, request_.validTo); all.step();) {
        if (std::ranges::count(targets_, all.bytesAt(0), &TargetColumn::name) == 0)
            tables.otherColumns.push_back(sqlName(all.bytesAt(0)));
    }
    for (const Field& field : request_.returning)
        tables.returned.push_back("t." + sqlName(field.name));
    if (request_.keys.empty())
        tables.isReturnedRow =
            fmt::format("t.{} = s.id", describeStored(database_, request_.table).value().order);
    return tables;
}

Settlement SqliteStage::settle(uint64_t rows, uint64_t staged, const SettleOptions& options) {
    insert_.reset();
    if (request_.merges() && request_.mode != WriteMode::Delete)
        database_.execute(fmt::format("CREATE INDEX {0}_keys ON {0} ({1})", name_, sqliteKeyList(request_)));
    SqliteMergeDatabase database(database_, request_);
    Settlement settlement = mergeStage(database, tables(), request_, rows, staged, options);
    database_.execute("DROP TABLE " + name_);
    return settlement;
}

Schema checkSqliteStage(SqliteDatabase& database, const WriteRequest& request) {
    const std::optional<StoredTable> stored = describeStored(database, request.table);
    if (!stored)
        throw FlowError(
            "{} is a view or a virtual table, which can only be appended to. Name the table behind it.",
            inQuotes(request.table));
    SqliteStatement all(database, "SELECT * FROM " + sqlName(request.table));
    const Schema columns = sqliteSchema(database, all);
    if (request.mode == WriteMode::History)
        validToIn(request, columns);
    if (request.keys.empty() && !stored->hasRowId)
        throw SettingError("returning", "the table has no row ids by which to find new rows again. Use the "
                                        "mode \"upsert\" with its \"keys\".");
    Schema returned;
    for (const size_t column : returnedPositions(request, columns))
        returned.push_back(columns[column]);
    return returned;
}

}
