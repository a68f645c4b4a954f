#pragma once

#include "runtime/run/spool.h"

#include <deque>

namespace rowflow {

/// The cells of a window's rows in its order, numbered from 0, to be read at several places at once. One
/// thread at a time may use it.
class WindowRows {
public:
    struct Chunk {
        Batch cells;
        uint64_t first;
    };
    using ChunkPtr = std::shared_ptr<const Chunk>;

    WindowRows() = default;
    /// The rows of some blocks of a spool.
    WindowRows(const Spool& spool, size_t firstBlock, size_t endBlock);

    /// Not for a spool's rows.
    void append(Batch cells);
    void forgetBefore(uint64_t row);

    uint64_t size() const { return size_; }
    ChunkPtr chunkAt(uint64_t row);

private:
    struct Entry {
        uint64_t first;
        ChunkPtr held;
        /// What was read from the spool, for as long as a cursor is in it.
        std::weak_ptr<const Chunk> read;
    };

    const Spool* spool_ = nullptr;
    size_t firstBlock_ = 0;
    std::deque<Entry> entries_;
    uint64_t size_ = 0;
};

/// Reads some cells of those rows. It is quick while it stays in one chunk, which it keeps.
class WindowCursor {
public:
    WindowCursor(WindowRows& rows, std::vector<size_t> cells) : rows_(rows), cells_(std::move(cells)) {}

    /// Gives the row's place in `columns`.
    size_t seek(uint64_t row) {
        if (row - first_ >= count_) [[unlikely]]
            load(row);
        return row - first_;
    }

    const std::vector<ColumnPtr>& columns() const { return columns_; }
    uint64_t first() const { return first_; }
    uint64_t end() const { return first_ + count_; }

    template <class T>
    const T& valueAt(uint64_t row) {
        const size_t index = seek(row);
        return columns_.front()->values<T>()[index];
    }
    bool isNullAt(uint64_t row) {
        const size_t index = seek(row);
        return columns_.front()->isNull(index);
    }

private:
    void load(uint64_t row);

    WindowRows& rows_;
    std::vector<size_t> cells_;
    WindowRows::ChunkPtr chunk_;
    std::vector<ColumnPtr> columns_;
    uint64_t first_ = 0;
    uint64_t count_ = 0;
};

}
