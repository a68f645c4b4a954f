#pragma once

#include "algorithms/hashing/row_table.h"
#include "algorithms/memory/partitioned_file.h"
#include "algorithms/sorting/sorted_runs.h"
#include "nodes/enrich/join/join_output.h"
#include "runtime/run/spool.h"

namespace rowflow {

/// A Join whose right side does not fit in memory.
///
/// The right rows and the left keys go to files, parted by their hashes, and the left rows wait in a spool.
/// Each pass loads some parts of the right side, and writes the matches of the left keys in those parts as a
/// run that is in left order. Merging the runs beside the spool gives the rows as a Join in memory does.
class SpilledJoin {
public:
    /// `packer` is the table that packs the right rows, and that knows how their keys were spelled.
    SpilledJoin(const JoinLayout& layout, RowTable& packer, const ColumnSet& leftColumns);

    /// From any thread. Gives what must be done in row order.
    std::function<void()> addRight(const RowTable::Chunk& chunk);
    void endRight();
    void addLeft(const Batch& rows, const Keys& keys, Output& output);
    void endLeft();

    Operator::Task next();
    double progress() const;

private:
    static constexpr size_t rightParts = 256;

    struct Slice;

    /// The right rows of one block that belong to a pass, with their places in it.
    struct RightRows {
        PartitionedFile::Records records;
        std::vector<StoredRow> rows;
        RowList places;
    };

    RightRows readRight(size_t block, size_t pass) const;
    void forEachSlice(const std::function<void(const Slice&, size_t pass)>& visit);
    void forEachSliceOf(size_t pass, const std::function<void(const Slice&, size_t pass)>& visit);
    void probe(const Slice& slice, size_t pass);
    void keepUnmatched(const Slice& slice);
    Operator::Task nextOfLeft();

    const JoinLayout& layout_;
    const RunContext& run_;
    RowTable& packer_;
    MemoryShare share_;

    /// Records of a row's place in its block, and the StoredRow.
    std::unique_ptr<PartitionedFile> right_ = std::make_unique<PartitionedFile>();
    std::array<std::atomic<uint64_t>, rightParts> memoryOfParts_{};
    /// The first part of each pass, and last `rightParts`.
    std::vector<size_t> passStarts_;
    std::array<uint8_t, rightParts> passOfPart_{};
    uint64_t memoryOfPass_ = 0;

    /// Records of a row's place in its batch, and its key; a part for each pass.
    std::unique_ptr<PartitionedFile> leftKeys_ = std::make_unique<PartitionedFile>();
    Spool left_;

    // Both are keyed by a block's number over a row's place in it.
    SortedRuns matches_;
    SortedRuns unmatchedRight_;
    /// The first left row whose key is in doubt, by such a key, and what to say once the rows before it are
    /// sent.
    uint64_t doubtAt_ = UINT64_MAX;
    std::string doubt_;
    size_t nextBatch_ = 0;
    uint32_t nextRow_ = 0;
    /// The last task ended among the matches of `nextRow_`.
    bool isInRow_ = false;
};

}
