#include "algorithms/windows/window.h"

#include "algorithms/matching/group_keys.h"
#include "expressions/derived_expression.h"

#include <algorithm>

namespace rowflow {
namespace {

using Bound = FrameBound::Kind;

const Frame* frameOf(const Window::Call& call) {
    if (const auto* pick = std::get_if<PickCall>(&call.what))
        return &pick->frame;
    const auto* aggregate = std::get_if<FrameAggregateCall>(&call.what);
    return aggregate ? &aggregate->frame : nullptr;
}

std::optional<uint64_t> lookedBackBy(const Window::Call& call) {
    if (const auto* rank = std::get_if<RankCall>(&call.what)) {
        using enum WindowFunction;
        const bool needsNoCount =
            rank->function == RowNumber || rank->function == Rank || rank->function == DenseRank;
        return needsNoCount ? std::optional<uint64_t>(0) : std::nullopt;
    }
    const auto& [start, end] = *frameOf(call);
    if (end.kind != Bound::Rows || end.rows > 0)
        return std::nullopt;
    // Only the latest value is found without going back over the NULLs since.
    if (const auto* pick = std::get_if<PickCall>(&call.what);
        pick && pick->ignoresNulls && !(pick->fromEnd && pick->n == 1))
        return std::nullopt;
    if (const auto* aggregate = std::get_if<FrameAggregateCall>(&call.what);
        aggregate && start.kind == Bound::Partition &&
        (aggregate->aggregator.keepsRows || aggregate->aggregator.sliding))
        return std::nullopt;
    return 1 - std::min(start.rows, end.rows);
}

}

Window::Input Window::Input::taken(std::span<const uint32_t> rows) const {
    Input some{take(Batch{partitionCells, cells.rows}, rows).columns,
               {},
               ranks ? take(*ranks, rows) : nullptr,
               take(cells, rows)};
    if (partitions.bytes)
        some.partitions = partitions.taken(rows);
    return some;
}

Window::Input Window::inputOf(const Batch& rows, RowErrors& errors) const {
    Input input{.cells = {{}, rows.rows}};
    RowErrors ofKeys;
    for (size_t part = 0; part < partition.size(); ++part)
        refuseCutIds(*input.partitionCells.emplace_back(partition[part]->evaluate(rows, ofKeys)),
                     partitionTexts[part], ofKeys);
    if (!partition.empty())
        input.partitions = groupKeys(input.partitionCells, rows.rows);
    if (!order.empty())
        input.ranks = order.ranks(rows, {}, ofKeys);
    errors.addWithContext(ofKeys, errorContext);
    for (const Cell& cell : cells) {
        RowErrors own;
        input.cells.columns.push_back(cell.expression->evaluate(rows, own));
        errors.addWithContext(own, cell.errorContext);
    }
    return input;
}

std::vector<size_t> Window::columnsUsed() const {
    std::vector<size_t> used = columnsUsedBy(partition);
    std::ranges::copy(order.columnsUsed(), std::back_inserter(used));
    for (const Cell& cell : cells)
        std::ranges::copy(cell.expression->columnsUsed(), std::back_inserter(used));
    return used;
}

std::vector<ColumnType> Window::cellTypes() const {
    std::vector<ColumnType> types(cells.size());
    std::ranges::transform(cells, types.begin(), [](const Cell& cell) { return cell.expression->type(); });
    return types;
}

bool Window::usesPeers() const {
    return std::ranges::any_of(calls, [](const Call& call) {
        const Frame* frame = frameOf(call);
        return frame ? frame->start.kind == Bound::Peers || frame->end.kind == Bound::Peers
                     : std::get<RankCall>(call.what).peers == Peers::ByOrder;
    });
}

std::optional<uint64_t> Window::rowsLookedBack() const {
    // Those rows are outside the memory budget.
    constexpr uint64_t mostRows = 10'001;
    uint64_t most = 0;
    for (const Call& call : calls) {
        const std::optional<uint64_t> rows = lookedBackBy(call);
        if (isSorted() || !rows || *rows > mostRows)
            return std::nullopt;
        most = std::max(most, *rows);
    }
    return most;
}

}
