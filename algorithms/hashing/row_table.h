#pragma once

#include "algorithms/matching/key_matcher.h"
#include "algorithms/memory/arena.h"
#include "runtime/columns/hash_index.h"
#include "runtime/columns/row_codec.h"
#include "runtime/run/run_context.h"

#include <bit>

namespace rowflow {

/// A row in a RowTable: a small header, then its key and its cells side by side, so that a match costs
/// one cache miss for the slot and one for the row.
class StoredRow {
public:
    static constexpr size_t headerSize = 15;

    StoredRow() = default;
    explicit StoredRow(char* bytes) : bytes_(bytes) {}

    explicit operator bool() const { return bytes_ != nullptr; }
    bool operator==(const StoredRow&) const = default;

    std::string_view key() const {
        const char* cursor = bytes_ + headerSize;
        return packed::readText(cursor);
    }
    /// The packed cells.
    std::string_view cells() const {
        const char* cursor = bytes_ + headerSize;
        packed::readText(cursor);
        return {cursor, bytes_ + size()};
    }

    /// All of it, to be copied into another table.
    std::string_view bytes() const { return {bytes_, size()}; }
    /// Of its key, but for one bit that no table goes by, and only until its table is built.
    uint64_t hash() const { return std::rotl(field<uint64_t>(linkAt), 32); }

    /// Rows with one key form a ring in their order, and a search gives the last. A lone row has no next.
    StoredRow next() const {
        return StoredRow((field<uint64_t>(linkAt) & hashMark) != 0 ? nullptr : field<char*>(linkAt));
    }
    template <class Visit>
    void forEachWithKey(Visit visit) const {
        for (StoredRow row = next(); row && row != *this; row = row.next())
            visit(row);
        visit(*this);
    }

    StoredRow firstWithKey() const { return next() ? next() : *this; }

    /// After `RowTable::flagUnmatched`. A row that is flagged as a repeat counts too.
    bool isUnmatched() const { return field<Flag>(flagAt) != Flag::None; }
    /// After `RowTable::flagRepeats`: an earlier row has its key.
    bool isRepeat() const { return field<Flag>(flagAt) == Flag::Repeat; }
    void flagAsRepeat() const { setField(flagAt, Flag::Repeat); }

private:
    friend class RowTable;

    enum class Flag : uint8_t { None, NoKey, Unmatched, Repeat };

    // The link, which changes while keys are compared, is past what a word of the row before can reach.
    static constexpr size_t sizeAt = 0;
    static constexpr size_t flagAt = 4;
    static constexpr size_t linkAt = 7;
    /// In the link of a row that is in no ring, beside the hash of its key.
    static constexpr uint64_t hashMark = uint64_t{1} << 63;

    template <class T>
    T field(size_t offset) const {
        T value;
        std::memcpy(&value, bytes_ + offset, sizeof value);
        return value;
    }
    template <class T>
    void setField(size_t offset, T value) const {
        std::memcpy(bytes_ + offset, &value, sizeof value);
    }
    uint32_t size() const { return field<uint32_t>(sizeAt); }

    char* bytes_ = nullptr;
};

/// Rows by their keys, for Join, Compare and a Lookup's table. Rows are added, the table is built
/// once, and then any thread may search it.
class RowTable {
public:
    /// Each is filled by one thread, without locks.
    static constexpr size_t mostPartitions = 64;

    struct Key {
        uint32_t hash;
        /// Of the row, in its chunk.
        uint32_t offset;
    };

    /// The rows of one batch, packed.
    struct Chunk {
        std::shared_ptr<char[]> bytes;
        size_t size = 0;
        size_t rows = 0;
        /// The rows that have keys, by partition, and where each partition starts among them. Until it is
        /// built.
        std::shared_ptr<const Key[]> keys;
        std::array<uint32_t, mostPartitions + 1> starts{};

        std::vector<StoredRow> storedRows() const;
        /// What the rows take once their table is built.
        size_t memory() const { return size + rows * (2 * sizeof(HashSlot) + sizeof(Key)); }
    };

    explicit RowTable(const KeyMatcher& matcher, uint64_t memoryBudget = UINT64_MAX)
        : matcher_(matcher), arena_(memoryBudget), keyArena_(memoryBudget) {}

    /// From any thread. `cells` are the columns to keep, for the rows of `batch`. A row with an error is left
    /// out; one without a key is kept but never found.
    Chunk pack(const Batch& batch, std::vector<ColumnPtr> cells, RowErrors& errors);
    /// The same, but a row with an error is kept, as one without a key.
    Chunk packAll(const Batch& batch, std::vector<ColumnPtr> cells);
    /// From any thread. A chunk with copies of rows from a table that was never built.
    Chunk copy(std::span<const StoredRow> rows);
    /// In row order.
    void append(const Chunk& chunk);
    /// Empties a table that is not built.
    std::vector<Chunk> takeChunks();

