#include "connections/sql/kept_values.h"

#include "connections/sql/sql_text.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

#include <charconv>
#include <set>

namespace rowflow {
namespace {

SqlError alteration(const SqlColumn& column, std::string_view value) {
    return {SqlError::Kind::BadData, "the server",
            fmt::format("its column {} would round or cut {}", inQuotes(column.name), inQuotes(value))};
}

/// Calls `ask` with as many of the texts at a time as one statement should have.
template <class Ask>
void inPieces(const std::vector<std::string_view>& texts, Ask ask) {
    constexpr size_t mostTexts = 400;
    constexpr size_t mostBytes = 1 << 20;
    for (auto text = texts.begin(); text != texts.end();) {
        std::vector<SqlParameter> piece;
        for (size_t bytes = 0; text != texts.end() && piece.size() < mostTexts &&
                               (piece.empty() || bytes + text->size() < mostBytes);
             bytes += text++->size())
            piece.push_back({Type::Text, std::string(*text)});
        ask(piece);
    }
}

std::vector<std::string_view> numbersInJson(std::string_view json) {
    std::vector<std::string_view> numbers;
    for (size_t at = 0; at < json.size(); ++at) {
        if (json[at] == '"') {
            for (++at; at < json.size() && json[at] != '"'; ++at)
                at += json[at] == '\\' ? 1 : 0;
        } else if (isDigit(json[at])) {
            numbers.push_back(json.substr(at, json.find_first_not_of("0123456789.eE+-", at) - at));
            at += numbers.back().size() - 1;
        }
    }
    return numbers;
}

/// A double is sure to keep no more than 15 digits.
bool mayBeRounded(std::string_view number) {
    constexpr size_t sureDigits = 15;
    return number.size() > sureDigits || number.find_first_of("eE") != std::string_view::npos;
}

/// The significant digits and the place of the first, which are the same for every spelling of a number.
std::pair<std::string, int64_t> valueOf(std::string_view number) {
    int64_t exponent = 0;
    if (const size_t mark = number.find_first_of("eE"); mark != std::string_view::npos) {
        std::from_chars(number.begin() + mark + (number[mark + 1] == '+' ? 2 : 1), number.end(), exponent);
        number = number.substr(0, mark);
    }
    const auto wholeDigits = static_cast<int64_t>(std::min(number.find('.'), number.size()));
    std::string digits(number);
    std::erase(digits, '.');
    const size_t first = digits.find_first_not_of('0');
    if (first == std::string::npos)
        return {};
    return {digits.substr(first, digits.find_last_not_of('0') + 1 - first),
            exponent + wholeDigits - static_cast<int64_t>(first)};
}

/// MySQL does not always read a number as the nearest double, so it is asked.
void refuseRoundedJson(Session& session, const SqlColumn& column, std::vector<std::string_view> documents) {
    std::erase_if(documents, [](std::string_view json) {
        return std::ranges::none_of(numbersInJson(json), mayBeRounded);
    });
    inPieces(documents, [&](const std::vector<SqlParameter>& piece) {
        const std::vector<std::string> stored =
            session
                .execute(
                    {"SELECT " + repeatedList("CAST(CAST(CONCAT(?) AS JSON) AS CHAR)", piece.size()), piece})
                .at(0);
        for (size_t index = 0; index < piece.size(); ++index) {
            std::set<std::pair<std::string, int64_t>> kept;
            for (const std::string_view number : numbersInJson(stored[index]))
                kept.insert(valueOf(number));
            const std::string given = piece[index].text.value_or("");
            for (const std::string_view number : numbersInJson(given)) {
                if (!kept.contains(valueOf(number)))
                    throw alteration(column, number);
            }
        }
    });
}

/// Whether the table has each row just as it is, which is why a trigger may spare itself the update.
bool hasAllRows(Session& session, const Destination& destination, const Batch& cells,
                std::span<const uint32_t> rows) {
    std::vector<std::string> marks;
    std::vector<std::string> tests;
    for (const SqlColumn& column : destination.columns) {
        const bool isKey = std::ranges::count(destination.keys, marks.size()) > 0;
        marks.push_back("?::" + column.declaration);
        tests.push_back(fmt::format(
            fmt::runtime(isKey ? "t.{} = v.column{}" : "t.{}::text IS NOT DISTINCT FROM v.column{}::text"),
            session.dialect().quoted(column.name), marks.size()));
    }
    const size_t mostRows = std::max<size_t>(1, session.dialect().mostParameters / marks.size());
    while (!rows.empty()) {
        const std::span<const uint32_t> piece = rows.first(std::min(rows.size(), mostRows));
        Statement missing{
            fmt::format("SELECT 1 FROM (VALUES {}) v WHERE NOT EXISTS (SELECT FROM {} t WHERE {})",
                        repeatedList(fmt::format("({})", fmt::join(marks, ", ")), piece.size()),
                        destination.table, fmt::join(tests, " AND "))};
        for (const uint32_t row : piece) {
            for (size_t column = 0; column < marks.size(); ++column)
                missing.parameters.push_back(parameterAt(destination, cells, column, row));
        }
        if (!session.execute(missing).empty())
            return false;
        rows = rows.subspan(piece.size());
    }
    return true;
}

/// How many rows the transaction has written to the tables that a trigger may pass the table's rows on to:
/// those that inherit from it, or any for a view.
uint64_t rowsPassedOn(Session& session, const Destination& destination) {
    const Statement count{"WITH RECURSIVE family(id) AS (SELECT ?::regclass::oid UNION SELECT inhrelid FROM "
                          "pg_catalog.pg_inherits "
                          "JOIN family ON inhparent = id) SELECT COALESCE(sum(n_tup_ins + n_tup_upd), 0) "
                          "FROM pg_catalog.pg_stat_xact_user_tables WHERE relid IN (TABLE family) OR EXISTS "
                          "(SELECT FROM pg_catalog.pg_class WHERE oid IN (TABLE family) AND relkind = 'v')",
                          {{Type::Text, destination.table}}};
    return std::stoull(session.execute(count).at(0).at(0));
}

}

void refuseAlteredValues(Session& session, const Destination& destination, const Batch& cells,
                         std::span<const uint32_t> rows) {
    for (size_t index = 0; index < destination.columns.size(); ++index) {
        const SqlColumn& column = destination.columns[index];
        if (column.keepsSql.empty() && !column.roundsJsonNumbers)
            continue;
        std::vector<std::string_view> texts;
        for (const uint32_t row : rows) {
            if (!cells.columns[index]->isNull(row))
                texts.push_back(cells.columns[index]->texts()[row]);
        }
        if (column.roundsJsonNumbers) {
            refuseRoundedJson(session, column, std::move(texts));
            continue;
        }
        inPieces(texts, [&](const std::vector<SqlParameter>& piece) {
            const Session::TextRows altered =
                session.execute({fmt::format("SELECT v FROM (VALUES {}) given(v) WHERE NOT ({}) LIMIT 1",
                                             repeatedList("(?::text)", piece.size()), column.keepsSql),
                                 piece});
            if (!altered.empty())
                throw alteration(column, altered[0][0]);
        });
    }
}

void storeAll(Session& session, const Destination& destination, const Batch& cells,
              std::span<const uint32_t> rows, const std::function<void()>& store) {
    if (destination.rules == RowRules::None || !session.changedRows())
        return store();
    const bool mayPassOn = destination.rules == RowRules::MayPassOn;
    const uint64_t passedOnBefore = mayPassOn ? rowsPassedOn(session, destination) : 0;
    const uint64_t before = session.changedRows().value_or(0);
    store();
    const uint64_t stored = session.changedRows().value_or(0) - before;
    if (stored >= rows.size() ||
        (mayPassOn && stored == 0 && rowsPassedOn(session, destination) - passedOnBefore >= rows.size()) ||
        (!destination.keys.empty() && hasAllRows(session, destination, cells, rows)))
        return;
    throw SqlError(SqlError::Kind::BadData, "the server", "a trigger or a rule leaves it out");
}

}
