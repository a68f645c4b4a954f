#pragma once

#include "runtime/plan/plan.h"

#include <atomic>

namespace rowflow {

/// Leaves rows out on a wire that a later node would drop. That node stays where it is and decides, so a
/// batch may always pass whole: it does if a node on the way has any doubt, or if too little would be gained.
/// It serves one run, and any thread may use it.
class Prefilter {
public:
    /// An operand of a filter's AND, or a Join's search for the key. Where it is false, the row is dropped
    /// and nothing else about it can fail.
    struct Conjunct {
        /// Gives a Bool column, or null if it cannot tell.
        std::function<ColumnPtr(const Batch&, const Wire::OperatorOf&)> test;
        /// The columns that it looks at, by their positions for `test` and on the wire.
        std::vector<size_t> own;
        std::vector<size_t> columns;
    };

    /// A node on the way, which must agree by `Operator::maySkip`.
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
