#include "nodes/enrich/join/join_output.h"

#include "runtime/columns/row_codec.h"

#include <algorithm>

namespace rowflow {

JoinLayout::JoinLayout(std::shared_ptr<const JoinPlan> plan, const RunContext& run)
    : plan(std::move(plan)), run(run), keptRight(markedIn(this->plan->rightColumnsFor(run.needed.outputs))) {
    for (const size_t column : keptRight)
        keptTypes.push_back(this->plan->rightTypes[column]);
}

Batch JoinLayout::unpackRight(std::span<const char*> cells, const std::shared_ptr<const void>& memory) const {
    return spreadColumns({unpackRows(keptTypes, cells, memory), cells.size()}, keptRight,
                         plan->rightTypes.size());
}

void JoinLayout::sendUnmatchedRight(const Batch& rows, Output& output) const {
    if (const std::optional<Merge>& merge = plan->merge; plan->sendsUnmatchedRight && merge)
        output.send(JoinPlan::Out, merge->withoutRow(rows));
    output.send(JoinPlan::UnmatchedRight, rows);
}

JoinOutput::JoinOutput(const JoinLayout& layout, const Batch& left, std::shared_ptr<const void> memory,
                       Output& output)
    : layout_(layout), plan_(*layout.plan), left_(left), memory_(std::move(memory)), output_(output),
      mostPairs_(std::max(layout.run.tuning.batchRows, left.rows)) {
    leftRows_.reserve(left.rows);
    rightCells_.reserve(left.rows);
}

void JoinOutput::finish() {
    sendPairs();
    output_.countMatches(matched_, unmatched_.size());
    if (!plan_.sendsMatched)
        output_.countDropped(matched_);
    output_.send(JoinPlan::UnmatchedLeft, left_, unmatched_);
}

void JoinOutput::sendPairs() {
    const bool eachOnce =
        leftRows_.size() == left_.rows && std::ranges::adjacent_find(leftRows_) == leftRows_.end();
    const Batch left = eachOnce ? left_ : take(left_, leftRows_);
    output_.send(JoinPlan::Out,
                 plan_.merge
                     ? plan_.merge->apply(left, layout_.unpackRight(rightCells_, memory_).columns, misses_)
                     : left);
    leftRows_.clear();
    rightCells_.clear();
    misses_.clear();
}

}