    /// Throws RunError if the table spells one key in two ways.
    void build(const RunContext& run, unsigned threads);

    // The steps of `build`, for where the rows that this table packed went into others.
    void index(const RunContext& run, unsigned threads);
    bool hasSpelledKeys() const { return spellings_.hasSpelledKeys(); }
    /// Holds each of the `rows` that is spelled like a code against the keys of a table that is indexed.
    void compareSpellings(std::span<const StoredRow> rows, const RowTable& indexed);
    void checkSpellings() const;

    bool hasRepeats() const { return hasRepeats_; }
    /// How many of `threads` its rows keep busy.
    unsigned workers(unsigned threads) const;
    /// Replaces the rows of each key in a partition by one row with the cells that `cellsFor` gives for the
    /// last, unless those are empty. Other threads may do so for other partitions.
    void replaceRows(size_t partition, const std::function<std::string_view(StoredRow)>& cellsFor);

    /// A key that the table spells in another way, so that it may or may not match.
    struct Doubt {
        uint32_t row;
        std::string message;
    };
    struct Found {
        /// For each key the last row that has it, if any.
        std::vector<StoredRow> rows;
        /// The first key in doubt, from which on `rows` is not to be used.
        std::optional<Doubt> doubt;
    };
    /// With `marks`, the keys that are found count as matched.
    Found search(const Keys& keys, bool marks = false) const;
    /// Once all searches are over: how many rows none has matched.
    uint64_t countUnmatched(const RunContext& run) const;
    /// The same, but it tells those rows so.
    void flagUnmatched(const RunContext& run) const;
    /// After that: tells all rows but the first of each key that they are repeats.
    void flagRepeats(const RunContext& run) const;

    /// The last row whose key has the value of this one, however it is spelled; or none.
    StoredRow find(std::string_view key) const;

    // These take a row that was found, and the hash of the key that found it.

    /// Counts the key as matched, and gives false if it already was. One thread at a time may call it.
    bool claim(StoredRow last, uint64_t hash) const {
        HashSlot& slot = slotOf(last, hash);
        const bool isFirst = !slot.isMarked();
        slot.mark();
        return isFirst;
    }
    /// A number below `keyNumbers()` that no other key has.
    size_t numberOf(StoredRow last, uint64_t hash) const {
        return &slotOf(last, hash) - partitions_.front().firstSlot;
    }
    size_t keyNumbers() const {
        return partitions_.back().firstSlot + partitions_.back().size - partitions_.front().firstSlot;
    }

    /// Brings the other rows of the first few keys of `found` into the cache. Their rings are followed side
    /// by side, since each step waits for memory.
    void fetchRepeats(std::span<const StoredRow> found) const;
    static constexpr size_t keysFetchedTogether = 32;

    const KeyMatcher& matcher() const { return matcher_; }
    size_t rows() const { return rows_; }
    size_t chunks() const { return chunks_.size(); }
    /// In order.
    std::vector<StoredRow> rowsOf(size_t chunk) const { return chunks_[chunk].storedRows(); }

private:
    struct Searcher;
    struct Inserter;

    const HashIndex& partitionOf(uint64_t hash) const { return partitions_[hash % mostPartitions]; }
    HashSlot& slotOf(StoredRow last, uint64_t hash) const {
        const HashIndex& partition = partitionOf(hash);
        HashSlot* slot = partition.home(indexBitsOf(hash));
        while (slot->entry() != last.bytes_)
            slot = partition.after(slot);
        return *slot;
    }
    Chunk pack(const Keys& keys, std::vector<ColumnPtr> cells);
    void listKeys(Chunk& chunk);
    /// Visits the slot of each key that has the value of `key`, however it is spelled.
    void forEachSpelling(std::string_view key, const std::function<void(HashSlot&)>& visit) const;
    void insertPartition(size_t partition);
    /// Gives the sum of what `visit` gives for each slot: the last row of a key that is not matched, or else
    /// none.
    template <class Visit>
    uint64_t forEachUnmatched(const RunContext& run, Visit visit) const;

    const KeyMatcher& matcher_;
    NumberSpellings spellings_;
    std::vector<Chunk> chunks_;
    size_t rows_ = 0;
    size_t rowsWithoutKey_ = 0;
    std::array<HashIndex, mostPartitions> partitions_{};
    std::atomic<bool> hasRepeats_ = false;

    Arena arena_;
    Arena keyArena_;
    std::shared_ptr<char[]> slots_;
    /// For each partition, the rows that have replaced others.
    std::array<std::vector<std::shared_ptr<char[]>>, mostPartitions> replacements_;
};

}
