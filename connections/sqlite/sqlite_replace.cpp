#include "connections/sqlite/sqlite_replace.h"

#include "connections/sqlite/sqlite_catalogue.h"
#include "runtime/diagnostics/errors.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

#include <QScopeGuard>
#include <sqlite3.h>

namespace rowflow {
namespace {

bool hasRows(SqliteDatabase& database, const std::string& table) {
    return SqliteStatement(database, "SELECT 1 FROM " + sqlName(table)).step();
}

/// The other tables whose rows emptying `table` could delete or change, each with the trigger that does it.
/// A virtual table, such as a full-text index, has to follow its table, and a view's rows are another's.
std::map<std::string, std::string> tablesChangedWith(SqliteDatabase& database, const std::string& table) {
    using Changes = std::vector<std::pair<std::string, std::string>>;
    Changes changes;
    {
        const auto stop = qScopeGuard([&] { sqlite3_set_authorizer(database.handle(), nullptr, nullptr); });
        sqlite3_set_authorizer(
            database.handle(),
            [](void* found, int action, const char* changed, const char*, const char*, const char* trigger) {
                if (trigger && (action == SQLITE_DELETE || action == SQLITE_UPDATE))
                    static_cast<Changes*>(found)->emplace_back(changed, trigger);
                return SQLITE_OK;
            },
            &changes);
        const SqliteStatement examined(database, "DELETE FROM " + sqlName(table));
    }
    SqliteStatement isOther(
        database,
        "SELECT 1 FROM pragma_table_list(?1) WHERE type = 'table' AND name <> ?3 COLLATE NOCASE "
        "AND NOT EXISTS (SELECT 1 FROM sqlite_schema t, pragma_table_list(?3) v WHERE "
        "t.type = 'trigger' AND t.name = ?2 AND t.tbl_name = ?3 COLLATE NOCASE AND v.type = 'view')");
    std::map<std::string, std::string> others;
    for (const auto& [changed, trigger] : changes) {
        if (isOther.bindText(0, changed).bindText(1, trigger).bindText(2, table).step())
            others.emplace(changed, trigger);
        isOther.reset();
    }
    return others;
}

void deleteRows(SqliteDatabase& database, const std::string& table) {
    database.execute("DELETE FROM " + sqlName(table));
    if (hasRows(database, table))
        throw RunError(
            "a trigger keeps rows of table {} from being deleted, so it cannot be replaced. Use the "
            "mode \"upsert\".",
            inQuotes(table));
}

}

void ReplacedTables::add(const std::string& table) {
    tables_.emplace(lowerAscii(table), false);
}

void ReplacedTables::empty(SqliteDatabase& database, const std::string& table) {
    // One whose triggers reach other tables is emptied before any of those gets its new rows.
    for (auto& [lowerName, isEmptied] : tables_) {
        const std::optional<std::string> name = findTable(database, {}, lowerName);
        if (isEmptied || !name) {
            isEmptied = isEmptied || equalIgnoringAsciiCase(lowerName, table);
            continue;
        }
        const std::map<std::string, std::string> others = tablesChangedWith(database, *name);
        for (const auto& [other, trigger] : others) {
            if (!tables_.contains(lowerAscii(other)) && hasRows(database, other) && hasRows(database, *name))
                throw RunError(
                    "replacing table {} would also change table {}, through the trigger {}. Use the "
                    "mode \"upsert\", or replace both tables in this flow.",
                    inQuotes(*name), inQuotes(other), inQuotes(trigger));
        }
        isEmptied = !others.empty() || equalIgnoringAsciiCase(*name, table);
        if (isEmptied)
            deleteRows(database, *name);
    }
}

std::vector<std::string> orphanWarnings(SqliteDatabase& database, const std::string& parent) {
    SqliteStatement children(database, "SELECT DISTINCT t.name FROM sqlite_schema t, "
                                       "pragma_foreign_key_list(t.name) k "
                                       "WHERE t.type = 'table' AND k.\"table\" = ? COLLATE NOCASE");
    std::vector<std::string> warnings;
    for (children.bindText(0, parent); children.step();) {
        const std::string child(children.bytesAt(0));
        int64_t orphans = 0;
        try {
            SqliteStatement broken(database, fmt::format("PRAGMA foreign_key_check({})", sqlName(child)));
            while (broken.step())
                orphans += equalIgnoringAsciiCase(broken.bytesAt(2), parent) ? 1 : 0;
        } catch (const FlowError&) {
            // SQLite takes a foreign key to columns that are not unique, but cannot check it.
            continue;
        }
        if (orphans > 0)
            warnings.push_back(fmt::format("the new rows of table {} lack what {} of the rows of table {} "
                                           "refer to. SQLite does not enforce foreign keys here.",
                                           inQuotes(parent), orphans, inQuotes(child)));
    }
    return warnings;
}

}
