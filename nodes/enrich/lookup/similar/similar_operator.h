#pragma once

#include "nodes/enrich/lookup/lookup_operator.h"
#include "nodes/enrich/lookup/similar/similar_choices.h"
#include "nodes/enrich/lookup/similar/similar_source.h"
#include "nodes/enrich/lookup/wired_table.h"

namespace rowflow {

/// A Lookup with similar keys. Its subclasses differ in which keys they score together.
class SimilarOperator : public LookupOperator {
public:
    SimilarOperator(WiredPlan wired, const RunContext& context)
        : LookupOperator(std::move(wired.plan), context), reference_(std::move(wired.reference)) {}

    void process(size_t input, const Batch& batch, Output& output) override;
    void inputEnded(size_t input) override;
    void finish() override { source_.unload(); }
    void report(OperatorReport& report) const override;

protected:
    struct Resolved {
        Answers answers;
        /// Null and empty if the store had all keys, or the table could not be read. A key from the store has
        /// an empty choice.
        std::shared_ptr<const SimilarTable> table;
        std::vector<SimilarChoice> choices;
    };

    virtual void processRows(const Batch& batch, Output& output) = 0;
    /// The keys are distinct, and none is NULL.
    Resolved resolve(const Keys& keys, const Workers& workers);

private:
    std::unique_ptr<WiredRows> reference_;
    SimilarSource source_{*plan, run, counts};
};

}
