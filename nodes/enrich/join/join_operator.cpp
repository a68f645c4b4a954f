#include "algorithms/hashing/build_side.h"
#include "nodes/enrich/join/join_traits.h"
#include "nodes/enrich/join/many_to_many.h"
#include "nodes/enrich/join/spilled_join.h"
#include "runtime/run/failure_at_row.h"
#include "runtime/run/report.h"
#include "runtime/scheduler/early_stop.h"

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

using OnMultiple = JoinPlan::OnMultiple;

/// Those that must wait if the Join spills.
ColumnSet waitingColumns(const JoinPlan& plan, const RunContext& run) {
    if (plan.onMultiple == OnMultiple::Error)
        return run.needed.inputs[JoinPlan::Left];
    ColumnSet columns(plan.leftTypes.size());
    passesThrough({})(0, {run.needed.outputs[JoinPlan::Out], run.needed.outputs[JoinPlan::UnmatchedLeft]},
                      columns);
    return columns;
}

/// For the node that is starting. How many rows it gets before a Limit stops it is chance.
bool mayBeStopped(const RunContext& run) {
    const size_t nodes = run.plan->nodes.size();
    return EarlyStop(*run.plan, std::vector(nodes, true), std::vector(nodes, false))
        .mayStop(run.startingNode);
}

class JoinOperator : public Operator {
public:
    JoinOperator(std::shared_ptr<const JoinPlan> plan, const RunContext& run)
        : layout_(std::move(plan), run), plan_(*layout_.plan),
          right_(plan_.matcher, run, plan_.leftTypes, waitingColumns(plan_, run),
                 run.onStream
                     ? "the right side does not fit in memory, and a stream cannot wait on disk for its "
                       "end. Raise --memory-limit, or use a Lookup."
                     : ""),
          table_(right_.table()), refusesSeveral_(plan_.onMultiple == OnMultiple::Error),
          warns_(plan_.onMultiple == OnMultiple::WarnOfManyToMany && !mayBeStopped(run)) {}

    void process(size_t input, const Batch& batch, Output& output) override {
        if (input == JoinPlan::Right)
            addRight(batch, output);
        else
            addLeft(batch, output);
    }

    void inputEnded(size_t input) override {
        if (input == JoinPlan::Left) {
            if (right_.spilled())
                spilled_.emplace(layout_, *right_.spilled(), warns_ ? &manyToManyKeys_ : nullptr);
            return;
        }
        right_.end();
        if (warns_ && !right_.spilled())
            manyToMany_.emplace(*table_, manyToManyKeys_);
        const bool mayRepeat = right_.spilled() || table_->hasRepeats();
        countsMatches_ = mayRepeat && (warns_ || refusesSeveral_);
        hasOnlyPlainKeys_ = !table_->hasSpelledKeys();
    }

    bool maySkip(size_t input, const Batch& batch) const override {
        return (input == JoinPlan::Right || (hasOnlyPlainKeys_ && !countsMatches_)) &&
               plan_.matcher.hasPlainKeys(batch, input == JoinPlan::Right);
    }

    ColumnPtr haveMatches(const Batch& left) const {
        if (!hasOnlyPlainKeys_ || right_.spilled())
            return nullptr;
        RowErrors errors = RowErrors::withoutMessages();
        auto truth = makeColumn({Type::Bool}, left.rows);
        std::ranges::transform(table_->search(plan_.matcher.probeKeys(left, errors)).rows,
                               truth->values<bool>(),
                               [](StoredRow match) { return static_cast<bool>(match); });
        return truth;
    }

    /// In memory, only the right rows that nothing matched are left to give.
    Task next() override {
        if (right_.spilled())
            return spilled_ ? spilled_->next() : Task();
        if (nextChunk_ == table_->chunks() || onlyCounts_)
            return {};
        return [this, chunk = nextChunk_++](Output& output) {
            std::call_once(isSettled_, [&] {
                onlyCounts_ = !plan_.sendsUnmatchedRight && !output.isRead(JoinPlan::UnmatchedRight);
                if (onlyCounts_)
                    output.countUnread(JoinPlan::UnmatchedRight, table_->countUnmatched(layout_.run));
                else
                    table_->flagUnmatched(layout_.run);
            });
            if (onlyCounts_)
                return;
            std::vector<const char*> cells;
            for (const StoredRow row : table_->rowsOf(chunk)) {
                if (row.isUnmatched())
                    cells.push_back(row.cells().data());
            }
            layout_.sendUnmatchedRight(layout_.unpackRight(cells, table_), output);
        };
    }

