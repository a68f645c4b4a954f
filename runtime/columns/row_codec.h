#pragma once

#include "runtime/columns/batch.h"

#include <functional>

namespace rowflow {

/// Rows as bytes, each cell after the last, for whatever keeps rows: lookup tables, spools and cache
/// stores. The reader must know the columns' types. Stored caches depend on this layout.
///
/// A text is one byte of length below 253 and its bytes; or 254 (NULL) or 255, four bytes of length and
/// its bytes. A NULL without text is the single byte 253. Other values are a NULL flag and their bytes.
namespace packed {

inline constexpr uint8_t plainNull = 253;
inline constexpr uint8_t nullWithText = 254;
inline constexpr uint8_t longText = 255;

/// Adds the packed size of each cell to `sizes[row]`.
void addSizes(const Column& column, size_t* sizes);

/// Packs each cell at `cursors[row]`, and moves that cursor on.
void write(const Column& column, char** cursors);

/// Unpacks a cell from each cursor, and moves it on. A null cursor gives NULL. Text is not copied: the
/// bytes must be followed by `textPadding`, and the caller makes the column hold them.
std::shared_ptr<Column> read(const ColumnType& type, std::span<const char*> cursors);

/// Most cells are short, and two overlapping words copy them quicker than a call would.
inline char* copyText(char* out, std::string_view text) {
    const size_t size = text.size();
    const auto copyEnds = [&](size_t width) {
        std::memcpy(out, text.data(), width);
        std::memcpy(out + size - width, text.data() + size - width, width);
    };
    if (size > 32) {
        std::memcpy(out, text.data(), size);
    } else if (size >= 16) {
        copyEnds(16);
    } else if (size >= 8) {
        copyEnds(8);
    } else if (size >= 4) {
        copyEnds(4);
    } else if (size > 0) {
        out[size / 2] = text[size / 2];
        copyEnds(1);
    }
    return out + size;
}

/// The text at `cursor`, which moves past it.
inline std::string_view readText(const char*& cursor) {
    uint32_t size = static_cast<uint8_t>(*cursor++);
    if (size == plainNull)
        return {};
    if (size > plainNull) [[unlikely]] {
        std::memcpy(&size, cursor, sizeof size);
        cursor += sizeof size;
    }
    cursor += size;
    return {cursor - size, size};
}

}

/// Each row of some columns packed into one block of memory, in order.
struct PackedRows {
    std::shared_ptr<char[]> bytes;
    /// One more than there are rows. Each row begins with `headerSize` bytes that are left unset.
    std::vector<size_t> offsets;

    std::string_view row(size_t index) const {
        return {bytes.get() + offsets[index], offsets[index + 1] - offsets[index]};
    }
};

/// `allocate` must leave `textPadding` readable bytes after the size that it is asked for.
PackedRows packRows(std::span<const ColumnPtr> columns, size_t rows, size_t headerSize = 0,
                    const std::function<std::shared_ptr<char[]>(size_t)>& allocate = allocateText);

/// A column for each of `types` from the rows at `cursors`. They hold `memory`.
std::vector<ColumnPtr> unpackRows(std::span<const ColumnType> types, std::span<const char*> cursors,
                                  const std::shared_ptr<const void>& memory);

}
