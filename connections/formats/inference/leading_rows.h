#pragma once

#include "connections/formats/inference/cell_kind.h"
#include "runtime/text/ascii.h"

#include <span>
#include <string>
#include <vector>

namespace rowflow {

/// One of the first rows of a text file or a sheet. It is not blank.
struct LeadingRow {
    std::vector<std::string> cells;
    bool afterBlank = false;
    /// For a text file: where the row lies, with its line end.
    size_t begin = 0;
    size_t end = 0;
    /// For a text file: separators that a space follows, and those that some other text follows.
    size_t spacedCells = 0;
    size_t tightCells = 0;
    /// For each cell, or for none: whether it is a workbook's string, or has quotes that it does not need.
    std::vector<bool> isMarkedAsText;

    size_t filled() const;
    /// Up to the last cell that has text.
    size_t width() const;
    /// Empty past the row's end.
    std::string_view cell(size_t column) const {
        return column < cells.size() ? std::string_view(cells[column]) : std::string_view();
    }
};

using LeadingRows = std::span<const LeadingRow>;

struct TableShape {
    size_t rows = 0;
    size_t cells = 0;
    auto operator<=>(const TableShape&) const = default;
};

/// The number of cells that most rows have; the larger where two are as common.
TableShape commonestShape(std::span<const LeadingRow> rows, size_t leastCells = 1);

inline bool isFilled(std::string_view cell) {
    return !trimAscii(cell).empty();
}

/// Enough of the rows below the first to tell what each column holds, without what may be a footer.
LeadingRows rowsBelow(LeadingRows table);

/// The kind of most of the column's cells that are not empty.
CellKind kindOfColumn(LeadingRows rows, size_t column);

}
