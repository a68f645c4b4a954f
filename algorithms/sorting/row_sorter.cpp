#include "algorithms/sorting/row_sorter.h"

#include "runtime/scheduler/in_order.h"

#include <algorithm>
#include <utility>

namespace rowflow {

RowSorter::Block RowSorter::blockOf(std::shared_ptr<char[]> memory, size_t rows, size_t bytes) {
    const std::shared_ptr<char[]> entries = entryArena_.allocate(rows * sizeof(SortEntry));
    return {std::move(memory), {reinterpret_cast<SortEntry*>(entries.get()), rows}, entries, bytes};
}

RowSorter::Block RowSorter::pack(const ColumnPtr& keys, std::vector<ColumnPtr> cells) {
    const size_t rows = keys->size();
    cells.insert(cells.begin(), keys);
    const PackedRows packed =
        packRows(cells, rows, KeyedRow::headerSize, [&](size_t size) { return arena_.allocate(size); });
    Block block = blockOf(packed.bytes, rows, packed.offsets.back());
    for (size_t index = 0; index < rows; ++index) {
        char* bytes = packed.bytes.get() + packed.offsets[index];
        const auto size = static_cast<uint32_t>(packed.row(index).size());
        std::memcpy(bytes, &size, sizeof size);
        block.entries[index] = {KeyedRow(bytes).keyWord(0), KeyedRow(bytes)};
    }
    return block;
}

void RowSorter::append(Block block) {
    rows_ += block.entries.size();
    // Sorting takes two more copies of the entries.
    const bool fits = share_.add(block.bytes + 3 * block.entries.size() * sizeof(SortEntry));
    blocks_.push_back(std::move(block));
    if (!fits)
        spill();
}

void RowSorter::cut() {
    size_t rows = 0;
    size_t bytes = 0;
    std::vector<size_t> firstRows;
    memory_ = std::make_shared<std::vector<std::shared_ptr<char[]>>>();
    for (Block& block : blocks_) {
        firstRows.push_back(std::exchange(rows, rows + block.entries.size()));
        bytes += block.bytes;
        memory_->push_back(std::move(block.memory));
    }
    auto* const entries =
        reinterpret_cast<SortEntry*>(memory_->emplace_back(allocateLarge(rows * sizeof(SortEntry))).get());
    parallelFor(run_.tuning.threads, blocks_.size(), [&](size_t block) {
        std::ranges::copy(blocks_[block].entries, entries + firstRows[block]);
        blocks_[block] = {};
    });
    blocks_.clear();
    entryArena_.forget();
    const size_t rowsInPiece = runs_.pieceSize() * rows / std::max<size_t>(bytes, 1);
    stretches_ =
        cutIntoStretches({entries, rows}, std::clamp<size_t>(rowsInPiece, 1, Tuning::defaultBatchRows), run_);
}

void RowSorter::spill() {
    cut();
    runs_.startRun();
    size_t next = 0;
    runInOrder(run_.tuning.threads, [&]() -> Work {
        run_.throwIfStopping();
        if (next == stretches_.size())
            return {};
        return [this, stretch = stretches_[next++]](const auto&) -> Completion {
            sortStretch(stretch);
            std::string piece;
            piece.reserve(runs_.pieceSize());
            for (const SortEntry& entry : stretch.entries)
                piece += entry.row.bytes();
            return [this, piece = std::move(piece)] { runs_.append(piece); };
        };
    });
    forgetStretches();
}

std::string RowSorter::keepFirst(size_t count) {
    cut();
    Block first = blockOf(nullptr, count, 0);
    for (size_t stretch = 0, taken = 0; taken < count; ++stretch) {
        sortStretch(stretches_[stretch]);
        const std::span<SortEntry> entries = stretches_[stretch].entries;
        std::copy_n(entries.data(), std::min(entries.size(), count - taken), &first.entries[taken]);
        taken += entries.size();
    }
    for (const SortEntry& entry : first.entries)
        first.bytes += entry.row.bytes().size();
    first.memory = allocateText(first.bytes);
    char* out = first.memory.get();
    for (SortEntry& entry : first.entries) {
        const KeyedRow copy(out);
        out = std::ranges::copy(entry.row.bytes(), out).out;
        entry = {copy.keyWord(0), copy};
    }
    std::string lastKey(first.entries.back().row.key());
    forgetStretches();
    rows_ = 0;
    append(std::move(first));
    return lastKey;
}

void RowSorter::forgetStretches() {
    stretches_.clear();
    memory_.reset();
    arena_.forget();
    share_.resize(0);
}

void RowSorter::sort() {
    if (!hasSpilled())
        return cut();
    spill();
    runs_.startMerge();
}

RowSorter::Task RowSorter::next(uint64_t& firstRow) {
    firstRow = rowsGiven_;
    if (rowsGiven_ == rows_)
        return {};
    if (hasSpilled()) {
        KeyedRows merged = runs_.take();
        rowsGiven_ += merged.rows.size();
        return [merged = std::move(merged)] { return merged; };
    }
    const Stretch stretch = stretches_[nextStretch_++];
    rowsGiven_ += stretch.entries.size();
    return [stretch, memory = memory_] {
        sortStretch(stretch);
        KeyedRows sorted{std::vector<KeyedRow>(stretch.entries.size()), memory};
        std::ranges::transform(stretch.entries, sorted.rows.begin(), &SortEntry::row);
        return sorted;
    };
}

}
