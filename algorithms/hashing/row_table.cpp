#include "algorithms/hashing/row_table.h"

#include "algorithms/hashing/same_key.h"
#include "runtime/scheduler/in_order.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace rowflow {
namespace {

constexpr uint64_t addressMask = (uint64_t{1} << 48) - 1;
constexpr uint8_t noPartition = 0xFF;

char* addressIn(uint64_t slot) {
    return reinterpret_cast<char*>(slot & addressMask); // NOLINT(performance-no-int-to-ptr)
}

uint64_t slotFor(const char* row, uint64_t hash) {
    return (hash & ~addressMask) | reinterpret_cast<uint64_t>(row);
}

bool mayHold(uint64_t slot, uint64_t hash) {
    return (slot ^ hash) <= addressMask;
}

}

RowTable::Chunk RowTable::pack(const Batch& batch, std::vector<ColumnPtr> cells, RowErrors& errors) {
    Keys keys = matcher_.targetKeys(batch, errors, spellings_);
    if (!errors.empty()) {
        const RowList kept = otherRows(errors.rows(), batch.rows);
        keys = keys.taken(kept);
        for (ColumnPtr& column : cells)
            column = take(*column, kept);
    }
    const size_t rows = keys.hashes.size();
    cells.insert(cells.begin(), keys.bytes);
    const PackedRows packed =
        packRows(cells, rows, StoredRow::headerSize, [&](size_t size) { return arena_.allocate(size); });

    Chunk chunk{packed.bytes, packed.offsets.back(), rows};
    for (size_t index = 0; index < rows; ++index) {
        const StoredRow row(packed.bytes.get() + packed.offsets[index]);
        const bool hasKey = !keys.bytes->isNull(index);
        const uint64_t hash = keys.hashes[index];
        row.setField(StoredRow::linkAt, hasKey ? hash : 0);
        row.setField(StoredRow::sizeAt, static_cast<uint32_t>(packed.row(index).size()));
        row.setField(StoredRow::partitionAt,
                     hasKey ? static_cast<uint8_t>(hash % mostPartitions) : noPartition);
        chunk.keysIn[hash % mostPartitions] += hasKey ? 1 : 0;
    }
    return chunk;
}

RowTable::Chunk RowTable::copy(std::span<const StoredRow> rows) {
    Chunk chunk{.rows = rows.size()};
    for (const StoredRow row : rows) {
        chunk.size += row.size();
        if (!spellingsIn(row.key()).empty())
            spellings_.noteSpelledKey();
        if (const auto partition = row.field<uint8_t>(StoredRow::partitionAt); partition != noPartition)
            ++chunk.keysIn[partition];
    }
    chunk.bytes = arena_.allocate(chunk.size);
    char* out = chunk.bytes.get();
    for (const StoredRow row : rows)
        out = std::ranges::copy(row.bytes(), out).out;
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
    for (size_t index = 0; index < mostPartitions; ++index) {
        size_t keys = 0;
        for (const Chunk& chunk : chunks_)
            keys += chunk.keysIn[index];
        total += partitions_[index].size = keys * 2 + 1;
    }
    auto* slots =
        reinterpret_cast<uint64_t*>(memory_.emplace_back(allocateLarge(total * sizeof(uint64_t))).get());
    for (Partition& partition : partitions_) {
        partition.slots = slots;
        slots += partition.size;
    }

    constexpr size_t rowsWorthThreads = 20'000;
    const unsigned shares =
        rows_ < rowsWorthThreads ? 1 : std::bit_floor(std::min<unsigned>(threads, mostPartitions));
    unsigned started = 0;
    runInOrder(shares, [&]() -> Work {
        if (started == shares)
            return {};
        return [&, share = started++](const auto&) {
            insertShare(share, shares, run);
            return Completion();
        };
    });
}

void RowTable::insertShare(unsigned share, unsigned shares, const RunContext& run) {
    bool hasRepeats = false;
    for (size_t chunk = 0; chunk < chunks_.size(); ++chunk) {
        run.throwIfStopping();
        std::vector<StoredRow> rows = rowsOf(chunk);
        size_t count = 0;
        for (const StoredRow row : rows) {
            const auto partition = row.field<uint8_t>(StoredRow::partitionAt);
            rows[count] = row;
            count += static_cast<size_t>(partition != noPartition) &
                     static_cast<size_t>((partition & (shares - 1)) == share);
        }
        constexpr size_t ahead = 24;
        for (size_t index = 0; index < count; ++index) {
            const auto later = rows[std::min(index + ahead, count - 1)].field<uint64_t>(StoredRow::linkAt);
            __builtin_prefetch(partitionOf(later).home(later), 1);
            // Where the key has come before, its last row is compared and linked.
            const auto sooner =
                rows[std::min(index + ahead / 2, count - 1)].field<uint64_t>(StoredRow::linkAt);
            if (const uint64_t slot = *partitionOf(sooner).home(sooner); mayHold(slot, sooner))
                __builtin_prefetch(addressIn(slot), 1);

            const StoredRow row = rows[index];
            const auto hash = row.field<uint64_t>(StoredRow::linkAt);
            uint64_t* slot = slotOf(row.key(), hash, partitionOf(hash).home(hash));
            const StoredRow last(addressIn(*slot));
            row.setField(StoredRow::linkAt, last && last.next() ? last.next().bytes_ : last.bytes_);
            if (last) {
                last.setField(StoredRow::linkAt, row.bytes_);
                hasRepeats = true;
            }
            *slot = slotFor(row.bytes_, hash);
        }
    }
    if (hasRepeats)
        hasRepeats_ = true;
}

