#include "connections/sqlite/sqlite_insert.h"

#include "connections/sql/sql_text.h"
#include "connections/sql/write_checks.h"

#include <sqlite3.h>

namespace rowflow {
namespace {

/// `pattern` has the column's name as {0} and its parameter's number as {1}.
std::string listOf(const WriteRequest& request, const std::vector<TargetColumn>& targets, bool ofKeys,
                   std::string_view pattern, std::string_view separator) {
    std::vector<std::string> parts;
    for (size_t column = 0; column < targets.size(); ++column) {
        if ((std::ranges::count(request.keys, column) > 0) == ofKeys)
            parts.push_back(fmt::format(fmt::runtime(pattern), sqlName(targets[column].name), column + 1));
    }
    return fmt::to_string(fmt::join(parts, separator));
}

std::string intoSql(const WriteRequest& request, const std::vector<TargetColumn>& targets) {
    return fmt::format("INTO {} ({}) VALUES ({})", sqlName(request.table),
                       listOf({}, targets, false, "{0}", ", "), repeatedList("?", targets.size()));
}

std::string searchSql(const WriteRequest& request, const std::vector<TargetColumn>& targets) {
    return fmt::format("SELECT 1 FROM {} WHERE {}", sqlName(request.table),
                       listOf(request, targets, true, "{0} = ?{1}", " AND "));
}

SqliteStatement prepareStrict(SqliteDatabase& database, const WriteRequest& request,
                              const std::vector<TargetColumn>& targets) {
    const std::string insert = "INSERT OR ABORT " + intoSql(request, targets);
    SqliteStatement plain(database, insert);
    if (request.mode != WriteMode::Upsert)
        return plain;
    const std::string updates = listOf(request, targets, false, "{0} = excluded.{0}", ", ");
    try {
        return {database, fmt::format("{} ON CONFLICT ({}) DO {}{}", insert, sqliteKeyList(request),
                                      updates.empty() ? "NOTHING" : "UPDATE SET ", updates)};
    } catch (const FlowError&) {
        throw noUniqueIndex(request, sqlName(request.table + "_keys"), sqlName(request.table),
                            sqliteKeyList(request));
    }
}

SqliteStatement& withRow(SqliteStatement& statement, std::span<const StoredCells> cells, size_t row) {
    for (size_t column = 0; column < cells.size(); ++column)
        cells[column].bind(statement, column, row);
    return statement;
}

}

std::string sqliteKeyList(const WriteRequest& request) {
    std::string list;
    for (const size_t key : request.keys)
        list += (list.empty() ? "" : ", ") + sqlName(request.columns[key].name);
    return list;
}

SqliteInsert::SqliteInsert(SqliteDatabase& database, const WriteRequest& request,
                           const std::vector<TargetColumn>& targets)
    : database_(database), targets_(targets), strict_(prepareStrict(database, request, targets)) {
    SqliteStatement facts(database,
                          "SELECT max(type = 'trigger'), max(type = 'view'), "
                          "max(type = 'table' AND sql LIKE '%conflict%replace%'), "
                          "EXISTS (SELECT 1 FROM sqlite_schema WHERE type = 'trigger' AND sql LIKE '%fail%') "
                          "FROM sqlite_schema WHERE tbl_name = ? COLLATE NOCASE");
    enum : uint8_t { HasTriggers, IsView, MayReplace, MayFail };
    if (!facts.bindText(0, request.table).step())
        return;
    const bool hasTriggers = facts.intAt(HasTriggers) != 0;
    isView_ = hasTriggers && facts.intAt(IsView) != 0;
    mayFailHalfway_ = hasTriggers && facts.intAt(MayFail) != 0;
    if (hasTriggers)
        lenient_.emplace(database,
                         "INSERT " + intoSql(request, targets) + (isView_ ? "" : " ON CONFLICT DO NOTHING"));
    savepoint_.emplace(database, "SAVEPOINT rowflow_row");
    rollBack_.emplace(database, "ROLLBACK TO rowflow_row");
    release_.emplace(database, "RELEASE rowflow_row");
    if (request.mode != WriteMode::Upsert)
        return;
    const std::string table = sqlName(request.table);
    const std::string keys = listOf(request, targets, true, "{0} = ?{1}", " AND ");
    const std::string updates = listOf(request, targets, false, "{0} = ?{1}", ", ");
    if (updates.empty()) {
        search_.emplace(database, searchSql(request, targets));
        return;
    }
    strictUpdate_.emplace(database, fmt::format("UPDATE OR ABORT {} SET {} WHERE {}", table, updates, keys));
    if (hasTriggers && facts.intAt(MayReplace) == 0)
        update_.emplace(database, fmt::format("UPDATE {} SET {} WHERE {}", table, updates, keys));
}

SqliteInsert::Outcome SqliteInsert::store(std::span<const StoredCells> cells, size_t row) {
    if (mayFailHalfway_)
        savepoint_.value().step();
    const std::optional<int64_t> changed = run(strict_);
    if (mayFailHalfway_ && !changed)
        rollBack_.value().step();
    if (mayFailHalfway_)
        release_.value().step();
    if (!changed && mayLackColumn_ && updateExisting(cells, row))
        return Outcome::Stored;
    if (!changed)
        return lenient_ && !lacksValue(cells, row) && storeLeniently(cells, row) ? Outcome::Stored
                                                                                 : Outcome::Refused;
    // Without triggers, only an upsert of a key that is already there changes nothing.
    return *changed > 0 || !lenient_ || hasKey(cells, row) ? Outcome::Stored : Outcome::Ignored;
}

std::optional<int64_t> SqliteInsert::run(SqliteStatement& statement) {
    sqlite3* handle = database_.handle();
    const int64_t before = isView_ ? sqlite3_total_changes64(handle) : 0;
    sqlite3_step(statement.handle());
    const int status = sqlite3_reset(statement.handle());
    if (status == SQLITE_OK)
        return isView_ ? sqlite3_total_changes64(handle) - before : sqlite3_changes64(handle);
    // A trigger may have rolled the whole transaction back.
    if ((status != SQLITE_CONSTRAINT && status != SQLITE_MISMATCH) || sqlite3_get_autocommit(handle))
        database_.fail(status);
    reason_ = sqlite3_errmsg(handle);
    const int cause = sqlite3_extended_errcode(handle);
    mayLackColumn_ = cause == SQLITE_CONSTRAINT_NOTNULL || cause == SQLITE_CONSTRAINT_CHECK;
    return std::nullopt;
}

/// SQLite's own upsert wants all that a new row needs, even where the key is there.
bool SqliteInsert::updateExisting(std::span<const StoredCells> cells, size_t row) {
    if (!strictUpdate_)
        return hasKey(cells, row);
    savepoint_.value().step();
    std::optional<int64_t> changed = run(withRow(*strictUpdate_, cells, row));
    if (!changed && update_ && !lacksValue(cells, row)) {
        rollBack_.value().step();
        changed = run(withRow(*update_, cells, row));
    }
    if (changed != 1)
        rollBack_.value().step();
    release_.value().step();
    return changed == 1;
}

bool SqliteInsert::storeLeniently(std::span<const StoredCells> cells, size_t row) {
    savepoint_.value().step();
    std::optional<int64_t> changed = run(withRow(lenient_.value(), cells, row));
    if (changed == 0 && update_)
        changed = run(withRow(*update_, cells, row));
    const bool isStored = changed == 1 || (isView_ && changed > 0) || (changed == 0 && hasKey(cells, row));
    if (!isStored)
        rollBack_.value().step();
    release_.value().step();
    return isStored;
}

bool SqliteInsert::lacksValue(std::span<const StoredCells> cells, size_t row) const {
    for (size_t column = 0; column < cells.size(); ++column) {
        if (targets_[column].needsValue && cells[column].cells()->isNull(row))
            return true;
    }
    return false;
}

bool SqliteInsert::hasKey(std::span<const StoredCells> cells, size_t row) {
    if (!search_)
        return false;
    const bool isFound = withRow(*search_, cells, row).step();
    search_->reset();
    return isFound;
}

ExistingKeys::ExistingKeys(SqliteDatabase& database, const WriteRequest& request,
                           const std::vector<TargetColumn>& targets, std::span<const StoredCells> cells)
    : keys_(request.keys), search_(database, searchSql(request, targets)) {
    for (const size_t key : keys_) {
        if (!cells[key].respells())
            continue;
        Part part{key, {}};
        SqliteStatement stored(database,
                               fmt::format("SELECT DISTINCT {0} FROM {1} WHERE typeof({0}) = 'text'",
                                           sqlName(targets[key].name), sqlName(request.table)));
        for (bool more = true; more;) {
            const auto texts = makeColumn({Type::Text}, Tuning::defaultBatchRows);
            size_t count = 0;
            for (; count < texts->size(); ++count) {
                more = more && stored.step();
                if (more)
                    texts->setText(count, stored.bytesAt(0));
                else
                    texts->setNull(count);
            }
            for (auto& spelling : cells[key].otherSpellingsIn(texts))
                part.spellings.insert(std::move(spelling));
        }
        if (!part.spellings.empty())
            parts_.push_back(std::move(part));
    }
}

bool ExistingKeys::adopt(std::span<StoredCells> cells, size_t row) {
    if (parts_.empty())
        return true;
    std::vector<std::string_view> tried;
    std::vector<std::vector<std::string_view>> found;
    search(cells, row, tried, found);
    for (size_t part = 0; part < parts_.size(); ++part)
        cells[parts_[part].column].bindAs(found.empty() ? std::string_view() : found.front()[part]);
    return found.size() <= 1;
}

void ExistingKeys::search(std::span<StoredCells> cells, size_t row, std::vector<std::string_view>& tried,
                          std::vector<std::vector<std::string_view>>& found) {
    if (tried.size() == parts_.size()) {
        for (const size_t key : keys_)
            cells[key].bind(search_, key, row);
        if (search_.step())
            found.push_back(tried);
        search_.reset();
        return;
    }
    const Part& part = parts_[tried.size()];
    const auto tryAs = [&](std::string_view spelling) {
        cells[part.column].bindAs(spelling);
        tried.push_back(spelling);
        search(cells, row, tried, found);
        tried.pop_back();
    };
    tryAs({});
    const auto [first, last] = part.spellings.equal_range(cells[part.column].writtenText(row));
    for (auto other = first; other != last; ++other)
        tryAs(other->second);
}

}
