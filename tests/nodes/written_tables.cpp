#include "tests/nodes/written_tables.h"

#include <fmt/format.h>

#include <algorithm>

namespace rowflow::test {
namespace {

enum class Content : uint8_t { Words, Ids, Counts, Amounts, Dates };

std::string randomWords(std::mt19937& random) {
    if (random() % 4 != 0)
        return oneOf(random,
                     {"Lima", "Oslo", "Rome", "New York", "Köln", "Kyoto", "Cape Town", "red", "blue"});
    return oneOf(random, {"Total", "Total Oil", "All Saints", "Max", "Null Island", "Sum 41", "Doe, Jane",
                          "a;b", "x|y", "say \"hi\"", "3\" pipe", "two\nlines", "O'Hara", "Note: call", "kg",
                          "#1 fan", "C:\\tmp"});
}

std::string amountOf(int64_t cents, bool decimalComma) {
    return fmt::format("{}{}{}{:02}", cents < 0 ? "-" : "", std::abs(cents) / 100, decimalComma ? ',' : '.',
                       std::abs(cents) % 100);
}

}

std::string Dialect::line(const TextRow& cells) const {
    std::string text;
    for (const std::string& cell : cells) {
        const bool isText = cell.find_first_not_of("0123456789.,-") != std::string::npos;
        const bool isQuoted = quoting == OnAll || (quoting == OnText && isText) ||
                              cell.find_first_of({separator, '"', '\n'}) != std::string::npos;
        text += &cell == cells.data() ? "" : std::string(1, separator);
        text += isQuoted ? "\"" : "";
        for (const char c : cell) {
            text += c != '"' ? "" : usesBackslashes ? "\\" : "\"";
            text += c;
        }
        text += isQuoted ? "\"" : "";
    }
    return text + lineEnd;
}

MadeTable MadeTable::random(std::mt19937& random, bool decimalCommas) {
    TextRow names{"id", "Name", "Branch", "net", "Gross pay", "booked", "Menge", "ref_no", "Weight (kg)"};
    std::ranges::shuffle(names, random);
    names.resize(2 + random() % 5);
    MadeTable table{names, std::vector<TextRow>(2 + random() % (random() % 4 == 0 ? 60 : 8))};
    for (size_t column = 0; column < names.size(); ++column) {
        const Content content =
            column == 0 ? oneOf(random, {Content::Words, Content::Words, Content::Ids, Content::Dates})
                        : oneOf(random, {Content::Words, Content::Counts, Content::Amounts, Content::Amounts,
                                         Content::Dates});
        const bool hasGaps = column > 0 && random() % 5 == 0;
        const bool hasNegatives = random() % 4 == 0;
        int64_t sum = 0;
        for (size_t row = 0; row < table.rows.size(); ++row) {
            std::string& cell = table.rows[row].emplace_back();
            const auto number =
                static_cast<int64_t>(1 + random() % (content == Content::Counts ? 900 : 90'000)) *
                (hasNegatives && random() % 3 == 0 ? -1 : 1);
            if (hasGaps && row > 1 && random() % 3 == 0)
                continue;
            sum += number;
            cell = content == Content::Words     ? randomWords(random)
                   : content == Content::Ids     ? std::to_string(row + 1)
                   : content == Content::Counts  ? std::to_string(number)
                   : content == Content::Amounts ? amountOf(number, decimalCommas)
                   : decimalCommas               ? fmt::format("{}.03.2026", 13 + random() % 15)
                                                 : fmt::format("2026-03-{}", 10 + random() % 18);
        }
        table.sums.push_back(content == Content::Counts    ? std::to_string(sum)
                             : content == Content::Amounts ? amountOf(sum, decimalCommas)
                                                           : "");
        table.isTyped = table.isTyped || content == Content::Amounts || content == Content::Dates;
    }
    return table;
}

std::string MadeTable::asPlainCsv(bool hasHeader) const {
    TextRow header = names;
    for (size_t column = 0; !hasHeader && column < header.size(); ++column)
        header[column] = fmt::format("column{}", column + 1);
    std::string text = Dialect().line(header);
    for (const TextRow& row : rows)
        text += Dialect().line(row);
    return text;
}

}
