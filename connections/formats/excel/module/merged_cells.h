#pragma once

#include "connections/formats/excel/module/sheet_cells.h"

namespace rowflow {

/// Gives the value of a merged cell to each of its rows, in its first column.
class MergedCells {
public:
    explicit MergedCells(std::span<const CellRange> merges = {});

    bool empty() const { return byColumn_.empty(); }
    /// Keeps the values of the merged cells that start in these rows.
    void learn(const SheetCells& cells);
    /// A row that has nothing of its own stays blank. Any thread may call it.
    void fill(SheetCells& cells) const;
    /// By column, the first row of a merged number that is no key: it has a fraction, or a cell to its left
    /// is not merged. `start` is where the data begins.
    std::map<uint32_t, uint32_t> findAmounts(CellPlace start) const;

private:
    struct Merge {
        uint32_t lastRow;
        std::optional<SheetCell> value;
    };

    /// And by their first rows.
    std::map<uint32_t, std::map<uint32_t, Merge>> byColumn_;
    std::shared_ptr<Column> memory_ = makeColumn({Type::Text}, 0);
};

}
