#include "connections/excel/module/merged_cells.h"

#include <algorithm>

namespace rowflow {

MergedCells::MergedCells(std::span<const CellRange> merges) {
    for (const CellRange& merge : merges)
        byColumn_[merge.first.column][merge.first.row] = {merge.last.row};
}

void MergedCells::learn(const SheetCells& cells) {
    for (size_t row = 0; !empty() && row < cells.rows.size(); ++row) {
        for (const SheetCell& cell : cells.cellsOf(row)) {
            const auto column = byColumn_.find(cell.column);
            if (column == byColumn_.end())
                continue;
            if (const auto merge = column->second.find(cells.rows[row].number); merge != column->second.end())
                merge->second.value.emplace(cell).text = memory_->keepText(cell.text);
        }
    }
}

void MergedCells::fill(SheetCells& cells) const {
    if (empty())
        return;
    std::vector<SheetCell> filled;
    std::vector<SheetCells::Row> rows;
    for (size_t row = 0; row < cells.rows.size(); ++row) {
        const uint32_t number = cells.rows[row].number;
        std::span<const SheetCell> own = cells.cellsOf(row);
        for (const auto& [column, merges] : byColumn_) {
            auto merge = merges.lower_bound(number);
            if (merge == merges.begin() || (--merge)->second.lastRow < number)
                continue;
            for (; !own.empty() && own.front().column < column; own = own.subspan(1))
                filled.push_back(own.front());
            const std::optional<SheetCell>& value = merge->second.value;
            if (value && (own.empty() || own.front().column > column))
                filled.push_back(*value);
        }
        filled.insert(filled.end(), own.begin(), own.end());
        rows.push_back({number, static_cast<uint32_t>(filled.size())});
    }
    cells.cells = std::move(filled);
    cells.rows = std::move(rows);
    cells.memory->hold(memory_);
}

}
