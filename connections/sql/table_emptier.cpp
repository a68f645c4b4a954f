#include "connections/sql/table_emptier.h"

#include "connections/sql/sql_text.h"
#include "connections/sql/table_names.h"
#include "runtime/text/utf8.h"

#include <map>

namespace rowflow {
namespace {

using Family = Dialect::Family;

constexpr std::string_view advice = "Use \"upsert\", or replace both tables in one run over one connection.";

const TableName* findIn(const std::vector<TableName>& tables, const TableName& table) {
    const auto found =
        std::ranges::find_if(tables, [&](const auto& other) { return isSameTable(table, other); });
    return found == tables.end() ? nullptr : &*found;
}

std::string shownBeside(const TableName& other, const TableName& table) {
    const bool isNear = other.schema == table.schema || other.schema.empty();
    return inQuotes(isNear ? other.name : other.schema + '.' + other.name);
}

RunError wouldChange(const TableName& table, const TableName& other, std::string_view how) {
    return RunError("replacing table {} would change table {} through {}. {}", inQuotes(table.name),
                    shownBeside(other, table), how, advice);
}

void refuseDependentRows(Session& session, const TableName& table, const ForeignKey& key) {
    const Dialect& dialect = session.dialect();
    std::string sql = fmt::format("SELECT 1 FROM {} c", session.quoted(key.table));
    for (size_t part = 0; part < key.columns.size(); ++part) {
        sql += part == 0 ? fmt::format(" JOIN {} p ON", session.quoted(table)) : " AND";
        sql += fmt::format(" c.{} = p.{}", dialect.quoted(key.columns[part]),
                           dialect.quoted(key.referenced[part]));
    }
    if (dialect.family == Family::Other)
        sql = fmt::format("SELECT 1{} WHERE EXISTS ({})", dialect.fromNoTable, sql);
    else
        sql += dialect.family == Family::Mysql ? " LIMIT 1 LOCK IN SHARE MODE" : " LIMIT 1";
    try {
        if (session.execute({sql}).empty())
            return;
    } catch (const SqlError& error) {
        if (error.kind != SqlError::Kind::BadStatement)
            throw;
        throw RunError(
            "replacing table {} could change table {}, which refers to it and cannot be read ({}). {}",
            inQuotes(table.name), shownBeside(key.table, table), error.reason, advice);
    }
    if (!key.action.empty())
        throw wouldChange(table, key.table, key.action);
    throw RunError("table {} cannot be replaced while rows of table {} refer to it. {}", inQuotes(table.name),
                   shownBeside(key.table, table), advice);
}

void deleteRows(Session& session, const TableName& table, const char* limit = "") {
    try {
        session.execute({"DELETE FROM " + session.quoted(table) + limit});
    } catch (const SqlError& error) {
        if (error.kind != SqlError::Kind::BadData)
            throw;
        throw RunError("table {} does not let its old rows go: {}. {}", inQuotes(table.name), error.reason,
                       advice);
    }
}

/// How many rows the transaction has updated or deleted in each other table. A table's partitions count as
/// that table, and the tables under a view as the view.
std::map<TableName, std::string> changesBeside(Session& session, const TableName& table) {
    std::map<TableName, std::string> changes;
    for (const std::vector<std::string>& row : session.execute(
             {"WITH RECURSIVE own(id) AS (SELECT ?::regclass::oid UNION SELECT refobjid FROM own "
              "JOIN pg_catalog.pg_rewrite r ON ev_class = id AND ev_type = '1' JOIN pg_catalog.pg_depend "
              "ON classid = 'pg_rewrite'::regclass AND objid = r.oid AND refclassid = 'pg_class'::regclass) "
              "SELECT nspname, c.relname, sum(n_tup_upd + n_tup_del) FROM "
              "pg_catalog.pg_stat_xact_user_tables "
              "JOIN pg_catalog.pg_class c ON c.oid = COALESCE(pg_partition_root(relid), relid) "
              "JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace WHERE n_tup_upd + n_tup_del > 0 "
              "AND c.oid NOT IN (SELECT COALESCE(pg_partition_root(id), id) FROM own) "
              "AND nspname !~ '^_timescaledb' GROUP BY 1, 2",
              {{Type::Text, session.quoted(table)}}}))
        changes[{row[0], row[1]}] = row[2];
    return changes;
}

/// MySQL does not count changes by table, so the text of a trigger must tell.
void refuseChangingTriggers(Session& session, const Catalogue& catalogue, const TableName& table) {
    Session::TextRows triggers;
    catalogue([&](Session& reader) {
        triggers =
            reader.execute({"SELECT trigger_name, action_statement FROM information_schema.triggers WHERE "
                            "event_object_schema = ? AND event_object_table = ? "
                            "AND event_manipulation = 'DELETE'",
                            {{Type::Text, table.schema}, {Type::Text, table.name}}});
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

/// `isCircular`: the table's rows may refer to each other, and MySQL checks a key after each row.
void deleteOnMysql(Session& session, const Catalogue& catalogue, const TableName& table, bool isCircular) {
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
    if (seesServer && !isCircular)
        return deleteRows(session, table);
    if (!isCircular) {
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

void TableEmptier::empty(Session& session, const Catalogue& catalogue, const TableName& table) {
    if (findIn(emptied_, table))
        return;
    emptied_.push_back(table);
    underWay_.push_back(table);
    const Family family = session.dialect().family;
    session.lockForReplace(table);
    std::vector<ForeignKey> keys;
    catalogue([&](Session& reader) { keys = reader.foreignKeysTo(table); });
    for (const ForeignKey& key : keys) {
        if (const TableName* child = findIn(replaced_, key.table))
            empty(session, catalogue, *child);
    }
    const bool isCircular = std::erase_if(keys, [&](const ForeignKey& key) {
                                return findIn(underWay_, key.table) != nullptr;
                            }) > 0;
    // No row may come to refer to the table between the check and the DELETE.
    if (family == Family::Mysql && !keys.empty())
        session.execute({fmt::format("SELECT COUNT(*) FROM {} FOR UPDATE", session.quoted(table))});
    for (const ForeignKey& key : keys) {
        // Elsewhere a key may be deferred until the new rows are there, so it is for the server to judge.
        if (!key.action.empty() || family == Family::Mysql)
            refuseDependentRows(session, table, key);
    }
    if (family == Family::Postgres)
        deleteOnPostgres(session, table);
    else if (family == Family::Mysql)
        deleteOnMysql(session, catalogue, table, isCircular);
    else
        deleteRows(session, table);
    underWay_.pop_back();
}

/// The server's own counts also show what triggers, rules and views do, and what row security hides.
void TableEmptier::deleteOnPostgres(Session& session, const TableName& table) const {
    std::map<TableName, std::string> before = changesBeside(session, table);
    deleteRows(session, table);
    for (const auto& [other, count] : changesBeside(session, table)) {
        if (count != before[other] && !findIn(underWay_, other))
            throw wouldChange(table, other, "a trigger, a rule or a foreign key");
    }
    if (session.rowRules(table) == RowRules::None)
        return;
    bool hasRows = false;
    // A user who may not read the table cannot tell.
    session.attempt(SqlError::Kind::BadStatement, [&] {
        hasRows = !session.execute({fmt::format("SELECT 1 FROM {} LIMIT 1", session.quoted(table))}).empty();
    });
    if (hasRows)
        throw RunError(
            "a trigger, a rule or a policy keeps old rows in table {}, so it cannot be replaced. Use "
            "\"upsert\".",
            inQuotes(table.name));
}

}
