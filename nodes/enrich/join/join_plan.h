#pragma once

#include "algorithms/matching/key_matcher.h"
#include "nodes/enrich/merge.h"

namespace rowflow {

/// What a Join decided while binding.
struct JoinPlan {
    enum Input : uint8_t { Left, Right };
    enum Port : uint8_t { Out, UnmatchedLeft, UnmatchedRight };
    /// What several matches of a left row lead to.
    enum class OnMultiple : uint8_t { All, WarnOfManyToMany, Error };

    KeyMatcher matcher;
    /// Absent for `semi` and `anti`, whose rows have only the left columns.
    std::optional<Merge> merge;
    /// Gives error rows the columns of both sides.
    Merge errorLayout;
    std::vector<ColumnType> leftTypes;
    std::vector<ColumnType> rightTypes;

    bool sendsMatched;
    bool sendsUnmatchedLeft;
    bool sendsUnmatchedRight;
    OnMultiple onMultiple;

    /// Those that must be kept, to give the marked columns of the outputs.
    ColumnSet rightColumnsFor(const std::vector<ColumnSet>& outputs) const {
        ColumnSet right = outputs[UnmatchedRight];
        if (merge)
            merge->markAddedColumns(outputs[Out], right);
        return right;
    }
};

std::unique_ptr<Operator> startJoin(std::shared_ptr<const JoinPlan> plan, const RunContext& run);
/// For a plan without keys.
std::unique_ptr<Operator> startCrossJoin(std::shared_ptr<const JoinPlan> plan, const RunContext& run);
/// For the trait DropsUnmatchedRows.
ColumnPtr leftRowsHaveMatches(const Operator& join, const Batch& rows);

}
