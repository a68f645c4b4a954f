#include "planner/prefilter.h"

#include <algorithm>

namespace rowflow {
namespace {

constexpr int batchesOfRest = 32;
/// Leaving rows out copies the others, so it pays only from one row in this many.
constexpr size_t rowsPerDroppedRow = 5;

/// Counts the rest down.
bool isResting(std::atomic<int>& rest) {
    return rest.load(std::memory_order_relaxed) > 0 && rest.fetch_sub(1, std::memory_order_relaxed) > 0;
}

/// The batch as a later node would see it, but with only the columns `from`, which that has at `to`.
Batch asSeenLater(Batch& batch, std::span<const size_t> from, std::span<const size_t> to) {
    materialise(batch, from, true);
    return spreadColumns(withColumns(batch, from), to, to.empty() ? 0 : std::ranges::max(to) + 1);
}

}

Batch Prefilter::apply(Batch batch, const Wire::OperatorOf& operatorOf) {
    if (isResting(rest_))
        return batch;
    Batch kept = batch;
    for (size_t index = 0; index < conjuncts_.size() && kept.rows > 0; ++index) {
        if (isResting(rests_[index]))
            continue;
        const auto& [test, own, columns] = conjuncts_[index];
        const ColumnPtr truth = test(asSeenLater(kept, columns, own), operatorOf);
        if (!truth)
            continue;
        const bool* values = truth->values<bool>();
        const bool* nulls = truth->nulls();
        RowList rows(kept.rows + 1);
        size_t count = 0;
        for (uint32_t row = 0; row < kept.rows; ++row) {
            rows[count] = row;
            count += static_cast<size_t>(values[row]) | static_cast<size_t>(nulls[row]);
        }
        if ((kept.rows - count) * rowsPerDroppedRow < kept.rows)
            rests_[index] = batchesOfRest;
        else
            kept = selectRows(kept, std::span(rows).first(count));
    }
    if (kept.rows == batch.rows)
        return batch;

    for (const Check& check : checks_) {
        const Operator* later = operatorOf(check.node);
        if (!later || !later->maySkip(check.input, asSeenLater(batch, check.columns, check.own))) {
            rest_ = std::min(refusals_++, batchesOfRest);
            return batch;
        }
    }
    refusals_ = 0;
    // What arrived with its cells must go on with them.
    std::vector<size_t> whole;
    for (size_t column = 0; column < batch.columns.size(); ++column) {
        if (batch.columns[column] && !batch.columns[column]->selection())
            whole.push_back(column);
    }
    materialise(kept, whole, true);
    return kept;
}

}
