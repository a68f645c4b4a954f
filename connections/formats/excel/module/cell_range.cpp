#include "connections/formats/excel/module/cell_range.h"

#include "runtime/flow/settings.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

namespace rowflow {

std::string columnLetters(uint32_t column) {
    std::string letters;
    for (; column > 0; column = (column - 1) / 26)
        letters.insert(letters.begin(), static_cast<char>('A' + (column - 1) % 26));
    return letters;
}

std::optional<CellRange> CellRange::ofReference(std::string_view text) {
    std::string plain(text);
    std::erase(plain, '$');
    CellRange range;
    range.first = parseCellPlace(plain.substr(0, plain.find(':'))).value_or(CellPlace());
    range.last = parseCellPlace(plain.substr(plain.find(':') + 1)).value_or(CellPlace());
    range.fixesTop = range.fixesLeft = true;
    if (range.first.column == 0 || range.first.row == 0 || range.last.column < range.first.column ||
        range.last.row < range.first.row)
        return std::nullopt;
    return range;
}

CellRange::CellRange(std::string_view text) {
    std::string plain(text);
    std::erase_if(plain, [](char c) { return c == '$' || isAsciiSpace(c); });
    if (plain.empty())
        return;
    const size_t colon = std::min(plain.find(':'), plain.size());
    const std::optional<CellPlace> from = parseCellPlace(plain.substr(0, colon));
    const std::optional<CellPlace> to =
        colon + 1 < plain.size() ? parseCellPlace(plain.substr(colon + 1)) : CellPlace();
    if (from && to) {
        fixesTop = from->row > 0;
        fixesLeft = from->column > 0;
        first = {std::max(from->column, 1U), std::max(from->row, 1U)};
        last = {to->column > 0 ? to->column : last.column, to->row > 0 ? to->row : last.row};
    }
    if (!from || !to || first.column > last.column || first.row > last.row)
        throw SettingError("range",
                           fmt::format("{} is not a range. Write its top left and bottom right cells, as in "
                                       "B3:F100, B3:F or B:F, and name the sheet in \"sheet\".",
                                       inQuotes(text)));
}

}
