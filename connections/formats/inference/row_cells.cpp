#include "connections/formats/inference/row_cells.h"

#include "connections/formats/inference/table_header.h"

namespace rowflow {

std::pair<RowLabel, size_t> labelIn(RowCells cells) {
    constexpr size_t mostTried = 3;
    std::pair<RowLabel, size_t> weak{RowLabel::None, 0};
    for (size_t column = 0, tried = 0; column < cells.size() && tried < mostTried; ++column) {
        const RowLabel label = labelOf(cells[column]);
        if (label != RowLabel::None && !isWeak(label))
            return {label, column};
        if (isWeak(label))
            weak = {label, column};
        tried += cells[column].empty() ? 0 : 1;
    }
    return weak;
}

std::string shownRow(RowCells cells) {
    constexpr size_t mostShown = 8;
    std::vector<std::string> filled;
    for (const std::string_view cell : cells) {
        if (!cell.empty() && filled.size() < mostShown)
            filled.emplace_back(cell.substr(0, 200));
    }
    return rowInQuotes(filled);
}

}
