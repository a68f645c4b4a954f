#pragma once

#include "algorithms/hashing/row_table.h"
#include "algorithms/memory/partitioned_file.h"
#include "algorithms/sorting/sorted_runs.h"
#include "runtime/run/operator.h"
#include "runtime/run/spool.h"
#include "runtime/scheduler/in_order.h"

namespace rowflow {

/// A partitioned hash join on disk, for a Join, Compare or Lookup whose build side does not fit in memory.
///
/// The build rows and the probe keys go to files, partitioned by their hashes, and the probe rows wait in a
/// spool. Each pass loads some partitions of the build side, and writes the matches of their probe keys as a
/// run that is in probe order. Merging the runs beside the spool gives the rows as a table in memory does.
class SpilledTable {
public:
    /// The build rows that are in memory at one time: those of a pass, or some of them if one key has too
    /// many.
    struct Slice {
        std::shared_ptr<RowTable> table;
        size_t pass;
        size_t firstBlock;
        /// It has all the rows of its keys.
        bool isWhole = false;
        /// For each chunk of the table, the places of its rows in their block.
        std::vector<RowList> places;
    };

    /// Takes the matches for some probe keys, in the order of those keys.
    class MatchWriter {
    public:
        uint64_t rowKeyOf(size_t key) const { return rowKey(block_, rows_[key]); }

        /// The matches of one key must ascend by `order`, by which those of all slices are then merged.
        void add(size_t key, std::string_view cells, std::string_view order = {}) {
            KeyedRow::append(piece_, rowKeyOf(key), cells, order);
            if (piece_.size() > owner_.matches_.pieceSize())
                flush();
        }

    private:
        friend class SpilledTable;
        MatchWriter(SpilledTable& owner, size_t block, const std::function<void()>& waitForTurn)
            : owner_(owner), block_(block), waitForTurn_(waitForTurn) {}
        void flush();

        SpilledTable& owner_;
        size_t block_;
        const std::function<void()>& waitForTurn_;
        RowList rows_;
        std::string piece_;
    };

    /// The rows of one probe batch, or as many of them as one piece of matches reaches.
    struct Stretch {
        size_t batch;
        uint32_t firstRow;
        uint32_t endRow;
        /// The stretch before it ended among the matches of `firstRow`.
        bool startsInRow;
        /// Their keys begin with `rowKey`.
        KeyedRows matches;
    };

    /// A block's number over a row's place in it.
    static uint64_t rowKey(size_t block, uint32_t row) { return uint64_t{block} << 32 | row; }

    /// `packer` is the table that packs the build rows, and that knows how their keys were spelled. Of the
    /// probe rows, `probeColumns` are kept. Its user needs `memoryFactor` times the memory of a slice.
    SpilledTable(const RunContext& run, RowTable& packer, const std::vector<ColumnType>& probeTypes,
                 const ColumnSet& probeColumns, unsigned memoryFactor = 1);

    /// From any thread. Gives what must be done in row order.
    Completion addBuildRows(const RowTable::Chunk& chunk);
    /// Throws RunError if the rows spell one key in two ways.
    void endBuild();
    /// Holds the rows back. The bytes of their keys are kept; their hashes are those that the table goes by.
    void addProbeRows(const Batch& rows, const Keys& keys, Output& output);

    /// After the last probe row: gives `visit` each slice in turn, so that it can call `probe`.
    void endProbe(const std::function<void(const Slice&)>& visit);
    /// Calls `match` in parallel with the keys that may be in the slice, and what it gives in order.
    void probe(const Slice& slice,
               const std::function<Completion(const ColumnPtr& keys, MatchWriter&)>& match);

    /// Within `match`: searches the slice and marks the keys that it finds. `then` notes a key in doubt.
    std::vector<StoredRow> search(const Slice& slice, const Keys& keys, const MatchWriter& matches,
                                  Completion& then);
    /// Within `visit`: gives each row that an earlier slice has, and whose key this one may have too.
    void forEachEarlierRow(const Slice& slice, const std::function<void(StoredRow)>& visit) const;
    /// Within `visit`: keeps the rows that are flagged as unmatched, for `takeUnmatched`.
    void keepUnmatched(const Slice& slice);

    /// After `endProbe`, until it gives none. `maySplitAfter` says whether a stretch may end with these
    /// matches of a row that has more; without it, any may.
    std::optional<Stretch> next(const std::function<bool(std::span<const KeyedRow>)>& maySplitAfter = {});
    /// From any thread: the whole batch of a stretch, which `output` then takes for the one in hand.
    Batch resume(const Stretch& stretch, Output& output) const;
    /// The first row of the stretch whose key is in doubt, if any, from which on it is not to be sent.
    std::optional<RowTable::Doubt> doubtIn(const Stretch& stretch) const;
    /// After `endProbe`, in their order, until it gives none. Their keys begin with `rowKey`.
    KeyedRows takeUnmatched() { return unmatched_.take(); }
    /// For such a row, as `StoredRow::isRepeat`.
    static bool isRepeat(KeyedRow unmatched) { return unmatched.key().size() > sizeof(uint64_t); }

    uint64_t probeRows() const { return probeRows_.rows(); }
    double progress() const;

private:
    static constexpr size_t buildParts = 256;

    /// The build rows of one block that belong to a pass, with their places in it.
    struct BuildRows {
        PartitionedFile::Records records;
        std::vector<StoredRow> rows;
        RowList places;
    };

    BuildRows readBuildRows(size_t block, size_t pass) const;
    void forEachSlice(const std::function<void(const Slice&)>& visit);
    void forEachSliceOf(size_t pass, const std::function<void(const Slice&)>& visit);
    bool endsInRow(const KeyedRows& matches) const;

    const RunContext& run_;
    RowTable& packer_;
    unsigned memoryFactor_;
    MemoryShare share_;

    /// Records of a row's place in its block, and the StoredRow.
    std::unique_ptr<PartitionedFile> build_ = std::make_unique<PartitionedFile>();
    std::array<std::atomic<uint64_t>, buildParts> memoryOfParts_{};
    /// The first part of each pass, and last `buildParts`.
    std::vector<size_t> passStarts_;
    std::array<uint8_t, buildParts> passOfPart_{};
    uint64_t memoryOfPass_ = 0;

    /// Records of a row's place in its batch, and its key; a part for each pass.
    std::unique_ptr<PartitionedFile> probeKeys_ = std::make_unique<PartitionedFile>();
    Spool probeRows_;

    SortedRuns matches_;
    SortedRuns unmatched_;
    /// The `rowKey` of the first probe row whose key is in doubt, and what to say of it.
    uint64_t doubtAt_ = UINT64_MAX;
    std::string doubt_;
    size_t nextBatch_ = 0;
    uint32_t nextRow_ = 0;
    bool isInRow_ = false;
};

}