    std::optional<double> progress() const override { return right_.progress(); }

    void finish() override {
        spilled_.reset();
        manyToMany_.reset();
        right_.freeMemory();
    }

    void report(OperatorReport& report) const override {
        report.details.set("spilled", right_.hasSpilled());
        // How far a failed run has got is chance.
        if (manyToManyKeys_ > 0 && layout_.run.report->problems.empty())
            report.details.set("manyToManyKeys", manyToManyKeys_.load());
        report.warnings = countedJoinWarnings(report.details);
    }

private:
    void addRight(const Batch& batch, Output& output) {
        RowErrors errors;
        const RowTable::Chunk chunk =
            table_->pack(batch, withColumns(batch, layout_.keptRight).columns, errors);
        if (!errors.empty())
            output.fail(plan_.errorLayout.withoutRow(batch), errors);
        right_.add(chunk, output);
    }

    void addLeft(const Batch& batch, Output& output) {
        RowErrors errors;
        const Keys keys = plan_.matcher.probeKeys(batch, errors);
        // Where matches can be errors too, both kinds must leave in the order of their rows.
        if (errors.empty() || refusesSeveral_)
            return probe(batch, keys, !errors.empty(), output);
        layout_.failLeft(batch, errors, output);
        const RowList sound = otherRows(errors.rows(), batch.rows);
        probe(take(batch, sound), keys.taken(sound), false, output);
    }

    void probe(const Batch& batch, const Keys& keys, bool hasErrors, Output& output) {
        if (SpilledTable* spilled = right_.spilled())
            return spilled->addProbeRows(batch, keys, output);
        const auto [found, doubt] = table_->search(keys, true);
        if (manyToMany_)
            manyToMany_->add(keys, found);
        // The rows before it go on, since a Limit may want no more than those.
        const auto rows = static_cast<uint32_t>(doubt ? doubt->row : batch.rows);
        JoinOutput joined(layout_, batch, table_,
                          hasErrors ? layout_.keyErrorsIn(batch, 0, rows) : RowErrors(), output);
        for (uint32_t row = 0; row < rows; ++row) {
            if (row % RowTable::keysFetchedTogether == 0)
                table_->fetchRepeats(std::span(found).subspan(row));
            if (!found[row]) {
                joined.missed(row);
            } else if (refusesSeveral_ && found[row].next()) {
                joined.refuse(row, JoinOutput::countMatches(found[row]));
            } else {
                joined.matched(row);
                if (plan_.merge)
                    found[row].forEachWithKey(
                        [&](StoredRow match) { joined.add(row, match.cells().data()); });
            }
        }
        joined.finish();
        if (doubt)
            throw FailureAtRow(batch.numbers[doubt->row], doubt->message);
    }

    const JoinLayout layout_;
    const JoinPlan& plan_;
    BuildSide right_;
    const std::shared_ptr<RowTable>& table_;
    const bool refusesSeveral_;
    const bool warns_;
    /// Once the left side has ended.
    std::optional<SpilledJoin> spilled_;
    std::optional<ManyToManyKeys> manyToMany_;
    std::atomic<uint64_t> manyToManyKeys_ = 0;
    /// The right side has ended, and none of its keys is spelled like a code.
    bool hasOnlyPlainKeys_ = false;
    /// A left row's matches may be an error, or add to the warning.
    bool countsMatches_ = false;
    size_t nextChunk_ = 0;
    std::once_flag isSettled_;
    /// Nothing reads the right rows that are not matched.
    std::atomic<bool> onlyCounts_ = false;
};

}

ColumnPtr leftRowsHaveMatches(const Operator& join, const Batch& rows) {
    const auto* own = dynamic_cast<const JoinOperator*>(&join);
    return own ? own->haveMatches(rows) : nullptr;
}

std::unique_ptr<Operator> startJoin(std::shared_ptr<const JoinPlan> plan, const RunContext& run) {
    return std::make_unique<JoinOperator>(std::move(plan), run);
}

}
