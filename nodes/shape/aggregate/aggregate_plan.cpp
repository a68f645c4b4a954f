#include "nodes/shape/aggregate/aggregate_plan.h"

#include "algorithms/matching/sameness.h"
#include "runtime/columns/convert.h"
#include "runtime/columns/error_column.h"

#include <algorithm>

namespace rowflow {
namespace {

ColumnPtr evaluateCell(const AggregatePlan::Cell& cell, const Batch& rows, RowErrors& errors) {
    RowErrors own;
    ColumnPtr values = cell.expression->evaluate(rows, own);
    errors.addWithContext(own, cell.errorContext);
    return values;
}

}

Batch AggregatePlan::cellsOf(const Batch& rows, RowErrors& errors) const {
    Batch all{{}, rows.rows};
    for (const Cell& cell : cells)
        all.columns.push_back(evaluateCell(cell, rows, errors));
    for (size_t cell = 0; cell < groupCells; ++cell)
        refuseCutIds(*all.columns[cell], cells[cell].name, errors);
    for (const Call& call : calls) {
        if (call.distinctBy)
            refuseCutIds(*all.columns[*call.distinctBy], cells[*call.distinctBy].name, errors);
    }
    return all;
}

std::vector<ColumnType> AggregatePlan::typesAt(std::span<const size_t> positions) const {
    std::vector<ColumnType> types(positions.size());
    std::ranges::transform(positions, types.begin(),
                           [&](size_t cell) { return cells[cell].expression->type(); });
    return types;
}

Batch AggregatePlan::finished(Batch groups, RowErrors& errors) const {
    addErrorsIn(*groups.columns[groupCells + calls.size()], errors);
    groups.columns.resize(groupCells + calls.size());
    for (size_t cell = 0; cell < groupCells; ++cell) {
        if (const auto& ofGroups = cells[cell].ofGroups)
            groups.columns[cell] = ofGroups(*groups.columns[cell]);
    }
    return groups;
}

Batch AggregatePlan::withFields(Batch groups, RowErrors& errors) const {
    for (const Cell& field : fields)
        groups.columns.push_back(evaluateCell(field, groups, errors));
    const auto results = groups.columns.begin() + static_cast<ptrdiff_t>(groupCells);
    groups.columns.erase(results, results + std::ssize(calls));
    return groups;
}

void AggregatePlan::fail(const Batch& groups, size_t named, const RowErrors& errors, Output& output) const {
    if (errors.empty())
        return;
    Batch rows{{}, groups.rows, groups.numbers};
    for (const ColumnType& type : inputTypes)
        rows.columns.push_back(makeNullColumn(type, groups.rows));
    const auto names = std::span(groups.columns).first(named);
    for (size_t cell = 0; cell < names.size(); ++cell) {
        if (const std::optional<size_t> column = cells[cell].expression->plainColumn())
            rows.columns[*column] = names[cell];
    }
    RowErrors withNames;
    for (const RowError& error : errors.inRowOrder())
        withNames.add(error.row, names.empty() ? error.message
                                               : fmt::format("{} The group is {}.", error.message,
                                                             describeRow(names, error.row)));
    output.fail(rows, withNames);
}

BoundNode boundGrouping(const AggregatePlan& plan, decltype(BoundNode::start) start) {
    std::vector<size_t> used;
    for (const AggregatePlan::Cell& cell : plan.cells)
        std::ranges::copy(cell.expression->columnsUsed(), std::back_inserter(used));
    return {.start = std::move(start),
            .needs =
                [used](size_t, const std::vector<ColumnSet>&, ColumnSet& needed) {
                    for (const size_t column : used)
                        needed[column] = true;
                },
            .properties = {.needsAllInput = true, .givesTotals = !plan.calls.empty(), .inspects = used}};
}

}
