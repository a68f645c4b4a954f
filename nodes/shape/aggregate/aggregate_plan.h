#pragma once

#include "expressions/expression.h"
#include "runtime/functions/aggregate.h"
#include "runtime/plan/node_type.h"

namespace rowflow {

/// What a node that groups rows decided while binding.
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
        size_t arguments;
        /// With DISTINCT, the cell that tells which values are the same.
        std::optional<size_t> distinctBy;
        std::string errorContext;
    };

    std::vector<ColumnType> inputTypes;
    std::vector<Cell> cells;
    size_t groupCells = 0;
    std::vector<Call> calls;
    std::vector<Cell> fields;

    Batch cellsOf(const Batch& rows, RowErrors& errors) const;
    /// The types of those cells.
    std::vector<ColumnType> typesAt(std::span<const size_t> positions) const;

    /// Finished groups, from what `GroupLayout::results` gives.
    Batch finished(Batch groups, RowErrors& errors) const;
    /// Those with the fields in place of the calls' results.
    Batch withFields(Batch groups, RowErrors& errors) const;
    /// The error row of a group has the input's columns, NULL but for those among its first `named` cells.
    void fail(const Batch& groups, size_t named, const RowErrors& errors, Output& output) const;
};

/// What all nodes have in common that give only groups.
BoundNode boundGrouping(const AggregatePlan& plan, decltype(BoundNode::start) start);

}
