#pragma once

#include "connections/sql/sql_column.h"
#include "runtime/columns/batch.h"

#include <charconv>

namespace rowflow {

/// Rows as a server spelled them, cell after cell.
struct RawRows {
    struct Cell {
        static constexpr uint32_t null = std::numeric_limits<uint32_t>::max();
        uint32_t start = 0;
        uint32_t size = null;
    };

    std::string bytes;
    std::vector<Cell> cells;
    size_t rows = 0;

    void addNull() { cells.emplace_back(); }
    void add(std::string_view text) {
        cells.push_back({static_cast<uint32_t>(bytes.size()), static_cast<uint32_t>(text.size())});
        bytes += text;
    }

    /// In the shortest spelling that reads back as the same `Number`.
    template <class Number>
    void addNumber(Number number) {
        char text[maxSpelledSize];
        if constexpr (std::is_integral_v<Number>)
            add({text, std::to_chars(text, std::end(text), number).ptr});
        else
            add({text, std::to_chars(text, std::end(text), number, std::chars_format::scientific).ptr});
    }

    /// Long cells make a batch shorter, so that its memory stays bounded.
    bool hasRoom(size_t mostRows) const { return rows < mostRows && bytes.size() < (4 << 20); }
    size_t width() const { return rows == 0 ? 0 : cells.size() / rows; }
};

/// Which cell of a raw row goes into a column.
struct CellSource {
    size_t position;
    const SqlColumn* column;
};

/// The rows in the standard spellings. `owner` is for the RunError about text that is not UTF-8.
Batch decodeRows(RawRows raw, std::span<const CellSource> sources, std::string_view owner);

}
