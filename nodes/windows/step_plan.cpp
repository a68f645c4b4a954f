#include "nodes/windows/step_plan.h"

#include <algorithm>

namespace rowflow {

bool StepPlan::Level::blocks() const {
    return std::ranges::any_of(windows, [](const WindowStep& step) { return !step.window.rowsLookedBack(); });
}

void StepPlan::markUsed(size_t firstLevel, ColumnSet& columns) const {
    const auto mark = [&](const std::vector<size_t>& used) {
        for (const size_t column : used)
            columns[column] = true;
    };
    for (const Level& level : std::span(levels).subspan(firstLevel)) {
        for (const Field& field : level.fields)
            mark(field.expression->columnsUsed());
        for (const WindowStep& step : level.windows)
            mark(step.window.columnsUsed());
    }
}

}
