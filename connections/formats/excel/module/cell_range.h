#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rowflow {

inline constexpr uint32_t mostSheetColumns = 16'384;
inline constexpr uint32_t mostSheetRows = 1'048'576;

/// Columns count from 1, as rows do. 0 is left out.
struct CellPlace {
    uint32_t column = 0;
    uint32_t row = 0;
};

/// Reads B3, B or 3, in any letter case.
inline std::optional<CellPlace> parseCellPlace(std::string_view text) {
    CellPlace place;
    size_t at = 0;
    for (; at < text.size() && at < 3 && (text[at] | 32) >= 'a' && (text[at] | 32) <= 'z'; ++at)
        place.column = place.column * 26 + (text[at] & 31);
    const size_t letters = at;
    for (; at < text.size() && at < letters + 9 && text[at] >= '0' && text[at] <= '9'; ++at)
        place.row = place.row * 10 + (text[at] - '0');
    if (at == 0 || at < text.size() || place.column > mostSheetColumns || (at > letters && place.row == 0))
        return std::nullopt;
    return place;
}

std::string columnLetters(uint32_t column);

struct CellRange {
    /// Everything.
    CellRange() = default;
    /// From the setting `range`. Throws SettingError.
    explicit CellRange(std::string_view text);

    /// From a reference such as B3:F9 or B3, as the workbook's own parts have them.
    static std::optional<CellRange> ofReference(std::string_view text);

    bool holds(CellPlace cell) const {
        return cell.column >= first.column && cell.column <= last.column && cell.row >= first.row &&
               cell.row <= last.row;
    }

    CellPlace first{1, 1};
    CellPlace last{mostSheetColumns, UINT32_MAX};
    /// Whether the setting says at which row, and at which column, the table starts.
    bool fixesTop = false;
    bool fixesLeft = false;
};

}