uint64_t* RowTable::slotOf(std::string_view key, uint64_t hash, uint64_t* slot) const {
    while (*slot != 0 && !(mayHold(*slot, hash) && isSameKey(StoredRow(addressIn(*slot)).key(), key)))
        slot = partitionOf(hash).after(slot);
    return slot;
}

std::vector<StoredRow> RowTable::find(const Keys& keys) const {
    Found found = search(keys);
    if (found.doubt)
        throw KeyInDoubt("{}", found.doubt->message);
    return std::move(found.rows);
}

RowTable::Found RowTable::search(const Keys& keys) const {
    Found found{findSameBytes(keys)};
    const bool tableHasSpellings = hasSpelledKeys();
    if (!keys.spellings && !tableHasSpellings)
        return found;
    for (uint32_t row = 0; row < found.rows.size() && !found.doubt; ++row) {
        const std::string_view key = keys.bytes->texts()[row];
        if (found.rows[row] || keys.bytes->isNull(row) || (!tableHasSpellings && spellingsIn(key).empty()))
            continue;
        forEachSpelling(key, [&](StoredRow other) { found.rows[row] = other; });
        if (!found.rows[row])
            continue;
        if (auto reason = matcher_.whyNoMatch(spellingsIn(key), spellingsIn(found.rows[row].key())))
            found.doubt = Doubt{row, std::move(*reason)};
    }
    return found;
}

void RowTable::forEachSpelling(std::string_view key, const std::function<void(StoredRow)>& visit) const {
    const std::string_view value = withoutSpellings(key);
    const uint64_t hash = hashKey(value);
    const Partition& partition = partitionOf(hash);
    for (uint64_t* slot = partition.home(hash); *slot != 0; slot = partition.after(slot)) {
        if (const StoredRow row(addressIn(*slot));
            mayHold(*slot, hash) && withoutSpellings(row.key()) == value)
            visit(row);
    }
}

std::vector<StoredRow> RowTable::findSameBytes(const Keys& keys) const {
    const size_t count = keys.hashes.size();
    const uint64_t* hashes = keys.hashes.data();
    const std::string_view* bytes = keys.bytes->texts();
    const bool* nulls = keys.bytes->nulls();
    std::vector<StoredRow> found(count);

    // Three steps run some keys apart, so that the memory for many keys is on its way at once: fetch the
    // slot; find the likely row and fetch that; compare the keys.
    constexpr size_t lag = 16;
    std::array<uint64_t*, lag> likely{};
    for (size_t step = 0; step < count + 2 * lag; ++step) {
        if (step < count)
            __builtin_prefetch(partitionOf(hashes[step]).home(hashes[step]));
        if (const size_t row = step - 2 * lag; row < count && !nulls[row])
            found[row] = StoredRow(addressIn(*slotOf(bytes[row], hashes[row], likely[row % lag])));
        if (const size_t row = step - lag; row < count) {
            const Partition& partition = partitionOf(hashes[row]);
            uint64_t* slot = partition.home(hashes[row]);
            while (*slot != 0 && !mayHold(*slot, hashes[row]))
                slot = partition.after(slot);
            __builtin_prefetch(addressIn(*slot));
            __builtin_prefetch(addressIn(*slot + 64));
            likely[row % lag] = slot;
        }
    }
    return found;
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
            __builtin_prefetch(next.bytes_);
            __builtin_prefetch(addressIn(reinterpret_cast<uint64_t>(next.bytes_) + 64));
            reached[key] = next == found[key] ? StoredRow() : next;
            ++open;
        }
    }
}

char* RowTable::keep(const std::shared_ptr<char[]>& piece) {
    if (memory_.back().owner_before(piece) || piece.owner_before(memory_.back()))
        memory_.push_back(piece);
    return piece.get();
}

void RowTable::settleRepeats(const RunContext& run, const std::function<std::string(StoredRow)>& settle) {
    if (!hasRepeats_)
        return;
    for (const Partition& partition : partitions_) {
        for (uint64_t& slot : std::span(partition.slots, partition.size)) {
            const StoredRow last(addressIn(slot));
            if (!last || !last.next())
                continue;
            run.throwIfStopping();
            const std::string cells = settle(last);
            const size_t beforeCells = last.cells().data() - last.bytes_;
            const StoredRow settled(keep(arena_.allocate(beforeCells + cells.size())));
            std::ranges::copy(cells, std::copy_n(last.bytes_, beforeCells, settled.bytes_));
            settled.setField<char*>(StoredRow::linkAt, nullptr);
            settled.setField(StoredRow::sizeAt, static_cast<uint32_t>(beforeCells + cells.size()));
            slot = slotFor(settled.bytes_, slot);
        }
    }
}

void RowTable::forEachKey(const std::function<void(StoredRow)>& visit) const {
    for (const Partition& partition : partitions_) {
        for (const uint64_t slot : std::span(partition.slots, partition.size)) {
            if (slot != 0)
                visit(StoredRow(addressIn(slot)));
        }
    }
}

void RowTable::compareSpellings(std::span<const StoredRow> rows, const RowTable& indexed) {
    for (const StoredRow row : rows) {
        if (const std::string_view own = spellingsIn(row.key()); !own.empty())
            indexed.forEachSpelling(
                row.key(), [&](StoredRow other) { spellings_.compare(own, spellingsIn(other.key())); });
    }
}

void RowTable::checkSpellings() const {
    if (const std::optional<SpellingClash>& clash = spellings_.clash())
        throw RunError("{}", matcher_.describe(*clash));
}

}
