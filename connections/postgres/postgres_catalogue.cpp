#include "connections/postgres/postgres_dialect.h"

#include "connections/sql/session.h"

namespace rowflow {
namespace {

std::optional<uint64_t> plannedRows(Session& session, const Statement& query, const TableName*) {
    // Unlike reltuples, the planner also has a figure for a view, a query and a table never analysed.
    const std::string plan = session.execute({"EXPLAIN " + query.sql, query.parameters}).at(0).at(0);
    constexpr std::string_view label = " rows=";
    const size_t at = plan.rfind(label);
    return at == std::string::npos ? std::nullopt : leadingNumber(plan.substr(at + label.size()));
}

std::optional<StoredOrder> physicalOrder(Session& session, const TableName& table) {
    const Session::TextRows kinds = session.execute(about(
        table, fmt::format("SELECT (relhassubclass OR relkind = 'p')::int, row_security_active(c.oid)::int "
                           "FROM {} WHERE nspname = ? AND relname = ? AND relkind IN ('r', 'm', 'p')",
                           postgresTable)));
    if (kinds.empty())
        return std::nullopt;
    const bool hasParts = kinds[0][0] == "1";
    if (kinds[0][1] != "1")
        return StoredOrder{hasParts ? "" : "ctid"};
    // A user who is granted only the columns may not read ctid.
    const Statement mayRead{"SELECT has_table_privilege(?, 'SELECT')::int",
                            {{Type::Text, session.quoted(table)}}};
    if (session.execute(mayRead).at(0).at(0) != "1")
        return std::nullopt;
    return StoredOrder{hasParts ? "tableoid, ctid" : "ctid", true};
}

RowRules rowRulesOf(Session& session, const TableName& table) {
    const Session::TextRows kinds = session.execute(about(
        table, fmt::format("SELECT (relkind = 'v' OR (relkind = 'r' AND relhassubclass))::int FROM {} "
                           "WHERE nspname = ? AND relname = ? AND (relhasrules OR relrowsecurity OR EXISTS ("
                           "SELECT FROM pg_catalog.pg_trigger WHERE NOT tgisinternal AND (tgrelid = c.oid OR "
                           "tgrelid IN (SELECT relid FROM pg_partition_tree(c.oid)))))",
                           postgresTable)));
    return kinds.empty() ? RowRules::None : kinds[0][0] == "1" ? RowRules::MayPassOn : RowRules::MayDrop;
}

bool isPlainTable(Session& session, const TableName& table) {
    return !session
                .execute(about(
                    table, fmt::format("SELECT 1 FROM {} WHERE nspname = ? AND relname = ? AND relkind IN "
                                       "('r', 'p') AND NOT relrowsecurity AND NOT relhasrules",
                                       postgresTable)))
                .empty();
}

std::string blockingChain(Session&) {
    return "WITH RECURSIVE chain(pid) AS (SELECT ?::int UNION SELECT unnest(pg_blocking_pids(pid)) FROM "
           "chain) "
           "SELECT pid FROM chain";
}

}

CatalogueRules postgresCatalogue() {
    return {.loginSql = "SELECT current_user, current_database(), current_schema()",
            .tablesSql = fmt::format("SELECT nspname, relname, pg_table_is_visible(c.oid)::int FROM {} "
                                     "WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^pg_' "
                                     "AND nspname <> 'information_schema'",
                                     postgresTable),
            .indexesSql = fmt::format(
                "SELECT indexrelid::text, (indisunique AND indimmediate)::int, attname FROM {} "
                "JOIN pg_catalog.pg_index i ON indrelid = c.oid "
                "CROSS JOIN generate_series(0, indnkeyatts - 1) AS part "
                "LEFT JOIN pg_catalog.pg_attribute ON attrelid = c.oid AND attnum = indkey[part] "
                "WHERE nspname = ? AND relname = ? AND indisvalid AND indpred IS NULL ORDER BY 1, part",
                postgresTable),
            .foreignKeysSql = fmt::format(
                "WITH t AS (SELECT c.oid FROM {0} WHERE nspname = ? AND relname = ?) "
                "SELECT conname, nspname, relname, own.attname, other.attname, CASE confdeltype "
                "WHEN 'c' THEN 'CASCADE' WHEN 'n' THEN 'SET NULL' WHEN 'd' THEN 'SET DEFAULT' END "
                "FROM {0} JOIN pg_catalog.pg_constraint k ON conrelid = c.oid "
                "CROSS JOIN generate_subscripts(conkey, 1) AS part "
                "JOIN pg_catalog.pg_attribute own ON own.attrelid = conrelid AND own.attnum = conkey[part] "
                "JOIN pg_catalog.pg_attribute other ON other.attrelid = confrelid "
                "AND other.attnum = confkey[part] WHERE (confrelid IN (TABLE t) "
                "OR conparentid = 0 AND confrelid IN (SELECT relid FROM t, pg_partition_tree(t.oid))) "
                "AND NOT (relispartition AND conparentid <> 0) "
                "UNION ALL SELECT '', nspname, relname, '', '', '' FROM {0} "
                "JOIN pg_catalog.pg_inherits ON inhrelid = c.oid "
                // TimescaleDB's partitions inherit.
                "WHERE inhparent IN (TABLE t) AND NOT relispartition AND nspname !~ '^_timescaledb' ORDER "
                "BY 2, 3, 1",
                postgresTable),
            .idSql = "SELECT extract(epoch FROM pg_postmaster_start_time())::text, current_database(), "
                     "pg_backend_pid()",
            .blockersSql = blockingChain,
            .estimateRows = plannedRows,
            .storedOrder = physicalOrder,
            .rowRules = rowRulesOf,
            .checkWritable = isPlainTable,
            .addLimits = addPostgresLimits};
}

}
