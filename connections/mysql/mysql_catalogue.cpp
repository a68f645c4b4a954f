#include "connections/mysql/mysql_dialect.h"

#include "connections/sql/session.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

std::optional<uint64_t> countedRows(Session& session, const Statement&, const TableName* table) {
    if (!table)
        return std::nullopt;
    const Session::TextRows rows = session.execute(
        about(*table,
              "SELECT table_rows FROM information_schema.tables WHERE table_schema = ? AND table_name = ?"));
    return rows.empty() ? std::nullopt : leadingNumber(rows[0][0]);
}

std::optional<StoredOrder> primaryKeyOrder(Session& session, const TableName& table) {
    const Session::TextRows kinds = session.execute(about(
        table,
        "SELECT engine = 'InnoDB' AND create_options NOT LIKE '%partitioned%' FROM "
        "information_schema.tables WHERE table_schema = ? AND table_name = ? AND table_type = 'BASE TABLE'"));
    if (kinds.empty())
        return std::nullopt;
    // InnoDB keeps the rows in the order of their primary key.
    std::vector<std::string> parts;
    for (const std::vector<std::string>& part : session.execute(
             about(table,
                   "SELECT column_name, collation, sub_part FROM information_schema.statistics WHERE "
                   "table_schema = ? AND table_name = ? AND index_name = 'PRIMARY' ORDER BY seq_in_index"))) {
        if (kinds[0][0] != "1" || !part[2].empty())
            return StoredOrder();
        parts.push_back(session.dialect().quoted(part[0]) + (part[1] == "D" ? " DESC" : ""));
    }
    return StoredOrder{fmt::to_string(fmt::join(parts, ", "))};
}

bool checkEngine(Session& session, const TableName& table) {
    const Session::TextRows engines = session.execute(about(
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
                    inQuotes(table.name), engines[0][0], session.quoted(table));
}

std::string lockWaits(Session& session) {
    const bool isMaria = session.execute({"SELECT VERSION() LIKE '%MariaDB%'"}).at(0).at(0) == "1";
    return isMaria ? "SELECT b.trx_mysql_thread_id FROM information_schema.innodb_lock_waits "
                     "JOIN information_schema.innodb_trx w ON w.trx_id = requesting_trx_id "
                     "JOIN information_schema.innodb_trx b ON b.trx_id = blocking_trx_id "
                     "WHERE w.trx_mysql_thread_id = ?"
                   : "SELECT b.trx_mysql_thread_id FROM performance_schema.data_lock_waits "
                     "JOIN information_schema.innodb_trx w ON w.trx_id = requesting_engine_transaction_id "
                     "JOIN information_schema.innodb_trx b ON b.trx_id = blocking_engine_transaction_id "
                     "WHERE w.trx_mysql_thread_id = ?";
}

/// Of a type such as enum('a','it''s').
std::vector<std::string> labelsIn(std::string_view type) {
    constexpr std::string_view escapes = "0nr";
    std::vector<std::string> labels;
    for (size_t at = type.find('\''); at < type.size(); at = type.find('\'', at + 1)) {
        std::string& label = labels.emplace_back();
        for (++at; at + 1 < type.size() && (type[at] != '\'' || type[at + 1] == '\''); ++at) {
            const bool isEscaped = type[at] == '\\' || type[at] == '\'';
            const size_t escape = isEscaped ? escapes.find(type[++at]) : std::string_view::npos;
            label += escape == std::string_view::npos ? type[at] : "\0\n\r"[escape];
        }
    }
    std::ranges::sort(labels);
    return labels;
}

void addColumnLimits(SqlColumn& column, const std::vector<std::string>& row) {
    using Shape = SqlColumn::Shape;
    enum : uint8_t { Name = 1, Declared, Bytes, SecondDigits };
    const std::string& name = row[Name];
    column.mostBytes = name == "enum" || name == "set" ? 0 : leadingNumber(row[Bytes]).value_or(0);
    column.isLargeObject = name.ends_with("text") || name.ends_with("blob");
    if (name == "enum" || name == "set") {
        column.shape = name == "enum" ? Shape::Label : Shape::LabelSet;
        column.labels = labelsIn(row[Declared]);
    } else if (name == "time") {
        column.shape = Shape::Duration;
        column.scale = std::stoi(row[SecondDigits]);
    } else if (name == "year") {
        // It would store 26 as 2026.
        column.shape = Shape::Year;
        column.type = Type::Int;
        column.least = 0;
        column.most = 2155;
    } else if (name == "uuid" || name.starts_with("inet")) {
        column.isString = false;
    } else if (name == "binary") {
        // It pads with zeros, which stay part of the value.
        column.length = std::stoull(row[Bytes]);
    } else if (name == "json") {
        column.type = Type::Json;
        column.length.reset();
        column.roundsJsonNumbers = true;
    }
}

void addMysqlLimits(Session& session, const TableName& table, std::vector<SqlColumn>& columns) {
    for (const std::vector<std::string>& row :
         session.execute(about(table, "SELECT column_name, data_type, column_type, character_octet_length, "
                                      "datetime_precision FROM information_schema.columns "
                                      "WHERE table_schema = ? AND table_name = ?"))) {
        if (const auto column = std::ranges::find(columns, row[0], &SqlColumn::name); column != columns.end())
            addColumnLimits(*column, row);
    }
}

}

CatalogueRules mysqlCatalogue() {
    return {
        .loginSql = "SELECT SUBSTRING_INDEX(CURRENT_USER(), '@', 1), '', DATABASE()",
        .tablesSql = "SELECT table_schema, table_name, BINARY table_schema = DATABASE() FROM "
                     "information_schema.tables "
                     "WHERE table_schema NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys')",
        // A unique index on the start of a column also refuses rows whose keys differ.
        .indexesSql =
            "SELECT index_name, non_unique = 0, IF(sub_part IS NULL OR non_unique, column_name, '') "
            "FROM information_schema.statistics WHERE table_schema = ? AND table_name = ? "
            "AND index_type IN ('BTREE', 'HASH') ORDER BY 1, seq_in_index",
        // MariaDB shows a key's columns to more users than its rule.
        .foreignKeysSql =
            "SELECT k.constraint_name, k.table_schema, k.table_name, column_name, referenced_column_name, "
            "(SELECT delete_rule FROM information_schema.referential_constraints r WHERE r.table_name = "
            "k.table_name AND r.constraint_schema = k.table_schema AND r.constraint_name = "
            "k.constraint_name "
            "LIMIT 1) FROM information_schema.key_column_usage k WHERE referenced_table_schema = ? "
            "AND k.referenced_table_name = ? ORDER BY 2, 3, 1",
        .stampedColumnsSql = "SELECT column_name FROM information_schema.columns WHERE table_schema = ? "
                             "AND table_name = ? AND data_type = 'timestamp' AND is_nullable = 'NO'",
        .numberedColumnSql = "SELECT column_name FROM information_schema.columns WHERE table_schema = ? AND "
                             "table_name = ? AND extra LIKE '%auto_increment%'",
        .idSql = "SELECT CONCAT_WS(' ', @@hostname, @@port, @@datadir), '', CONNECTION_ID()",
        .blockersSql = lockWaits,
        .estimateRows = countedRows,
        .storedOrder = primaryKeyOrder,
        .checkWritable = checkEngine,
        .addLimits = addMysqlLimits};
}

}
