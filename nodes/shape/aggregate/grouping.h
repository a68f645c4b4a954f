#pragma once

#include "algorithms/aggregation/hash_aggregation.h"
#include "algorithms/matching/orderable.h"
#include "nodes/shape/aggregate/aggregate_plan.h"

namespace rowflow {

/// Groups the rows of one run, and works out the calls of a plan for each group.
class Grouping {
public:
    Grouping(const AggregatePlan& plan, const RunContext& run);

    /// Within `Operator::process`: the plan's cells, of the rows that have no error.
    void add(const Batch& cells, const Output& output);
    /// After the last. Throws RunError for what only all rows can show.
    void finish();

    HashAggregation& groups() { return *groups_; }
    bool hasSpilled() const { return spilled_; }

private:
    /// Its values are grouped first, and each is added to the states once at the end.
    struct DistinctCall {
        size_t call;
        /// Among the plan's cells: those of the group, the key, and any other arguments.
        std::vector<size_t> cells;
        std::unique_ptr<HashAggregation> values;
    };

    void addDistinctCall(size_t index, size_t key, std::vector<size_t> cells, const RunContext& run);
    void addToGroups(size_t worker, const Batch& rows, RowPositions positions,
                     const HashAggregation::Accumulate& accumulate);
    size_t accumulate(size_t call, Accumulator::Groups groups, std::span<const ColumnPtr> arguments,
                      RowPositions positions) const;
    void addDistinctValues(DistinctCall& call);

    const AggregatePlan& plan_;
    /// One for each call.
    std::vector<JsonStrings> comparedStrings_;
    std::vector<DistinctCall> distinct_;
    std::unique_ptr<HashAggregation> groups_;
    bool spilled_ = false;
};

}
