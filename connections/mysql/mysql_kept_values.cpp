#include "connections/mysql/mysql_dialect.h"

#include "connections/sql/kept_values.h"
#include "connections/sql/sql_text.h"
#include "runtime/text/ascii.h"
#include "runtime/values/json_scan.h"
#include <charconv>
#include <set>

namespace rowflow {
namespace {

std::vector<std::string_view> numbersInJson(std::string_view json) {
    std::vector<std::string_view> numbers;
    for (size_t at = 0; at < json.size(); ++at) {
        if (json[at] == '"') {
            at = endOfJsonValue(json, at) - 1;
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

}

void storeExactlyOnMysql(Session& session, const Destination& destination, const Batch& cells,
                         std::span<const uint32_t> rows, const std::function<void()>& store) {
    for (size_t index = 0; index < destination.columns.size(); ++index) {
        if (const SqlColumn& column = destination.columns[index]; column.roundsJsonNumbers)
            refuseRoundedJson(session, column, textsIn(*cells.columns[index], rows));
    }
    store();
}

}
