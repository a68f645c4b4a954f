#include "nodes/enrich/join/spilled_join.h"
#include "runtime/run/failure_at_row.h"

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

class JoinOperator : public Operator {
public:
    JoinOperator(std::shared_ptr<const JoinPlan> plan, const RunContext& run)
        : layout_(std::move(plan), run), plan_(*layout_.plan), share_(run.memory),
          table_(std::make_shared<RowTable>(plan_.matcher, run.memory.size())),
          leftColumns_(plan_.leftTypes.size()), onStream_(run.onStream) {
        passesThrough({})(0, {run.needed.outputs[JoinPlan::Out], run.needed.outputs[JoinPlan::UnmatchedLeft]},
                          leftColumns_);
    }

    void process(size_t input, const Batch& batch, Output& output) override {
        if (input == JoinPlan::Right)
            addRight(batch, output);
        else
            addLeft(batch, output);
    }

    void inputEnded(size_t input) override {
        if (input == JoinPlan::Right && !spilled_)
            table_->build(layout_.run, layout_.run.tuning.threads);
        else if (input == JoinPlan::Right)
            spilled_->endRight();
        else if (spilled_)
            spilled_->endLeft();
        if (input == JoinPlan::Right)
            hasOnlyPlainKeys_ = !table_->hasSpelledKeys();
    }

    bool maySkip(size_t input, const Batch& batch) const override {
        return (input == JoinPlan::Right || hasOnlyPlainKeys_) &&
               plan_.matcher.hasPlainKeys(batch, input == JoinPlan::Right);
    }

    ColumnPtr haveMatches(const Batch& left) const {
        if (!hasOnlyPlainKeys_ || spilled_)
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
        if (spilled_)
            return spilled_->next();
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

    std::optional<double> progress() const override {
        return spilled_ ? std::optional(spilled_->progress()) : std::nullopt;
    }

    /// A flow with several Joins needs only the tables that are still in use.
    void finish() override {
        spilled_.reset();
        table_.reset();
        share_.resize(0);
    }

    void report(OperatorReport& report) const override { report.details.set("spilled", hasSpilled_.load()); }

private:
    void addRight(const Batch& batch, Output& output) {
        RowErrors errors;
        const RowTable::Chunk chunk =
            table_->pack(batch, withColumns(batch, layout_.keptRight).columns, errors);
        if (!errors.empty())
            output.fail(plan_.errorLayout.withoutRow(batch), errors);
        if (hasSpilled_)
            return output.inOrder(chunk.size, spilled_->addRight(chunk));
        output.inOrder(chunk.size, [this, chunk] {
            table_->append(chunk);
            if (spilled_ || !share_.add(chunk.memory()))
                spill();
        });
    }

    void spill() {
        if (onStream_)
            throw RunError(
                "the right side does not fit in memory, and a stream cannot wait on disk for its end. "
                "Raise --memory-limit, or use a Lookup.");
        if (!spilled_)
            spilled_ = std::make_unique<SpilledJoin>(layout_, *table_, leftColumns_);
        hasSpilled_ = true;
        for (RowTable::Chunk& chunk : table_->takeChunks())
            spilled_->addRight(std::exchange(chunk, {}))();
        share_.resize(0);
    }

    void addLeft(const Batch& batch, Output& output) {
        RowErrors errors;
        const Keys keys = plan_.matcher.probeKeys(batch, errors);
        if (errors.empty())
            return probe(batch, keys, output);
        std::vector<const char*> none(batch.rows);
        output.fail(plan_.errorLayout.apply(batch, unpackRows(plan_.rightTypes, none, nullptr), {}), errors);
        const RowList sound = otherRows(errors.rows(), batch.rows);
        probe(take(batch, sound), keys.taken(sound), output);
    }

    void probe(const Batch& batch, const Keys& keys, Output& output) {
        if (spilled_)
            return spilled_->addLeft(batch, keys, output);
        const auto [found, doubt] = table_->search(keys, true);
        // The rows before it go on, since a Limit may want no more than those.
        const size_t rows = doubt ? doubt->row : batch.rows;
        JoinOutput joined(layout_, batch, table_, output);
        for (uint32_t row = 0; row < rows; ++row) {
            if (row % RowTable::keysFetchedTogether == 0)
                table_->fetchRepeats(std::span(found).subspan(row));
            if (!found[row]) {
                joined.missed(row);
                continue;
            }
            joined.matched(row);
            if (plan_.merge)
                found[row].forEachWithKey([&](StoredRow match) { joined.add(row, match.cells().data()); });
        }
        joined.finish();
        if (doubt)
            throw FailureAtRow(batch.numbers[doubt->row], doubt->message);
    }

    const JoinLayout layout_;
    const JoinPlan& plan_;
    MemoryShare share_;
    std::shared_ptr<RowTable> table_;
    /// Those that must wait if the Join spills.
    ColumnSet leftColumns_;
    bool onStream_;
    std::unique_ptr<SpilledJoin> spilled_;
    std::atomic<bool> hasSpilled_ = false;
    /// The right side has ended, and none of its keys is spelled like a code.
    bool hasOnlyPlainKeys_ = false;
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
