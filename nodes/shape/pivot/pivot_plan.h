#pragma once

#include "nodes/shape/aggregate/aggregate_plan.h"

namespace rowflow {

/// What a Pivot decided while binding.
struct PivotPlan {
    /// As in a workbook.
    static constexpr size_t mostColumns = 16'384;

    /// The last cell of a group is the value that names its columns.
    AggregatePlan groups;
    /// Texts or nulls, in the order of their columns; or null while they are to be learned.
    Json values;
    /// They were not listed, so that another one means that the input has changed.
    bool areLearned = false;

    size_t valueCell() const { return groups.groupCells - 1; }
    const AggregatePlan::Cell& value() const { return groups.cells[valueCell()]; }
};

std::unique_ptr<Operator> startPivot(std::shared_ptr<const PivotPlan> plan, const RunContext& run);

}
