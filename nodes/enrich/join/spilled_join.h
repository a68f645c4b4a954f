#pragma once

#include "algorithms/hashing/spilled_table.h"
#include "nodes/enrich/join/join_output.h"

namespace rowflow {

/// The work of a Join whose right side does not fit in memory, once its left side has ended. It gives the
/// same rows in the same order.
class SpilledJoin {
public:
    /// `manyToManyKeys` is null unless they are to be counted.
    SpilledJoin(const JoinLayout& layout, SpilledTable& table, std::atomic<uint64_t>* manyToManyKeys);

    Operator::Task next();

private:
    void probe(const SpilledTable::Slice& slice, std::atomic<uint64_t>* manyToManyKeys);
    void send(const SpilledTable::Stretch& stretch, Output& output) const;

    const JoinLayout& layout_;
    SpilledTable& table_;
    bool refusesSeveral_;
};

}
