#include "nodes/read/reused_ids.h"

#include <algorithm>

namespace rowflow {
namespace {

uint32_t cellOf(const Bookmark& bookmark, size_t row, size_t column) {
    return bookmark.cells[row * bookmark.columns.size() + column];
}

/// The share of the bookmark's other rows that have the same cell.
double shareLike(const Bookmark& bookmark, size_t original, size_t column) {
    // The rows are in the order of their hashes, so the first are a fair sample.
    const size_t sampled = std::min<size_t>(bookmark.given.size(), 1000);
    double alike = 0;
    for (size_t row = 0; row < sampled; ++row)
        alike +=
            row != original && cellOf(bookmark, row, column) == cellOf(bookmark, original, column) ? 1 : 0;
    return alike / static_cast<double>(std::max<size_t>(sampled - 1, 1));
}

}

std::optional<size_t> firstStranger(const std::vector<ChangedRow>& rows, const Bookmark& before,
                                    size_t idColumn) {
    // One UPDATE, or a NOW() in the query, gives them all one value.
    const auto isSetInAll = [&](size_t column) {
        return rows.size() > 1 && std::ranges::all_of(rows, [&](const ChangedRow& row) {
                   return row.cells[column] == rows.front().cells[column];
               });
    };
    constexpr double unlikely = 0.1;
    std::vector<size_t> strangers;
    for (size_t index = 0; index < rows.size(); ++index) {
        const auto& [original, cells] = rows[index];
        double chance = 1;
        bool hasOwnChange = false;
        for (size_t column = 0; column < cells.size(); ++column) {
            if (cells[column] != cellOf(before, original, column))
                hasOwnChange = hasOwnChange || !isSetInAll(column);
            else if (column != idColumn)
                chance *= shareLike(before, original, column);
        }
        if (hasOwnChange && chance >= unlikely)
            strangers.push_back(index);
    }
    return strangers.size() * 2 > rows.size() ? std::optional(strangers.front()) : std::nullopt;
}

}
