#include "runtime/scheduler/postponed_failures.h"

#include "runtime/scheduler/run_state.h"

#include <algorithm>
#include <utility>

namespace rowflow {

void PostponedFailures::raise(const RunState& state, Row row, size_t node, Message message) {
    if (holders_.empty())
        throw NodeFailure{node, std::move(message)};
    if (std::ranges::count(failures_, node, &Failure::node) == 0)
        failures_.push_back({row, node, std::move(message)});
    isCertain_ = isCertain_ || !state.earlyStop->mayStop(node);
}

void PostponedFailures::release(const RunState& state, size_t holder) {
    if (holders_.erase(holder) == 0 || !holders_.empty())
        return;
    const auto orderOf = [&stages = state.report.stages](Row row) {
        return std::pair(std::ranges::find(stages, row.origin, &StageReport::node) - stages.begin(),
                         row.number);
    };
    std::vector<Failure> failures = std::exchange(failures_, {});
    std::erase_if(failures, [&](const Failure& failure) {
        return state.earlyStop->isUnwanted(failure.node) &&
               orderOf(failure.row) >=
                   orderOf({originOfStop_, state.earlyStop->firstUnwantedRow(failure.node)});
    });
    const auto first = std::ranges::min_element(
        failures, {}, [&](const Failure& failure) { return std::pair(orderOf(failure.row), failure.node); });
    if (first != failures.end())
        throw NodeFailure{first->node, first->message};
}

}
