#pragma once

#include "algorithms/hashing/spilled_table.h"
#include "nodes/enrich/join/join_output.h"

namespace rowflow {

/// A Join whose right side does not fit in memory. It gives the same rows in the same order.
class SpilledJoin {
public:
    /// `packer` is the table that packs the right rows, and that knows how their keys were spelled.
    SpilledJoin(const JoinLayout& layout, RowTable& packer, const ColumnSet& leftColumns);

    /// From any thread. Gives what must be done in row order.
    Completion addRight(const RowTable::Chunk& chunk) { return table_.addBuildRows(chunk); }
    void endRight() { table_.endBuild(); }
    void addLeft(const Batch& rows, const Keys& keys, Output& output) {
        table_.addProbeRows(rows, keys, output);
    }
    void endLeft();

    Operator::Task next();
    double progress() const { return table_.progress(); }

private:
    using Slice = SpilledTable::Slice;

    void probe(const Slice& slice);
    void keepUnmatched(const Slice& slice);
    void send(const SpilledTable::Stretch& stretch, Output& output) const;

    const JoinLayout& layout_;
    const RunContext& run_;
    SpilledTable table_;
    /// By `SpilledTable::rowKey`.
    SortedRuns unmatchedRight_;
    /// The first left row whose key is in doubt, by such a key, and what to say once the rows before it are
    /// sent.
    uint64_t doubtAt_ = UINT64_MAX;
    std::string doubt_;
};

}
