#include "connections/postgres/postgres_dialect.h"

#include "connections/sql/merge.h"
#include "runtime/text/ascii.h"
#include "runtime/values/time_text.h"
#include <charconv>

namespace rowflow {
namespace {

/// Whether the text is a time before the year 1 or after 9999 that PostgreSQL accepts.
bool isDistantTime(Type type, std::string_view text) {
    const bool beforeOne = text.ends_with(" BC");
    text.remove_suffix(beforeOne ? 3 : 0);
    int year = 0;
    const char* rest = std::from_chars(text.begin(), text.end(), year).ptr;
    const int last = type == Type::Date ? 5'874'897 : 294'276;
    if (rest - text.begin() < 4 || (beforeOne ? year < 1 || year > 4713 : year < 10'000 || year > last))
        return false;
    // The calendar repeats every 400 years.
    const std::string near =
        fmt::format("{}{}", 2400 + (beforeOne ? 1 - year : year) % 400, std::string_view(rest, text.end()));
    const std::optional<ParsedTime> time = parseTime(near, {});
    if (!time)
        return false;
    char own[maxSpelledSize];
    char* end =
        type == Type::Date ? writeValue(own, dateOf(time->micros)) : writeValue(own, Timestamp{time->micros});
    return near == std::string(own, end) + (type == Type::Instant ? "+00" : "");
}

bool postgresHolds(Type type, std::string_view text) {
    if (type == Type::Decimal)
        return text == "NaN" || text == "Infinity" || text == "-Infinity" || isPlainNumber(text);
    return isTime(type) && (text == "infinity" || text == "-infinity" || isDistantTime(type, text));
}

std::string createPostgresStage(const std::string& stage, const Destination& destination,
                                const Dialect& dialect) {
    std::string names;
    for (const SqlColumn& column : destination.columns)
        names += ", " + dialect.quoted(column.name);
    return fmt::format("CREATE TEMP TABLE {} AS SELECT 0::bigint AS {}{} FROM {} WITH NO DATA", stage,
                       stageRowColumn, names, destination.table);
}

std::string postgresStrays(const SqlColumn& column, const std::string& name) {
    if (column.type == Type::Decimal)
        return name + " = 'NaN'";
    if (!isTime(column.type))
        return {};
    return fmt::format("({0} < '0001-01-01{1}' OR {0} >= '10000-01-01{1}')", name,
                       column.type == Type::Instant ? " 00:00+00" : "");
}

}

Dialect postgresDialect() {
    return {.longestName = 63,
            .mostParameters = 16'000,
            .declarations = {"text", "boolean", "bigint", "numeric", "double precision", "date", "timestamp",
                             "timestamptz", "json", "bytea", "interval", "time"},
            .keyTextDeclaration = "text",
            .keyBytesDeclaration = "bytea",
            .keyConstraint = "",
            .utcSuffix = "+00",
            .undoesCreate = true,
            .hasSavepoints = true,
            .hasRowValues = true,
            .keepsInnerOrder = true,
            .holdsOddValue = postgresHolds,
            .syntax = {.nestsComments = true,
                       .hasEscapeStrings = true,
                       .hasDollarQuotes = true,
                       .hasBracketNames = false,
                       .escapesMarks = true},
            .conditions = {.strays = postgresStrays,
                           .exactTextSql = "{}::text COLLATE \"C\"",
                           .textCast = "text",
                           .earliestInstant = "0001-01-01 00:00+00"},
            .catalogue = postgresCatalogue(),
            .writing = postgresWriting(),
            .staging = StagingRules{.createSql = createPostgresStage,
                                    .dropSql = "DROP TABLE ",
                                    .differsSql = "{} IS DISTINCT FROM {}",
                                    .analyseSql = "ANALYZE {} ({})",
                                    .indexRowsSql = "CREATE INDEX ON {} ({})"}};
}

std::string postgresSetUp(Access access, bool scansInOrder) {
    return std::string(
               "SELECT set_config('DateStyle', 'ISO', true), "
               "set_config('IntervalStyle', 'postgres', true), set_config('bytea_output', 'hex', true), "
               "set_config('extra_float_digits', '3', true)") +
           (access == Access::Read ? ", set_config('transaction_read_only', 'on', true)" : "") +
           (scansInOrder ? ", set_config('synchronize_seqscans', 'off', true), "
                           "set_config('max_parallel_workers_per_gather', '0', true), "
                           "set_config('enable_indexscan', 'off', true), "
                           "set_config('enable_indexonlyscan', 'off', true), "
                           "set_config('enable_bitmapscan', 'off', true)"
                         : "");
}

}
