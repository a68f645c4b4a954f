#include "connections/mysql/mysql_dialect.h"

#include "connections/sql/sql_text.h"
#include "connections/sql/table_emptier.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

/// Whether two texts that a collation takes for equal differ by no more than letter case.
std::string isSameTextKey(std::string_view first, std::string_view second) {
    return fmt::format("CAST(LOWER(CONVERT({} USING utf8mb4)) AS BINARY) = "
                       "CAST(LOWER(CONVERT({} USING utf8mb4)) AS BINARY)",
                       first, second);
}

std::string onDuplicateKey(const Destination& destination, const Dialect& dialect) {
    std::vector<std::string> updates;
    for (size_t column = 0; column < destination.columns.size(); ++column) {
        const std::string name = dialect.quoted(destination.columns[column].name);
        if (std::ranges::count(destination.keys, column) == 0) {
            updates.push_back(fmt::format("{0} = VALUES({0})", name));
        } else if (destination.columns[column].isString) {
            // The subquery fails the statement, where "resume" would get the values of "résumé".
            updates.push_back(fmt::format("{0} = IF({1}, {0}, (SELECT '' UNION ALL SELECT ''))", name,
                                          isSameTextKey(name, fmt::format("VALUES({})", name))));
        }
    }
    if (updates.empty())
        updates.push_back(fmt::format("{0} = {0}", dialect.quoted(destination.columns.front().name)));
    return fmt::format(" ON DUPLICATE KEY UPDATE {}", fmt::join(updates, ", "));
}

void takeNamedLock(Session& session, const TableName& table) {
    // Two DELETEs of an empty table do not wait for each other.
    const std::string sql = "SELECT GET_LOCK(CONCAT('rowflow ', LEFT(SHA2(CONCAT(?, '.', ?), 256), 48)), "
                            "3600)";
    if (session.execute(about(table, sql)).at(0).at(0) != "1")
        throw BackendError(
            "another run has been replacing table {} for over an hour. Run this one again later.",
            inQuotes(table.name));
}

void lockToDrop(Session& session, const std::string& quotedName) {
    session.execute({"SET lock_wait_timeout = 2, innodb_lock_wait_timeout = 2"});
    try {
        session.execute({fmt::format("LOCK TABLES {} WRITE", quotedName)});
    } catch (const SqlError& error) {
        // Without that right, the query still waits for rows that are being written.
        if (error.kind != SqlError::Kind::BadStatement)
            throw;
    }
}

/// MySQL does not count changes by table, so the text of a trigger must tell.
void refuseChangingTriggers(Session& session, const Catalogue& catalogue, const TableName& table) {
    Session::TextRows triggers;
    catalogue([&](Session& reader) {
        triggers = reader.execute(
            about(table, "SELECT trigger_name, action_statement FROM information_schema.triggers WHERE "
                         "event_object_schema = ? AND event_object_table = ? "
                         "AND event_manipulation = 'DELETE'"));
    });
    for (const std::vector<std::string>& trigger : triggers) {
        const auto has = [&](std::string_view word) { return hasWord(trigger[1], word, session.dialect()); };
        if ((has("delete") || has("update")) &&
            !session.execute({fmt::format("SELECT 1 FROM {} LIMIT 1 FOR UPDATE", session.quoted(table))})
                 .empty())
            throw RunError(
                "replacing table {} would change another table through the trigger {}: {}. Use \"upsert\".",
                inQuotes(table.name), inQuotes(trigger[0]), trigger[1]);
    }
}

/// MySQL checks a key after each row, which rows that refer to each other would fail.
void deleteOnMysql(Session& session, const Replacement& replacement) {
    const Catalogue& catalogue = replacement.catalogue;
    const TableName& table = replacement.table;
    refuseChangingTriggers(session, catalogue, table);
    // The catalogue leaves out the keys of tables on which the user has no rights.
    std::vector<std::string> sees;
    catalogue([&](Session& reader) {
        sees =
            reader
                .execute(
                    {"SELECT EXISTS (SELECT 1 FROM information_schema.user_privileges WHERE privilege_type = "
                     "'DELETE'), EXISTS (SELECT 1 FROM information_schema.schema_privileges "
                     "WHERE privilege_type = 'DELETE' AND ? LIKE table_schema)",
                     {{Type::Text, table.schema}}})
                .at(0);
    });
    const bool seesServer = sees[0] == "1";
    const bool seesDatabase = sees[1] == "1";
    if (seesServer && !replacement.isCircular)
        return deleteRows(session, table);
    if (!replacement.isCircular) {
        // A trial lets the unseen keys refuse, and the real DELETE keeps them from cascading. Keys from other
        // databases are too rare to be worth deleting a large table twice.
        session.execute({"SAVEPOINT rowflow_trial"});
        deleteRows(session, table, seesDatabase ? " LIMIT 10000" : "");
        session.execute({"ROLLBACK TO SAVEPOINT rowflow_trial"});
    }
    session.execute({"SET foreign_key_checks = 0"});
    deleteRows(session, table);
    session.execute({"SET foreign_key_checks = DEFAULT"});
}

}

WriteRules mysqlWriting() {
    return {.upsertClause = onDuplicateKey,
            .upsertsOnAnyIndex = true,
            .isSameTextKey = isSameTextKey,
            .collisionReason = "Subquery returns more than 1 row",
            .storeExactly = storeExactlyOnMysql,
            .prepareSql = "SELECT 1",
            .freshReadsSql = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED",
            .rowLock = " FOR UPDATE",
            .firstRowClause = " LIMIT 1 LOCK IN SHARE MODE",
            .lockForReplace = takeNamedLock,
            .lockRowsSql = "SELECT COUNT(*) FROM {} FOR UPDATE",
            .checksKeysAtOnce = true,
            .deleteOldRows = deleteOnMysql,
            .lockToDrop = lockToDrop};
}

}
