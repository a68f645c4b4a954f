#include "algorithms/hashing/row_table.h"

#include "algorithms/hashing/same_key.h"
#include "runtime/diagnostics/check.h"
#include "runtime/scheduler/in_order.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

namespace rowflow {

struct RowTable::Searcher {
    const RowTable& table;
    const uint64_t* hashes;
    const std::string_view* keys;
    const bool* nulls;
    StoredRow* found;
    bool marks;

    uint32_t hash(size_t key) const { return indexBitsOf(hashes[key]); }
    const HashIndex& index(size_t key) const { return table.partitionOf(hashes[key]); }
    bool matches(size_t key, char* row) const {
        return !nulls[key] && isSameKey(StoredRow(row).key(), keys[key]);
    }
    [[gnu::always_inline]] static void prefetch(size_t, const char* row) { prefetchEntry(row); }

    void visit(size_t key, HashSlot& slot) const {
        found[key] = StoredRow(slot.entry());
        if (marks && slot)
            slot.mark();
    }
};

/// Touches a row only where its key may have come before.
struct RowTable::Inserter {
    HashIndex partition;
    const uint32_t* hashes;
    char* const* rows;
    bool& hasRepeats;

    uint32_t hash(size_t key) const { return hashes[key]; }
    const HashIndex& index(size_t) const { return partition; }
    bool matches(size_t key, char* row) const {
        return isSameKey(StoredRow(row).key(), StoredRow(rows[key]).key());
    }

    [[gnu::always_inline]] void prefetch(size_t key, const char* row) const {
        if (row) {
            __builtin_prefetch(row, 1);
            __builtin_prefetch(rows[key], 1);
        }
    }

