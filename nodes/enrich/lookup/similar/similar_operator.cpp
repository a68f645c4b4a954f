#include "nodes/enrich/lookup/similar/similar_operator.h"

namespace rowflow {

void SimilarOperator::process(size_t input, const Batch& batch, Output& output) {
    if (input == LookupPlan::Reference)
        reference_->add(batch, output);
    else
        processRows(batch, output);
}

void SimilarOperator::inputEnded(size_t input) {
    if (input != LookupPlan::Reference)
        return;
    source_.table();
    reference_->forget();
}

void SimilarOperator::report(OperatorReport& report) const {
    LookupOperator::report(report);
    source_.addWarnings(report.warnings);
}

SimilarOperator::Resolved SimilarOperator::resolve(const Keys& keys, const Workers& workers) {
    const std::span texts(keys.bytes->texts(), keys.hashes.size());
    Resolved resolved{makeAnswers(texts.size())};
    const RowList open = source_.recall(keys, *resolved.answers);
    if (open.empty())
        return resolved;
    try {
        resolved.table = source_.table();
    } catch (const RunError& error) {
        scatter(*resolved.answers, *failedAnswers(open.size(), error), open);
        return resolved;
    }
    // The keys that the store has are scored too, so that the others get what they would without it.
    SimilarChoices choices = chooseMatches(*resolved.table, texts, *plan->similar, workers);
    source_.noteStale(choices.staleDecisions);
    resolved.choices = std::move(choices.ofKeys);
    for (const uint32_t key : otherRows(open, texts.size()))
        resolved.choices[key] = {};

    std::vector<Answers> stretches(Workers::stretchesOf(texts.size()));
    workers.forEachStretch(texts.size(), [&](uint32_t begin, uint32_t end) {
        const Answers& found = stretches[begin / Workers::stretchSize] =
            answersOfChoices(*resolved.table, texts.subspan(begin, end - begin),
                             std::span(resolved.choices).subspan(begin, end - begin));
        for (uint32_t key = begin; key < end; ++key) {
            if (resolved.choices[key].isMatch)
                resolved.answers->texts()[key] = found->texts()[key - begin];
        }
    });
    resolved.answers->hold(std::make_shared<std::vector<Answers>>(std::move(stretches)));

    if (plan->hasStore) {
        // A key in doubt must come to review again.
        RowList settled = open;
        std::erase_if(settled, [&](uint32_t key) { return resolved.choices[key].isInDoubt(); });
        source_.remember(keys.taken(settled), *take(*resolved.answers, settled));
    }
    return resolved;
}

}
