#include "connections/formats/excel/module/merged_cells.h"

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

std::map<uint32_t, uint32_t> MergedCells::findAmounts(CellPlace start) const {
    const auto followsMerges = [&](uint32_t column, uint32_t row) {
        for (uint32_t left = start.column; left < column; ++left) {
            const auto merges = byColumn_.find(left);
            if (merges == byColumn_.end())
                return false;
            const auto next = merges->second.upper_bound(row);
            if (next == merges->second.begin() || std::prev(next)->second.lastRow < row)
                return false;
        }
        return true;
    };
    std::map<uint32_t, uint32_t> firstRows;
    for (const auto& [column, merges] : byColumn_) {
        for (const auto& [row, merge] : merges) {
            const std::optional<SheetCell>& value = merge.value;
            if (row >= start.row && value && value->kind == SheetCell::Kind::Number &&
                (value->unit != 0 || value->text.find('.') != std::string_view::npos ||
                 !followsMerges(column, row))) {
                firstRows.emplace(column, row);
                break;
            }
        }
    }
    return firstRows;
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