    void visit(size_t key, HashSlot& slot) const {
        if (const StoredRow last(slot.entry()); last) {
            StoredRow(rows[key]).setField(StoredRow::linkAt, last.next() ? last.next().bytes_ : last.bytes_);
            last.setField(StoredRow::linkAt, rows[key]);
            hasRepeats = true;
        }
        slot.set(rows[key], hashes[key]);
    }
};

RowTable::Chunk RowTable::pack(const Batch& batch, std::vector<ColumnPtr> cells, RowErrors& errors) {
    Keys keys = matcher_.targetKeys(batch, errors, spellings_);
    if (!errors.empty()) {
        const RowList kept = otherRows(errors.rows(), batch.rows);
        keys = keys.taken(kept);
        for (ColumnPtr& column : cells)
            column = take(*column, kept);
    }
    return pack(keys, std::move(cells));
}

RowTable::Chunk RowTable::packAll(const Batch& batch, std::vector<ColumnPtr> cells) {
    RowErrors errors = RowErrors::withoutMessages();
    return pack(matcher_.targetKeys(batch, errors, spellings_), std::move(cells));
}

RowTable::Chunk RowTable::pack(const Keys& keys, std::vector<ColumnPtr> cells) {
    const size_t rows = keys.hashes.size();
    cells.insert(cells.begin(), keys.bytes);
    const PackedRows packed =
        packRows(cells, rows, StoredRow::headerSize, [&](size_t size) { return arena_.allocate(size); });

    Chunk chunk{packed.bytes, packed.offsets.back(), rows};
    for (size_t index = 0; index < rows; ++index) {
        const StoredRow row(packed.bytes.get() + packed.offsets[index]);
        row.setField(StoredRow::sizeAt, static_cast<uint32_t>(packed.row(index).size()));
        row.setField(StoredRow::flagAt,
                     keys.bytes->isNull(index) ? StoredRow::Flag::NoKey : StoredRow::Flag::None);
        row.setField(StoredRow::linkAt, std::rotl(keys.hashes[index], 32) | StoredRow::hashMark);
    }
    listKeys(chunk);
    return chunk;
}

void RowTable::listKeys(Chunk& chunk) {
    ROWFLOW_CHECK(chunk.size <= UINT32_MAX);
    std::vector<StoredRow> rows = chunk.storedRows();
    std::erase_if(rows, [](StoredRow row) { return row.isUnmatched(); });
    for (const StoredRow row : rows)
        ++chunk.starts[row.hash() % mostPartitions + 1];
    std::partial_sum(chunk.starts.begin(), chunk.starts.end(), chunk.starts.begin());
    const std::shared_ptr<char[]> memory = keyArena_.allocate(rows.size() * sizeof(Key));
    auto* keys = reinterpret_cast<Key*>(memory.get());
    auto ends = chunk.starts;
    for (const StoredRow row : rows)
        keys[ends[row.hash() % mostPartitions]++] = {indexBitsOf(row.hash()),
                                                     static_cast<uint32_t>(row.bytes_ - chunk.bytes.get())};
    chunk.keys = {memory, keys};
}

RowTable::Chunk RowTable::copy(std::span<const StoredRow> rows) {
    Chunk chunk{.rows = rows.size()};
    for (const StoredRow row : rows) {
        chunk.size += row.size();
        if (!spellingsIn(row.key()).empty())
            spellings_.noteSpelledKey();
    }
    chunk.bytes = arena_.allocate(chunk.size);
    char* out = chunk.bytes.get();
    for (const StoredRow row : rows)
        out = std::ranges::copy(row.bytes(), out).out;
    listKeys(chunk);
    return chunk;
}

void RowTable::append(const Chunk& chunk) {
    chunks_.push_back(chunk);
    rows_ += chunk.rows;
}

std::vector<RowTable::Chunk> RowTable::takeChunks() {
    rows_ = 0;
    return std::exchange(chunks_, {});
}

std::vector<StoredRow> RowTable::Chunk::storedRows() const {
    std::vector<StoredRow> stored(rows);
    char* next = bytes.get();
    for (StoredRow& row : stored) {
        __builtin_prefetch(next + 2048);
        row = StoredRow(next);
        next += row.size();
    }
    return stored;
}

void RowTable::build(const RunContext& run, unsigned threads) {
    index(run, threads);
    for (size_t chunk = 0; hasSpelledKeys() && chunk < chunks_.size(); ++chunk)
        compareSpellings(rowsOf(chunk), *this);
    checkSpellings();
}

void RowTable::index(const RunContext& run, unsigned threads) {
    size_t total = 0;
    rowsWithoutKey_ = rows_;
    for (size_t index = 0; index < mostPartitions; ++index) {
        size_t keys = 0;
        for (const Chunk& chunk : chunks_)
            keys += chunk.starts[index + 1] - chunk.starts[index];
        total += partitions_[index].size = HashIndex::slotsFor(keys);
        rowsWithoutKey_ -= keys;
    }
    slots_ = allocateLarge(total * sizeof(HashSlot));
    auto* slots = reinterpret_cast<HashSlot*>(slots_.get());
    for (HashIndex& partition : partitions_) {
        partition.firstSlot = slots;
        slots += partition.size;
    }
    parallelFor(workers(threads), mostPartitions, [&](size_t partition) {
        run.throwIfStopping();
        insertPartition(partition);
    });
    for (Chunk& chunk : chunks_)
        chunk.keys.reset();
    keyArena_.forget();
}

void RowTable::insertPartition(size_t partition) {
    constexpr size_t keysTogether = 4096;
    bool hasRepeats = false;
    std::vector<uint32_t> hashes;
    std::vector<char*> rows;
    for (const Chunk& chunk : chunks_) {
        for (uint32_t key = chunk.starts[partition]; key < chunk.starts[partition + 1]; ++key) {
            hashes.push_back(chunk.keys[key].hash);
            rows.push_back(chunk.bytes.get() + chunk.keys[key].offset);
        }
        if (rows.size() < keysTogether && &chunk != &chunks_.back())
            continue;
        probeAll(rows.size(), rows_ < entriesInCache,
                 Inserter{partitions_[partition], hashes.data(), rows.data(), hasRepeats});
        hashes.clear();
        rows.clear();
    }
    if (hasRepeats)
        hasRepeats_ = true;
}

template <class Visit>
uint64_t RowTable::forEachUnmatched(const RunContext& run, Visit visit) const {
    std::atomic<uint64_t> total = 0;
    parallelFor(workers(run.tuning.threads), mostPartitions, [&](size_t index) {
        uint64_t sum = 0;
        for (const HashSlot& slot : std::span(partitions_[index].firstSlot, partitions_[index].size))
            sum += visit(slot.isMarked() ? StoredRow() : StoredRow(slot.entry()));
        total += sum;
    });
    return total;
}

uint64_t RowTable::countUnmatched(const RunContext& run) const {
    if (!hasRepeats_)
        return rowsWithoutKey_ + forEachUnmatched(run, [](StoredRow last) { return last ? 1 : 0; });
    return rowsWithoutKey_ + forEachUnmatched(run, [](StoredRow last) {
               uint64_t rows = 0;
               if (last)
                   last.forEachWithKey([&](StoredRow) { ++rows; });
               return rows;
           });
}

void RowTable::flagUnmatched(const RunContext& run) const {
    forEachUnmatched(run, [](StoredRow last) {
        if (last)
            last.forEachWithKey(
                [](StoredRow row) { row.setField(StoredRow::flagAt, StoredRow::Flag::Unmatched); });
        return 0;
    });
}

void RowTable::flagRepeats(const RunContext& run) const {
    if (!hasRepeats_)
        return;
    parallelFor(workers(run.tuning.threads), mostPartitions, [&](size_t index) {
        for (const HashSlot& slot : std::span(partitions_[index].firstSlot, partitions_[index].size)) {
            if (const StoredRow last(slot.entry()); last)
                last.forEachWithKey([first = last.firstWithKey()](StoredRow row) {
                    if (row != first)
                        row.flagAsRepeat();
                });
        }
    });
}

StoredRow RowTable::find(std::string_view key) const {
    StoredRow last;
    forEachSpelling(key, [&](const HashSlot& slot) { last = StoredRow(slot.entry()); });
    return last;
}

RowTable::Found RowTable::search(const Keys& keys, bool marks) const {
    Found found{std::vector<StoredRow>(keys.hashes.size())};
    probeAll(found.rows.size(), rows_ < entriesInCache,
             Searcher{*this, keys.hashes.data(), keys.bytes->texts(), keys.bytes->nulls(), found.rows.data(),
                      marks});
    const bool tableHasSpellings = hasSpelledKeys();
    if (!keys.spellings && !tableHasSpellings)
        return found;
    for (uint32_t row = 0; row < found.rows.size() && !found.doubt; ++row) {
        const std::string_view key = keys.bytes->texts()[row];
        if (found.rows[row] || keys.bytes->isNull(row) || (!tableHasSpellings && spellingsIn(key).empty()))
            continue;
        forEachSpelling(key, [&](HashSlot& other) {
            found.rows[row] = StoredRow(other.entry());
            if (marks)
                other.mark();
        });
        if (!found.rows[row])
            continue;
        if (auto reason = matcher_.whyNoMatch(spellingsIn(key), spellingsIn(found.rows[row].key())))
            found.doubt = Doubt{row, std::move(*reason)};
    }
    return found;
}

void RowTable::forEachSpelling(std::string_view key, const std::function<void(HashSlot&)>& visit) const {
    const std::string_view value = withoutSpellings(key);
    const uint64_t hash = hashKey(value);
    const HashIndex& partition = partitionOf(hash);
    for (HashSlot* slot = partition.home(indexBitsOf(hash)); *slot; slot = partition.after(slot)) {
        if (slot->mayHold(indexBitsOf(hash)) && withoutSpellings(StoredRow(slot->entry()).key()) == value)
            visit(*slot);
    }
}

void RowTable::fetchRepeats(std::span<const StoredRow> found) const {
    constexpr size_t mostSteps = 64;
    if (!hasRepeats_.load(std::memory_order_relaxed))
        return;
    found = found.first(std::min(found.size(), keysFetchedTogether));
    std::array<StoredRow, keysFetchedTogether> reached;
    std::ranges::copy(found, reached.begin());
    for (size_t step = 0, open = 1; step < mostSteps && open > 0; ++step) {
        open = 0;
        for (size_t key = 0; key < found.size(); ++key) {
            if (!reached[key])
                continue;
            const StoredRow next = reached[key].next();
            prefetchEntry(next.bytes_);
            reached[key] = next == found[key] ? StoredRow() : next;
            ++open;
        }
    }
}

unsigned RowTable::workers(unsigned threads) const {
    constexpr size_t rowsWorthThread = 10'000;
    return std::clamp<size_t>(rows_ / rowsWorthThread, 1, threads);
}

void RowTable::replaceRows(size_t partition, const std::function<std::string_view(StoredRow)>& cellsFor) {
    constexpr size_t largestPiece = 64 << 10;
    size_t used = 0;
    char* room = nullptr;
    size_t roomSize = 0;
    for (HashSlot& slot : std::span(partitions_[partition].firstSlot, partitions_[partition].size)) {
        const StoredRow last(slot.entry());
        const std::string_view cells = last ? cellsFor(last) : std::string_view();
        if (cells.empty())
            continue;
        const size_t beforeCells = last.cells().data() - last.bytes_;
        const size_t size = beforeCells + cells.size();
        ROWFLOW_CHECK(size <= UINT32_MAX);
        if (size > roomSize) {
            roomSize = std::max(size, std::min(used / 2, largestPiece));
            room = replacements_[partition].emplace_back(allocateText(roomSize)).get();
        }
        const StoredRow replacement(room);
        room = std::ranges::copy(cells, std::copy_n(last.bytes_, beforeCells, room)).out;
        roomSize -= size;
        used += size;
        replacement.setField<char*>(StoredRow::linkAt, nullptr);
        replacement.setField(StoredRow::sizeAt, static_cast<uint32_t>(size));
        slot.moveTo(replacement.bytes_);
    }
}

void RowTable::compareSpellings(std::span<const StoredRow> rows, const RowTable& indexed) {
    for (const StoredRow row : rows) {
        if (const std::string_view own = spellingsIn(row.key()); !own.empty())
            indexed.forEachSpelling(row.key(), [&](HashSlot& other) {
                spellings_.compare(own, spellingsIn(StoredRow(other.entry()).key()));
            });
    }
}

void RowTable::checkSpellings() const {
    if (const std::optional<SpellingClash>& clash = spellings_.clash())
        throw RunError("{}", matcher_.describe(*clash));
}

}
