#include "nodes/enrich/lookup/similar/similar_lookup.h"

#include "algorithms/hashing/tallied_rows.h"
#include "algorithms/similarity/similar_key.h"
#include "nodes/enrich/lookup/similar/review_rows.h"
#include "nodes/enrich/lookup/similar/similar_operator.h"
#include "runtime/text/count_of.h"

#include <cmath>

namespace rowflow {
namespace {

class SimilarLookup : public SimilarOperator {
public:
    SimilarLookup(WiredPlan wired, const RunContext& context)
        : SimilarOperator(std::move(wired), context),
          rows_(std::make_unique<TalliedRows>(plan->inputTypes, context.needed.inputs.front(), context)) {}

    void inputEnded(size_t input) override {
        SimilarOperator::inputEnded(input);
        if (input != LookupPlan::In)
            return;
        const Workers workers(run, run.tuning.threads);
        const std::vector<KeyTally::Entry> keys = rows_->takeKeys();
        MemoryShare memory(run.memory);
        if (!memory.add(keys.size() * bytesToScoreKey))
            counts.passedMemoryLimit = true;
        auto bytes = makeColumn({Type::Text}, keys.size());
        std::ranges::transform(keys, bytes->texts(), &KeyTally::Entry::key);
        resolved_ = resolve(plan->table->matcher.keysFrom(bytes), workers);
        if (resolved_.table)
            doubtful_ = doubtfulKeys(*resolved_.table, keys, resolved_.choices, workers);
        count(keys);
    }

    Task next() override {
        if (nextBatch_ < rows_->batches()) {
            return [this, index = nextBatch_++](Output& output) {
                const auto [batch, keys] = rows_->read(index);
                output.resume(rows_->originOf(index));
                const Answers answers = makeAnswers(batch.rows);
                answers->hold(resolved_.answers);
                for (size_t row = 0; row < batch.rows; ++row) {
                    if (keys[row] != noRow)
                        answers->texts()[row] = resolved_.answers->texts()[keys[row]];
                }
                RowErrors errors;
                enrich(batch, answers, errors, output);
            };
        }
        const size_t keysPerBatch = std::max<size_t>(1, run.tuning.batchRows / mostNeighbours);
        const std::span keys = std::span(doubtful_).subspan(
            nextDoubtful_, std::min(keysPerBatch, doubtful_.size() - nextDoubtful_));
        if (keys.empty())
            return {};
        nextDoubtful_ += keys.size();
        const uint64_t first = reviewRows_;
        for (const DoubtfulKey& key : keys)
            reviewRows_ += key.choice->candidates.size();
        return [this, keys, first, count = reviewRows_ - first](Output& output) {
            if (!output.isRead(LookupPlan::Review))
                return output.countUnread(LookupPlan::Review, count);
            Batch rows = reviewRows(*plan, *resolved_.table, keys);
            rows.numbers.first = first;
            output.send(LookupPlan::Review, rows);
        };
    }

    std::optional<uint64_t> expectedRows() const override { return rows_->rows(); }

    void finish() override {
        doubtful_ = {};
        resolved_ = {};
        rows_.reset();
        SimilarOperator::finish();
    }

    void report(OperatorReport& report) const override {
        SimilarOperator::report(report);
        report.details.set(similar_details::minConfidence, plan->similar->minConfidence);
        report.details.set(similar_details::keysInDoubt, keysInDoubt_);
        report.details.set(similar_details::rowsInDoubt, rowsInDoubt_);
        report.details.set(similar_details::histogram,
                           Json::array(std::vector<Json>(histogram_.begin(), histogram_.end())));
    }

private:
    void processRows(const Batch& batch, Output& output) override {
        RowErrors errors;
        const Keys keys = plan->table->matcher.probeKeys(batch, errors);
        output.fail(batch, errors);
        rows_->add(batch, keys, errors, output);
        checkNameCount(rows_->keys(), "its input");
    }

    void count(std::span<const KeyTally::Entry> keys) {
        histogram_[0] = rows_->rows();
        for (size_t key = 0; key < keys.size(); ++key) {
            const bool isScored = resolved_.table && !resolved_.choices[key].candidates.empty();
            const double confidence = isScored ? resolved_.choices[key].confidenceToMatch()
                                               : confidenceIn(resolved_.answers->texts()[key]);
            histogram_[0] -= keys[key].rows;
            histogram_[std::lround(confidence * 1000) / 10] += keys[key].rows;
        }
        keysInDoubt_ = doubtful_.size();
        for (const DoubtfulKey& key : doubtful_)
            rowsInDoubt_ += key.entry.rows;
    }

    std::unique_ptr<TalliedRows> rows_;
    Resolved resolved_;
    std::vector<DoubtfulKey> doubtful_;
    size_t nextBatch_ = 0;
    size_t nextDoubtful_ = 0;
    uint64_t reviewRows_ = 0;
    std::array<uint64_t, 101> histogram_{};
    uint64_t keysInDoubt_ = 0;
    uint64_t rowsInDoubt_ = 0;
};

}

std::unique_ptr<Operator> startSimilarLookup(std::shared_ptr<const LookupPlan> plan, const RunContext& run) {
    return std::make_unique<SimilarLookup>(WiredPlan(std::move(plan), run), run);
}

std::string summaryOfDoubts(const Json& details) {
    const int64_t keys = details[similar_details::keysInDoubt].toInt();
    return keys > 0 ? countOf(keys, "key") + " in doubt" : "";
}

}
