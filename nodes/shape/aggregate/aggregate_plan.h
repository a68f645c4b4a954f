#pragma once

#include "expressions/expression.h"
#include "runtime/functions/aggregate.h"
#include "runtime/run/operator.h"

namespace rowflow {

/// What an Aggregate decided while binding.
///
/// Each row is first turned into its `cells`: those that name its group, then the arguments of each call.
/// A finished group has the first of these, then the result of each call; `fields` add to that in turn.
struct AggregatePlan {
    struct Cell {
        ExpressionPtr expression;
        std::string errorContext;
        /// If set, the cell only tells groups apart, and this gives a finished group's column from it.
        std::function<ColumnPtr(const Column&)> ofGroups;
        /// For messages.
        std::string name;
    };

    struct Call {
        Aggregator aggregator;
        /// In `cells`.
        size_t firstArgument;
        /// With DISTINCT, the cell that tells which values are the same.
        std::optional<size_t> distinctBy;
        std::string errorContext;
    };

    std::vector<ColumnType> inputTypes;
    std::vector<Cell> cells;
    size_t groupCells = 0;
    std::vector<Call> calls;
    std::vector<Cell> fields;
};

std::unique_ptr<Operator> startAggregate(std::shared_ptr<const AggregatePlan> plan, const RunContext& run);

}
