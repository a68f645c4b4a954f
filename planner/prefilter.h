#pragma once

#include "expressions/expression.h"
#include "runtime/plan/plan.h"

#include <atomic>

namespace rowflow {

/// Leaves rows out on a wire that a later filter would reject. The filter stays where it is and decides, so a
/// batch may always pass whole: it does if a node on the way has any doubt, or if too little would be gained.
/// It serves one run, and any thread may use it.
class Prefilter {
public:
    /// An operand of the filter's AND. Where it is false, the others cannot even fail.
    struct Conjunct {
        /// Over the filter's columns.
        ExpressionPtr test;
        /// For each of `test->columnsUsed()`, its position on the wire.
        std::vector<size_t> columns;
    };

    /// A node between the wire and the filter, which must agree by `Operator::maySkip`.
    struct Check {
        size_t node;
        size_t input;
        /// The columns of that input which it looks at, and their positions on the wire.
        std::vector<size_t> own;
        std::vector<size_t> columns;
    };

    Prefilter(std::vector<Conjunct> conjuncts, std::vector<Check> checks)
        : conjuncts_(std::move(conjuncts)), checks_(std::move(checks)), rests_(conjuncts_.size()) {}

    Batch apply(Batch batch, const Wire::OperatorOf& operatorOf);

private:
    std::vector<Conjunct> conjuncts_;
    std::vector<Check> checks_;
    /// For each conjunct, how many batches it sits out because it last dropped too few rows.
    std::vector<std::atomic<int>> rests_;
    /// The same for all, after checks that failed in a row.
    std::atomic<int> rest_ = 0;
    std::atomic<int> refusals_ = 0;
};

}
