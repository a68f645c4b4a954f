#include "nodes/join/join_plan.h"
#include "nodes/matching/row_table.h"

#include <algorithm>

namespace rowflow {
namespace {

class JoinOperator : public Operator {
public:
    JoinOperator(std::shared_ptr<const JoinPlan> plan, const RunContext& run)
        : plan_(std::move(plan)), run_(run), table_(std::make_shared<RowTable>(plan_->matcher)) {}

    void process(size_t input, const Batch& batch, Output& output) override {
        if (input == JoinPlan::Right)
            addRight(batch, output);
        else
            probe(batch, output);
    }

    void inputEnded(size_t input) override {
        if (input == JoinPlan::Right)
            table_->build(run_, run_.tuning.threads);
    }

    /// The right rows that nothing matched.
    Task next() override {
        if (nextChunk_ == table_->chunks())
            return {};
        return [this, chunk = nextChunk_++](Output& output) {
            std::vector<const char*> cursors;
            for (const StoredRow row : table_->rowsOf(chunk)) {
                if (!row.isMarked())
                    cursors.push_back(row.cells().data());
            }
            if (!plan_->sendsUnmatchedRight && !output.isRead(JoinPlan::UnmatchedRight))
                return output.countUnread(JoinPlan::UnmatchedRight, cursors.size());
            const Batch rows{unpackRows(plan_->rightTypes, cursors, table_), cursors.size()};
            if (plan_->sendsUnmatchedRight && plan_->merge)
                output.send(JoinPlan::Out, plan_->merge->withoutRow(rows));
            output.send(JoinPlan::UnmatchedRight, rows);
        };
    }

    /// A flow with several Joins needs only the tables that are still in use.
    void finish() override { table_.reset(); }

private:
    /// Left rows, each with the cells of its match or null, that are waiting to be sent.
    struct Pairs {
        RowList leftRows;
        std::vector<const char*> rightCells;
        RowList misses;
    };

    void addRight(const Batch& batch, Output& output) {
        RowErrors errors;
        const RowTable::Chunk chunk = table_->pack(batch, batch.columns, errors);
        if (!errors.empty())
            output.fail(plan_->errorLayout.withoutRow(batch), errors);
        output.inOrder(0, [this, chunk] { table_->append(chunk); });
    }

    void probe(const Batch& batch, Output& output) const {
        RowErrors errors;
        const std::vector<StoredRow> found = table_->find(plan_->matcher.probeKeys(batch, errors));
        if (!errors.empty()) {
            std::vector<const char*> none(batch.rows);
            output.fail(plan_->errorLayout.apply(batch, unpackRows(plan_->rightTypes, none, nullptr), {}),
                        errors);
        }

        Pairs pairs;
        pairs.leftRows.reserve(batch.rows);
        pairs.rightCells.reserve(batch.rows);
        RowList unmatched;
        const size_t mostPairs = std::max(run_.tuning.batchRows, batch.rows);
        for (uint32_t row = 0; row < batch.rows; ++row) {
            const auto addPair = [&](StoredRow match) {
                if (pairs.leftRows.size() == mostPairs) [[unlikely]]
                    send(batch, pairs, output);
                if (!match)
                    pairs.misses.push_back(static_cast<uint32_t>(pairs.leftRows.size()));
                pairs.leftRows.push_back(row);
                pairs.rightCells.push_back(match ? match.cells().data() : nullptr);
            };
            const StoredRow last = found[row];
            if (last && !last.isMarked())
                last.forEachWithKey([](StoredRow match) { match.mark(); });
            if (last && plan_->merge) {
                last.forEachWithKey(addPair);
            } else if (last ? plan_->sendsMatched : plan_->sendsUnmatchedLeft && !errors.has(row)) {
                addPair(last);
            }
            if (!last && !errors.has(row))
                unmatched.push_back(row);
        }
        send(batch, pairs, output);
        output.countMatches(batch.rows - unmatched.size() - errors.rows().size(), unmatched.size());
        if (!plan_->sendsMatched)
            output.countDropped(batch.rows - unmatched.size() - errors.rows().size());
        output.send(JoinPlan::UnmatchedLeft, batch, unmatched);
    }

    void send(const Batch& batch, Pairs& pairs, Output& output) const {
        const bool eachOnce = pairs.leftRows.size() == batch.rows &&
                              std::ranges::adjacent_find(pairs.leftRows) == pairs.leftRows.end();
        const Batch left = eachOnce ? batch : take(batch, pairs.leftRows);
        output.send(JoinPlan::Out,
                    plan_->merge
                        ? plan_->merge->apply(left, unpackRows(plan_->rightTypes, pairs.rightCells, table_),
                                              pairs.misses)
                        : left);
        pairs = {};
    }

    std::shared_ptr<const JoinPlan> plan_;
    const RunContext& run_;
    std::shared_ptr<RowTable> table_;
    size_t nextChunk_ = 0;
};

}

std::unique_ptr<Operator> startJoin(std::shared_ptr<const JoinPlan> plan, const RunContext& run) {
    return std::make_unique<JoinOperator>(std::move(plan), run);
}

}
