#include "connections/sql/dialect.h"

#include "runtime/text/ascii.h"
#include "runtime/values/time_text.h"

#include <fmt/format.h>

#include <charconv>

namespace rowflow {
namespace {

/// Also one with more digits than a decimal has.
bool isPlainNumber(std::string_view text) {
    constexpr size_t longest = 16000;
    text.remove_prefix(text.starts_with('-') ? 1 : 0);
    return !text.empty() && text.size() <= longest && isDigit(text[0]) &&
           text.find_first_not_of("0123456789.") == std::string_view::npos &&
           std::ranges::count(text, '.') <= 1;
}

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

bool mysqlHolds(Type type, std::string_view text) {
    if (type == Type::Decimal || type == Type::Bool)
        return isPlainNumber(text) && (type == Type::Decimal || text.size() <= 4);
    // Dates with a zero for the year, the month or the day.
    constexpr std::string_view shape = "0000-00-00 00:00:00.000000";
    const auto fits = [](char c, char wanted) { return wanted == '0' ? isDigit(c) : c == wanted; };
    return isTime(type) && text.size() >= 10 && std::ranges::equal(text, shape.substr(0, text.size()), fits);
}

}

std::string Dialect::quoted(std::string_view name) const {
    std::string text = nameQuote;
    for (const char c : name)
        text.append(nameQuote.starts_with(c) ? 2 : 1, c);
    return text + nameQuote;
}

Dialect postgresDialect() {
    return {.family = Dialect::Family::Postgres,
            .mostParameters = 16'000,
            .declarations = {"text", "boolean", "bigint", "numeric", "double precision", "date", "timestamp",
                             "timestamptz", "json", "bytea", "interval", "time"},
            .keyTextDeclaration = "text",
            .keyBytesDeclaration = "bytea",
            .undoesCreate = true,
            .holdsOddValue = postgresHolds};
}

Dialect mysqlDialect(std::string_view serverVersion) {
    // The default collations would make one key of "a", "A" and "a ".
    const bool isMaria = serverVersion.find("MariaDB") != std::string_view::npos;
    return {.family = Dialect::Family::Mysql,
            .nameQuote = "`",
            .mostParameters = 16'000,
            .declarations = {"LONGTEXT", "BOOLEAN", "BIGINT", "DECIMAL(64,30)", "DOUBLE", "DATE",
                             "DATETIME(6)", "TIMESTAMP(6) NULL", "JSON", "LONGBLOB", "TIME(6)", "TIME(6)"},
            .keyTextDeclaration = "VARCHAR(255)",
            .keyBytesDeclaration = "VARBINARY(255)",
            .tableOptions = fmt::format(" ENGINE=InnoDB CHARSET=utf8mb4 COLLATE=utf8mb4_{}_bin",
                                        isMaria ? "nopad" : "0900"),
            .holdsOddValue = mysqlHolds};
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

std::vector<std::string> mysqlSetUp(Access access) {
    // A scan that waits for a slow node downstream would be cut off after net_write_timeout.
    const std::string common = "SET net_write_timeout = 86400, sql_select_limit = "
                               "18446744073709551615 /*M!100318 , in_predicate_conversion_threshold = 0 */";
    if (access == Access::Read)
        return {common + ", time_zone = '+00:00', autocommit = 1", "SET SESSION TRANSACTION READ ONLY"};
    // Only at this level does a DELETE keep new rows out of what it has passed.
    return {"SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
            common + ", sql_notes = 1, "
                     "sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'"};
}

}
