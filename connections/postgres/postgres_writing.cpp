#include "connections/postgres/postgres_dialect.h"

#include "connections/sql/table_emptier.h"
#include "connections/sql/table_names.h"
#include "runtime/text/utf8.h"
#include <map>

namespace rowflow {
namespace {

/// By whole steps, since servers that share a table may each have their own remainder.
constexpr std::string_view catchUpSql =
    "SELECT setval(seqrelid, (last + div(reached - last, step) * step)::int8) FROM ("
    "SELECT seqrelid, step, reached, COALESCE(pg_sequence_last_value(seqrelid), nextval(seqrelid)) AS last "
    "FROM pg_catalog.pg_sequence, LATERAL (SELECT seqincrement AS step, CASE WHEN seqincrement > 0 THEN "
    "{2}::numeric ELSE {1}::numeric END AS reached) written WHERE seqrelid = {0} AND NOT seqcycle "
    "AND reached BETWEEN seqmin AND seqmax AND (reached - seqstart) * step >= 0 OFFSET 0) s "
    "WHERE div(reached - last, step) > 0";

std::string onConflict(const Destination& destination, const Dialect& dialect) {
    std::vector<std::string> keys;
    std::vector<std::string> values;
    std::vector<std::string> updates;
    for (size_t column = 0; column < destination.columns.size(); ++column) {
        const std::string name = dialect.quoted(destination.columns[column].name);
        if (std::ranges::count(destination.keys, column) > 0)
            keys.push_back(name);
        else
            updates.push_back(fmt::format("{0} = excluded.{0}", values.emplace_back(name)));
    }
    if (updates.empty())
        return fmt::format(" ON CONFLICT ({}) DO NOTHING", fmt::join(keys, ", "));
    // Only a trigger could tell that a row was left alone. *<> compares the stored bytes, for any type.
    const std::string ifDifferent =
        !destination.isPlain || destination.rules != RowRules::None
            ? ""
            : fmt::format(" WHERE ROW({}.{})::record *<> ROW(excluded.{})::record", destination.table,
                          fmt::join(values, ", " + destination.table + '.'),
                          fmt::join(values, ", excluded."));
    return fmt::format(" ON CONFLICT ({}) DO UPDATE SET {}{}", fmt::join(keys, ", "),
                       fmt::join(updates, ", "), ifDifferent);
}

void lockAgainstWriters(Session& session, const TableName& table) {
    const std::vector<std::string> row =
        session
            .execute(
                about(table, fmt::format("SELECT relkind, c.oid FROM {} WHERE nspname = ? AND relname = ?",
                                         postgresTable)))
            .at(0);
    // This mode lets others read. A foreign table cannot be locked, so runs agree on a lock of their own.
    session.execute({row[0] == "f" ? fmt::format("SELECT pg_advisory_xact_lock(1259, {}::oid::int)", row[1])
                                   : fmt::format("LOCK TABLE {} IN EXCLUSIVE MODE", session.quoted(table))});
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

/// The server's own counts also show what triggers, rules and views do, and what row security hides.
void deleteOnPostgres(Session& session, const Replacement& replacement) {
    const TableName& table = replacement.table;
    std::map<TableName, std::string> before = changesBeside(session, table);
    deleteRows(session, table);
    for (const auto& [other, count] : changesBeside(session, table)) {
        if (count != before[other] && !findTable(replacement.underWay, other))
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

WriteRules postgresWriting() {
    return {.insertOption = " OVERRIDING SYSTEM VALUE",
            .upsertClause = onConflict,
            .changesRowOnce = true,
            .storeExactly = storeExactlyOnPostgres,
            .catchUpSql = std::string(catchUpSql),
            .prepareSql = "SET CONSTRAINTS ALL IMMEDIATE",
            .rowLock = " FOR UPDATE",
            .firstRowClause = " LIMIT 1",
            .lockForReplace = lockAgainstWriters,
            .deleteOldRows = deleteOnPostgres};
}

}
