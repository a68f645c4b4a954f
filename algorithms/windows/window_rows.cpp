#include "algorithms/windows/window_rows.h"

#include "runtime/diagnostics/check.h"

#include <algorithm>

namespace rowflow {

WindowRows::WindowRows(const Spool& spool, size_t firstBlock, size_t endBlock)
    : spool_(&spool), firstBlock_(firstBlock) {
    for (size_t block = firstBlock; block < endBlock; size_ += spool.rowsIn(block++))
        entries_.push_back({size_});
}

void WindowRows::append(Batch cells) {
    const size_t rows = cells.rows;
    entries_.push_back({size_, std::make_shared<const Chunk>(Chunk{std::move(cells), size_})});
    size_ += rows;
}

void WindowRows::forgetBefore(uint64_t row) {
    while (entries_.size() > 1 && entries_[1].first <= row)
        entries_.pop_front();
}

WindowRows::ChunkPtr WindowRows::chunkAt(uint64_t row) {
    ROWFLOW_CHECK(row < size_ && row >= entries_.front().first);
    const auto entry = std::ranges::upper_bound(entries_, row, {}, &Entry::first) - 1;
    ChunkPtr chunk = entry->held ? entry->held : entry->read.lock();
    if (!chunk) {
        chunk = std::make_shared<const Chunk>(
            Chunk{spool_->read(firstBlock_ + (entry - entries_.begin())), entry->first});
        entry->read = chunk;
    }
    return chunk;
}

void WindowCursor::load(uint64_t row) {
    chunk_ = rows_.chunkAt(row);
    columns_ = withColumns(chunk_->cells, cells_).columns;
    first_ = chunk_->first;
    count_ = chunk_->cells.rows;
}

}
