// What a Session reads from the catalogues of PostgreSQL and MySQL, over whichever client library.

#include "connections/sql/session.h"
#include "runtime/text/utf8.h"

#include <charconv>
#include <utility>

namespace rowflow {
namespace {

using Family = Dialect::Family;

constexpr std::string_view postgresTable =
    "pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace";

Statement about(const TableName& table, std::string sql) {
    return {std::move(sql), {{Type::Text, table.schema}, {Type::Text, table.name}}};
}

std::optional<uint64_t> leadingNumber(std::string_view text) {
    uint64_t number = 0;
    const bool isRead = std::from_chars(text.begin(), text.end(), number).ec == std::errc();
    return isRead ? std::optional(number) : std::nullopt;
}

}

std::vector<SqlColumn> Session::describeTable(const TableName& table) {
    return describe({"SELECT * FROM " + quoted(table)});
}

Account Session::login() {
    const std::vector<std::string> row =
        execute({dialect_.family == Family::Postgres
                     ? "SELECT current_user, current_database(), current_schema()"
                     : "SELECT SUBSTRING_INDEX(CURRENT_USER(), '@', 1), '', DATABASE()"})
            .at(0);
    return {row[0], row[1], row[2]};
}

std::vector<TableName> Session::tables() {
    const std::string sql =
        dialect_.family == Family::Postgres
            ? fmt::format("SELECT nspname, relname, pg_table_is_visible(c.oid)::int FROM {} "
                          "WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^pg_' "
                          "AND nspname <> 'information_schema'",
                          postgresTable)
            : "SELECT table_schema, table_name, BINARY table_schema = DATABASE() FROM "
              "information_schema.tables "
              "WHERE table_schema NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys')";
    std::vector<TableName> tables;
    for (const std::vector<std::string>& row : execute({sql}))
        tables.push_back({row[0], row[1], row[2] == "1"});
    return tables;
}

std::vector<Index> Session::indexes(const TableName& table) {
    const std::string sql =
        dialect_.family == Family::Postgres
            ? fmt::format(
                  "SELECT indexrelid::text, (indisunique AND indimmediate)::int, attname FROM {} "
                  "JOIN pg_catalog.pg_index i ON indrelid = c.oid "
                  "CROSS JOIN generate_series(0, indnkeyatts - 1) AS part "
                  "LEFT JOIN pg_catalog.pg_attribute ON attrelid = c.oid AND attnum = indkey[part] "
                  "WHERE nspname = ? AND relname = ? AND indisvalid AND indpred IS NULL ORDER BY 1, part",
                  postgresTable)
            // A unique index on the start of a column also refuses rows whose keys differ.
            : "SELECT index_name, non_unique = 0, IF(sub_part IS NULL OR non_unique, column_name, '') "
              "FROM information_schema.statistics WHERE table_schema = ? AND table_name = ? "
              "AND index_type IN ('BTREE', 'HASH') ORDER BY 1, seq_in_index";
    return indexesFrom(execute(about(table, sql)));
}

std::vector<Index> Session::indexesFrom(const TextRows& parts) {
    std::vector<Index> indexes;
    std::string last;
    for (const std::vector<std::string>& row : parts) {
        if (std::exchange(last, row[0]) != row[0])
            indexes.push_back({{}, row[1] == "1"});
        indexes.back().columns.push_back(row[2]);
    }
    return indexes;
}

std::optional<uint64_t> Session::estimateRows(const Statement& query, const TableName* table) {
    if (dialect_.family == Family::Postgres) {
        // Unlike reltuples, the planner also has a figure for a view, a query and a table never analysed.
        const std::string plan = execute({"EXPLAIN " + query.sql, query.parameters}).at(0).at(0);
        constexpr std::string_view label = " rows=";
        const size_t at = plan.rfind(label);
        return at == std::string::npos ? std::nullopt : leadingNumber(plan.substr(at + label.size()));
    }
    if (!table || dialect_.family != Family::Mysql)
        return std::nullopt;
    const TextRows rows = execute(
        about(*table,
              "SELECT table_rows FROM information_schema.tables WHERE table_schema = ? AND table_name = ?"));
    return rows.empty() ? std::nullopt : leadingNumber(rows[0][0]);
}

std::optional<StoredOrder> Session::storedOrder(const TableName& table) {
    if (dialect_.family == Family::Postgres) {
        const TextRows kinds = execute(about(
            table,
            fmt::format("SELECT (relhassubclass OR relkind = 'p')::int, row_security_active(c.oid)::int "
                        "FROM {} WHERE nspname = ? AND relname = ? AND relkind IN ('r', 'm', 'p')",
                        postgresTable)));
        if (kinds.empty())
            return std::nullopt;
        const bool hasParts = kinds[0][0] == "1";
        if (kinds[0][1] != "1")
            return StoredOrder{hasParts ? "" : "ctid"};
        // A user who is granted only the columns may not read ctid.
        const Statement mayRead{"SELECT has_table_privilege(?, 'SELECT')::int",
                                {{Type::Text, quoted(table)}}};
        if (execute(mayRead).at(0).at(0) != "1")
            return std::nullopt;
        return StoredOrder{hasParts ? "tableoid, ctid" : "ctid", true};
    }
    if (dialect_.family != Family::Mysql)
        return std::nullopt;
    const TextRows kinds = execute(about(
        table,
        "SELECT engine = 'InnoDB' AND create_options NOT LIKE '%partitioned%' FROM "
        "information_schema.tables WHERE table_schema = ? AND table_name = ? AND table_type = 'BASE TABLE'"));
    if (kinds.empty())
        return std::nullopt;
    // InnoDB keeps the rows in the order of their primary key.
    std::vector<std::string> parts;
    for (const std::vector<std::string>& part : execute(
             about(table,
                   "SELECT column_name, collation, sub_part FROM information_schema.statistics WHERE "
                   "table_schema = ? AND table_name = ? AND index_name = 'PRIMARY' ORDER BY seq_in_index"))) {
        if (kinds[0][0] != "1" || !part[2].empty())
            return StoredOrder();
        parts.push_back(dialect_.quoted(part[0]) + (part[1] == "D" ? " DESC" : ""));
    }
    return StoredOrder{fmt::to_string(fmt::join(parts, ", "))};
}

RowRules Session::rowRules(const TableName& table) {
    if (dialect_.family != Family::Postgres)
        return RowRules::None;
    const TextRows kinds = execute(about(
        table, fmt::format("SELECT (relkind = 'v' OR (relkind = 'r' AND relhassubclass))::int FROM {} "
                           "WHERE nspname = ? AND relname = ? AND (relhasrules OR relrowsecurity OR EXISTS ("
                           "SELECT FROM pg_catalog.pg_trigger WHERE NOT tgisinternal AND (tgrelid = c.oid OR "
                           "tgrelid IN (SELECT relid FROM pg_partition_tree(c.oid)))))",
                           postgresTable)));
    return kinds.empty() ? RowRules::None : kinds[0][0] == "1" ? RowRules::MayPassOn : RowRules::MayDrop;
}

std::optional<SessionId> Session::id() {
    if (dialect_.family == Family::Other)
        return std::nullopt;
    const std::vector<std::string> row =
        execute({dialect_.family == Family::Postgres
                     ? "SELECT extract(epoch FROM pg_postmaster_start_time())::text, current_database(), "
                       "pg_backend_pid()"
                     : "SELECT CONCAT_WS(' ', @@hostname, @@port, @@datadir), '', CONNECTION_ID()"})
            .at(0);
    return SessionId{row[0], row[1], row[2]};
}

std::vector<std::string> Session::blockersOf(const SessionId& waiting) {
    const bool isMaria =
        dialect_.family == Family::Mysql && execute({"SELECT VERSION() LIKE '%MariaDB%'"}).at(0).at(0) == "1";
    const std::string sql =
        dialect_.family == Family::Postgres ? "WITH RECURSIVE chain(pid) AS (SELECT ?::int UNION SELECT "
                                              "unnest(pg_blocking_pids(pid)) FROM chain) "
                                              "SELECT pid FROM chain"
        : isMaria ? "SELECT b.trx_mysql_thread_id FROM information_schema.innodb_lock_waits "
                    "JOIN information_schema.innodb_trx w ON w.trx_id = requesting_trx_id "
                    "JOIN information_schema.innodb_trx b ON b.trx_id = blocking_trx_id "
                    "WHERE w.trx_mysql_thread_id = ?"
                  : "SELECT b.trx_mysql_thread_id FROM performance_schema.data_lock_waits "
                    "JOIN information_schema.innodb_trx w ON w.trx_id = requesting_engine_transaction_id "
                    "JOIN information_schema.innodb_trx b ON b.trx_id = blocking_engine_transaction_id "
                    "WHERE w.trx_mysql_thread_id = ?";
    std::vector<std::string> numbers;
    for (const std::vector<std::string>& row : execute({sql, {{Type::Int, waiting.number}}}))
        numbers.push_back(row[0]);
    return numbers;
}

std::vector<ForeignKey> Session::foreignKeysTo(const TableName& table) {
    if (dialect_.family == Family::Other)
        return {};
    // A row for each part of a key: its name, schema, table, column, the column referred to, and the rule.
    const std::string sql =
        dialect_.family == Family::Postgres
            ? fmt::format(
                  "WITH t AS (SELECT c.oid FROM {0} WHERE nspname = ? AND relname = ?) "
                  "SELECT conname, nspname, relname, own.attname, other.attname, CASE confdeltype "
                  "WHEN 'c' THEN 'CASCADE' WHEN 'n' THEN 'SET NULL' WHEN 'd' THEN 'SET DEFAULT' END "
                  "FROM {0} JOIN pg_catalog.pg_constraint k ON conrelid = c.oid "
                  "CROSS JOIN generate_subscripts(conkey, 1) AS part "
                  "JOIN pg_catalog.pg_attribute own ON own.attrelid = conrelid AND own.attnum = conkey[part] "
                  "JOIN pg_catalog.pg_attribute other ON other.attrelid = confrelid "
                  "AND other.attnum = confkey[part] WHERE confrelid IN (TABLE t) "
                  "AND NOT (relispartition AND conparentid <> 0) "
                  "UNION ALL SELECT '', nspname, relname, '', '', '' FROM {0} "
                  "JOIN pg_catalog.pg_inherits ON inhrelid = c.oid "
                  // TimescaleDB's partitions inherit.
                  "WHERE inhparent IN (TABLE t) AND NOT relispartition AND nspname !~ '^_timescaledb' ORDER "
                  "BY 2, 3, 1",
                  postgresTable)
            // MariaDB shows a key's columns to more users than its rule.
            : "SELECT k.constraint_name, k.table_schema, k.table_name, column_name, referenced_column_name, "
              "(SELECT delete_rule FROM information_schema.referential_constraints r WHERE r.table_name = "
              "k.table_name AND r.constraint_schema = k.table_schema AND r.constraint_name = "
              "k.constraint_name "
              "LIMIT 1) FROM information_schema.key_column_usage k WHERE referenced_table_schema = ? "
              "AND k.referenced_table_name = ? ORDER BY 2, 3, 1";
    std::vector<ForeignKey> keys;
    std::string last;
    for (const std::vector<std::string>& row : execute(about(table, sql))) {
        const TableName child{row[1], row[2]};
        if (std::exchange(last, row[0]) != row[0] || keys.empty() || keys.back().table != child)
            keys.push_back({child});
        ForeignKey& key = keys.back();
        if (row[0].empty()) {
            key.action = "inheritance";
            continue;
        }
        key.columns.push_back(row[3]);
        key.referenced.push_back(row[4]);
        if (row[5] == "CASCADE" || row[5].starts_with("SET"))
            key.action = "ON DELETE " + row[5];
    }
    return keys;
}

void Session::lockForReplace(const TableName& table) {
    if (dialect_.family == Family::Mysql) {
        // Two DELETEs of an empty table do not wait for each other.
        const std::string sql = "SELECT GET_LOCK(CONCAT('rowflow ', LEFT(SHA2(CONCAT(?, '.', ?), 256), 48)), "
                                "3600)";
        if (execute(about(table, sql)).at(0).at(0) != "1")
            throw BackendError(
                "another run has been replacing table {} for over an hour. Run this one again later.",
                inQuotes(table.name));
    } else if (dialect_.family == Family::Postgres) {
        const std::vector<std::string> row =
            execute(
                about(table, fmt::format("SELECT relkind, c.oid FROM {} WHERE nspname = ? AND relname = ?",
                                         postgresTable)))
                .at(0);
        // This mode lets others read. A foreign table cannot be locked, so runs agree on a lock of their own.
        execute({row[0] == "f" ? fmt::format("SELECT pg_advisory_xact_lock(1259, {}::oid::int)", row[1])
                               : fmt::format("LOCK TABLE {} IN EXCLUSIVE MODE", quoted(table))});
    }
}

bool Session::checkWritable(const TableName& table) {
    if (dialect_.family == Family::Postgres) {
        return !execute(about(table,
                              fmt::format("SELECT 1 FROM {} WHERE nspname = ? AND relname = ? AND relkind IN "
                                          "('r', 'p') AND NOT relrowsecurity AND NOT relhasrules",
                                          postgresTable)))
                    .empty();
    }
    if (dialect_.family != Family::Mysql)
        return false;
    const TextRows engines = execute(about(
        table,
        "SELECT t.engine, e.transactions FROM information_schema.tables t LEFT JOIN "
        "information_schema.engines e ON e.engine = t.engine WHERE table_schema = ? AND table_name = ?"));
    if (engines.empty() || engines[0][1] == "YES")
        return true;
    if (engines[0][0].empty())
        throw FlowError("{} is a view, whose tables might not undo a failed run. Name a table.",
                        inQuotes(table.name));
    throw FlowError("table {} uses the engine {}, which cannot undo a failed run. Convert it: ALTER TABLE {} "
                    "ENGINE=InnoDB",
                    inQuotes(table.name), engines[0][0], quoted(table));
}

}
