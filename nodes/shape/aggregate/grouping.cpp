#include "nodes/shape/aggregate/grouping.h"

#include "algorithms/aggregation/aggregate_call.h"
#include "algorithms/matching/group_keys.h"

#include <numeric>

namespace rowflow {
namespace {

/// For rows that are added once all groups have had their first.
constexpr uint64_t neverFirst = uint64_t{1} << 62;

}

Grouping::Grouping(const AggregatePlan& plan, const RunContext& run)
    : plan_(plan), comparedStrings_(plan.calls.size()) {
    std::vector<size_t> groupCells(plan.groupCells);
    std::iota(groupCells.begin(), groupCells.end(), 0);
    std::vector<GroupLayout::State> states;
    for (const AggregatePlan::Call& call : plan.calls) {
        if (call.distinctBy)
            addDistinctCall(states.size(), *call.distinctBy, groupCells, run);
        states.push_back({accumulatorFor(call.aggregator, run), call.errorContext});
    }
    groups_ = std::make_unique<HashAggregation>(GroupLayout(plan.typesAt(groupCells), states), run);
}

void Grouping::addDistinctCall(size_t index, size_t key, std::vector<size_t> cells, const RunContext& run) {
    const AggregatePlan::Call& call = plan_.calls[index];
    if (key != call.firstArgument)
        cells.push_back(key);
    for (size_t argument = 0; argument < call.arguments; ++argument)
        cells.push_back(call.firstArgument + argument);
    distinct_.push_back(
        {index, cells, std::make_unique<HashAggregation>(GroupLayout(plan_.typesAt(cells), {}), run)});
}

void Grouping::add(const Batch& cells, const Output& output) {
    if (cells.rows == 0)
        return;
    for (size_t index = 0; index < plan_.calls.size(); ++index) {
        if (const AggregatePlan::Call& call = plan_.calls[index]; call.aggregator.compares)
            comparedStrings_[index].add(*cells.columns[call.firstArgument]);
    }
    const RowPositions positions{output.position()};
    addToGroups(output.worker(), cells, positions, [&](Accumulator::Groups groups) {
        size_t taken = 0;
        for (size_t index = 0; index < plan_.calls.size(); ++index) {
            if (const AggregatePlan::Call& call = plan_.calls[index]; !call.distinctBy)
                taken += accumulate(index, groups, std::span(cells.columns).subspan(call.firstArgument),
                                    positions);
        }
        return taken;
    });
    for (const DistinctCall& call : distinct_) {
        const std::vector<ColumnPtr> own = withColumns(cells, call.cells).columns;
        Keys keys = groupKeys(std::span(own).first(plan_.groupCells + 1), cells.rows);
        keys.areCells = keys.areCells && own.size() == plan_.groupCells + 1;
        call.values->add(output.worker(), keys, own, positions);
    }
}

/// The rows begin with the cells of their groups.
void Grouping::addToGroups(size_t worker, const Batch& rows, RowPositions positions,
                           const HashAggregation::Accumulate& accumulate) {
    const auto cells = std::span(rows.columns).first(plan_.groupCells);
    if (!cells.empty())
        return groups_->add(worker, groupKeys(cells, rows.rows), cells, positions, accumulate);
    groups_->add(worker, groupKeys(cells, 1), cells, positions,
                 [&](Accumulator::Groups only) { return accumulate(std::vector(rows.rows, only.front())); });
}

size_t Grouping::accumulate(size_t call, Accumulator::Groups groups, std::span<const ColumnPtr> arguments,
                            RowPositions positions) const {
    const GroupLayout::State& state = groups_->layout().states()[call];
    return state.accumulator->add(groups, state.offset, arguments.first(plan_.calls[call].arguments),
                                  positions);
}

void Grouping::addDistinctValues(DistinctCall& call) {
    call.values->merge();
    spilled_ = spilled_ || call.values->hasSpilled();
    if (const std::optional<SpellingClash>& clash = call.values->clash())
        throw RunError("{}", clash->message(plan_.cells[call.cells[clash->part]].name));
    const size_t firstArgument = call.cells.size() - plan_.calls[call.call].arguments;
    call.values->forEachBatch([&](size_t worker, const Batch& rows) {
        const int64_t* listed = rows.columns.back()->values<int64_t>();
        addToGroups(worker, rows, {neverFirst}, [&](Accumulator::Groups groups) {
            return accumulate(call.call, groups, std::span(rows.columns).subspan(firstArgument),
                              {static_cast<uint64_t>(*listed), listed});
        });
    });
    call.values.reset();
}

void Grouping::finish() {
    for (DistinctCall& call : distinct_)
        addDistinctValues(call);
    if (plan_.groupCells == 0)
        addToGroups(0, {{}, 1}, {neverFirst}, [](Accumulator::Groups) { return size_t{0}; });
    groups_->merge();
    spilled_ = spilled_ || groups_->hasSpilled();
    if (const std::optional<SpellingClash>& clash = groups_->clash())
        throw RunError("{}", clash->message(plan_.cells[clash->part].name));
    for (size_t index = 0; index < plan_.calls.size(); ++index) {
        if (const AggregatePlan::Call& call = plan_.calls[index]; call.aggregator.compares)
            comparedStrings_[index].check(plan_.cells[call.firstArgument].name);
    }
}

}
