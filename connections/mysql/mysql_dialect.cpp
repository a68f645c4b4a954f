#include "connections/mysql/mysql_dialect.h"

#include "connections/sql/merge.h"
#include "connections/sql/session.h"
#include "runtime/text/ascii.h"

namespace rowflow {
namespace {

bool mysqlHolds(Type type, std::string_view text) {
    if (type == Type::Decimal || type == Type::Bool)
        return isPlainNumber(text) && (type == Type::Decimal || text.size() <= 4);
    // Dates with a zero for the year, the month or the day.
    constexpr std::string_view shape = "0000-00-00 00:00:00.000000";
    const auto fits = [](char c, char wanted) { return wanted == '0' ? isDigit(c) : c == wanted; };
    return isTime(type) && text.size() >= 10 && std::ranges::equal(text, shape.substr(0, text.size()), fits);
}

std::string mysqlStrays(const SqlColumn& column, const std::string& name) {
    if (column.type == Type::Bool)
        return fmt::format("({0} < 0 OR {0} > 1)", name);
    if (!isTime(column.type))
        return {};
    if (column.type == Type::Instant)
        return name + " < '1970-01-02'";
    return fmt::format("(YEAR({0}) = 0 OR MONTH({0}) = 0 OR DAYOFMONTH({0}) NOT BETWEEN 1 AND "
                       "DAYOFMONTH(LAST_DAY({0})))",
                       name);
}

/// The client library does not count the warnings that come after the first row.
std::vector<std::string> mysqlQueryWarnings(Session& session) {
    constexpr int cutGroupConcat = 1260;
    constexpr int packetOverflowed = 1301;
    constexpr int wrongValueForType = 1411;
    constexpr int incompleteResult = 1931;
    std::vector<std::string> reasons;
    for (const std::vector<std::string>& warning : session.execute({"SHOW WARNINGS"})) {
        const int code = std::stoi(warning[1]);
        if (code == cutGroupConcat || code == packetOverflowed || code == incompleteResult)
            throw SqlError(SqlError::Kind::Other, "the server",
                           warning[2] + ". Ask for less, or raise that limit of the server");
        if (isMysqlAlteration(code) || code == wrongValueForType)
            reasons.push_back(warning[2]);
    }
    return reasons;
}

HeldZone holdZone(Session& session) {
    const std::vector<std::string> zone =
        session.execute({"SELECT @@time_zone, TIMESTAMPDIFF(MINUTE, UTC_TIMESTAMP(), NOW())"}).at(0);
    // MariaDB takes no offset past 13 hours.
    const int64_t minutes = std::min(std::stoi(zone[1]), 13 * 60);
    session.execute({fmt::format("SET time_zone = '{}{:02}:{:02}'", minutes < 0 ? '-' : '+',
                                 std::abs(minutes) / 60, std::abs(minutes) % 60)});
    return {{"SET time_zone = ?", {{Type::Text, zone[0]}}}, minutes * 60'000'000};
}

Statement zoneRestorer(Session& session) {
    return {"SET time_zone = ?", {{Type::Text, session.execute({"SELECT @@time_zone"}).at(0).at(0)}}};
}

/// The outer join lets every column be NULL. An index that is added later would commit the transaction.
std::string createMysqlStage(const std::string& stage, const Destination& destination,
                             const Dialect& dialect) {
    constexpr size_t mostIndexedCharacters = 700;
    std::string names;
    for (const SqlColumn& column : destination.columns)
        names += ", t." + dialect.quoted(column.name);
    std::vector<std::string> keys;
    for (const size_t key : destination.keys) {
        const SqlColumn& column = destination.columns[key];
        const size_t most = std::min<size_t>(mostIndexedCharacters / destination.keys.size(), 255);
        const bool isLong = column.isLargeObject || column.mostBytes > most * 4;
        keys.push_back(dialect.quoted(column.name) +
                       (isLong ? fmt::format("({})", std::min(most, column.mostBytes / 4)) : ""));
    }
    return fmt::format("CREATE TEMPORARY TABLE {0} ({1} BIGINT NOT NULL PRIMARY KEY, KEY ({2})) "
                       "ENGINE=InnoDB SELECT 0 AS {1}{3} "
                       "FROM (SELECT 1) one LEFT JOIN {4} t ON FALSE LIMIT 0",
                       stage, stageRowColumn, fmt::join(keys, ", "), names, destination.table);
}

}

Dialect mysqlDialect(std::string_view serverVersion) {
    // The default collations would make one key of "a", "A" and "a ".
    const bool isMaria = serverVersion.find("MariaDB") != std::string_view::npos;
    return {
        .nameQuote = "`",
        .mostParameters = 16'000,
        .declarations = {"LONGTEXT", "BOOLEAN", "BIGINT", "DECIMAL(64,30)", "DOUBLE", "DATE", "DATETIME(6)",
                         "TIMESTAMP(6) NULL", "JSON", "LONGBLOB", "TIME(6)", "TIME(6)"},
        .keyTextDeclaration = "VARCHAR(255)",
        .keyBytesDeclaration = "VARBINARY(255)",
        .keyConstraint = "",
        .tableOptions =
            fmt::format(" ENGINE=InnoDB CHARSET=utf8mb4 COLLATE=utf8mb4_{}_bin", isMaria ? "nopad" : "0900"),
        .noIndexHint = " USE INDEX ()",
        .comparesTextAsFloat = true,
        .hasSavepoints = true,
        .hasRowValues = true,
        .holdsOddValue = mysqlHolds,
        .queryWarnings = mysqlQueryWarnings,
        .syntax = {.hasHashComments = true,
                   .dashesNeedSpace = true,
                   .hasBackslashEscapes = true,
                   .hasBacktickNames = true,
                   .hasBracketNames = false},
        .conditions = {.strays = mysqlStrays,
                       .exactTextSql = "CAST(CONVERT({} USING utf8mb4) AS BINARY)",
                       .exactTextType = Type::Bytes,
                       .textCast = "CHAR",
                       .earliestInstant = "1970-01-02",
                       .padsIntegers = true,
                       .shortensKeys = true},
        .catalogue = mysqlCatalogue(),
        .writing = mysqlWriting(),
        .staging = StagingRules{.createSql = createMysqlStage,
                                .dropSql = "DROP TEMPORARY TABLE ",
                                .differsSql = "NOT ({} <=> {})",
                                .joinsToChange = true},
        .zones = ZoneRules{"SET time_zone = DEFAULT", "SET time_zone = '+00:00'",
                           "SELECT TIMESTAMPDIFF(MINUTE, UTC_TIMESTAMP(), NOW())", holdZone, zoneRestorer}};
}

std::vector<std::string> mysqlSetUp(Access access) {
    // A scan that waits for a slow node downstream would be cut off after net_write_timeout.
    const std::string common = "SET net_write_timeout = 86400, sql_select_limit = "
                               "18446744073709551615 /*M!100318 , in_predicate_conversion_threshold = 0 */";
    if (access == Access::Read)
        return {common + ", time_zone = '+00:00', autocommit = 1, group_concat_max_len = "
                         "GREATEST(@@group_concat_max_len, @@max_allowed_packet)",
                "SET SESSION TRANSACTION READ ONLY"};
    // Only at this level does a DELETE keep new rows out of what it has passed.
    return {"SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
            common + ", sql_notes = 1, "
                     "sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'"};
}

bool isMysqlAlteration(int warning) {
    constexpr int outOfRange = 1264;
    constexpr int truncated = 1265;
    constexpr int truncatedWrongValue = 1292;
    return warning == outOfRange || warning == truncated || warning == truncatedWrongValue;
}

SqlError::Kind mysqlKindOf(int code, std::string_view state) {
    switch (code) {
    case 1927: // The connection was killed.
    case 2006: // The server has gone away.
    case 2013: // The connection was lost during a query.
    case 2026: // TLS broke off.
    case 4031: // MySQL closed an idle connection.
        return SqlError::Kind::Lost;
    case 1180: // The engine failed during a commit.
        return SqlError::Kind::Unanswered;
    case 1267: // A text cannot be compared in the column's character set.
    case 1364: // A column has no default.
    case 1366: // A value is not in the column's character set.
    case 1526: // No partition takes the row.
    case 3819: // MySQL's CHECK constraint.
    case 3988: // A parameter is not in the column's character set.
        return SqlError::Kind::BadData;
    default:
        return SqlError::kindOf(state);
    }
}

}
