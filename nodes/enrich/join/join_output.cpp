#include "nodes/enrich/join/join_output.h"

#include "runtime/columns/convert.h"
#include "runtime/columns/row_codec.h"

#include <algorithm>
#include <numeric>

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

RowErrors JoinLayout::keyErrorsIn(const Batch& left, uint32_t first, uint32_t end) const {
    RowList rows(end - first);
    std::iota(rows.begin(), rows.end(), first);
    RowErrors own;
    plan->matcher.probeKeys(take(left, rows), own);
    RowErrors errors;
    errors.addFromTaken(own, rows);
    return errors;
}

void JoinLayout::failLeft(const Batch& rows, const RowErrors& errors, Output& output) const {
    if (errors.empty())
        return;
    std::vector<const char*> none(rows.rows);
    output.fail(plan->errorLayout.apply(rows, unpackRows(plan->rightTypes, none, nullptr), {}), errors);
}

JoinOutput::JoinOutput(const JoinLayout& layout, const Batch& left, std::shared_ptr<const void> memory,
                       RowErrors errors, Output& output)
    : layout_(layout), plan_(*layout.plan), left_(left), memory_(std::move(memory)), output_(output),
      mostPairs_(std::max(layout.run.tuning.batchRows, left.rows)), errors_(std::move(errors)) {
    leftRows_.reserve(left.rows);
    rightCells_.reserve(left.rows);
}

size_t JoinOutput::countMatches(StoredRow last) {
    size_t count = 1;
    for (StoredRow row = last.firstWithKey(); row != last && count <= mostMatchesCounted; row = row.next())
        ++count;
    return count;
}

void JoinOutput::refuse(uint32_t row, size_t matches) {
    const std::vector<KeyPart>& parts = plan_.matcher.parts();
    for (RowErrors known; keyValues_.size() < parts.size();)
        keyValues_.push_back(parts[keyValues_.size()].probe->evaluate(left_, known));
    ++matched_;
    errors_.add(
        row,
        fmt::format("{} has {}{} matches on the right side, and \"onMultiple\" allows one. Add a key, or "
                    "put a Distinct before \"right\".",
                    describeKey(keyValues_, row), matches > mostMatchesCounted ? "more than " : "",
                    std::min(matches, mostMatchesCounted)),
        ErrorCode::MultipleMatches);
}

void JoinOutput::finish() {
    sendPairs();
    output_.countMatches(matched_, unmatched_.size());
    if (!plan_.sendsMatched)
        output_.countDropped(matched_);
    output_.send(JoinPlan::UnmatchedLeft, left_, unmatched_);
    layout_.failLeft(left_, errors_, output_);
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
