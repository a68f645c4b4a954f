#include "nodes/enrich/lookup/answer_cache.h"
#include "nodes/enrich/lookup/similar/similar_lookup.h"
#include "nodes/enrich/lookup/similar/similar_operator.h"

namespace rowflow {
namespace {

class SimilarStreamLookup : public SimilarOperator {
public:
    using SimilarOperator::SimilarOperator;

private:
    void processRows(const Batch& batch, Output& output) override {
        RowErrors errors;
        const Answers answers = answersByDistinctKey(
            plan->table->matcher.probeKeys(batch, errors), plan->policy.cacheWithinRun ? &cache_ : nullptr,
            [this](const Keys& keys) { return resolve(keys, Workers(run, 1)).answers; });
        enrich(batch, answers, errors, output);
    }

    AnswerCache cache_{plan->policy, &run.memory};
};

}

std::unique_ptr<Operator> startSimilarStreamLookup(std::shared_ptr<const LookupPlan> plan,
                                                   const RunContext& run) {
    return std::make_unique<SimilarStreamLookup>(WiredPlan(std::move(plan), run), run);
}

}
