#pragma once

#include "algorithms/hashing/row_table.h"
#include "nodes/enrich/join/join_plan.h"

namespace rowflow {

/// A Join as one run sees it: of the right side, only the columns that something uses are kept.
struct JoinLayout {
    JoinLayout(std::shared_ptr<const JoinPlan> plan, const RunContext& run);

    /// The right side's columns, from the packed cells of those that are kept.
    Batch unpackRight(std::span<const char*> cells, const std::shared_ptr<const void>& memory) const;
    void sendUnmatchedRight(const Batch& rows, Output& output) const;
    /// Those of the left rows from `first` to before `end`.
    RowErrors keyErrorsIn(const Batch& left, uint32_t first, uint32_t end) const;
    void failLeft(const Batch& rows, const RowErrors& errors, Output& output) const;

    std::shared_ptr<const JoinPlan> plan;
    const RunContext& run;
    std::vector<size_t> keptRight;
    std::vector<ColumnType> keptTypes;
};

/// Takes the outcome for the rows of one left batch, in order, and sends and counts them by the Join's kind.
class JoinOutput {
public:
    /// An error counts no further.
    static constexpr size_t mostMatchesCounted = 100;
    /// The rows with the key of `last`, or else one more than are counted.
    static size_t countMatches(StoredRow last);

    /// `memory` holds the cells of the matches. `errors` has the rows that have no key because of one.
    JoinOutput(const JoinLayout& layout, const Batch& left, std::shared_ptr<const void> memory,
               RowErrors errors, Output& output);

    /// Once for a row that has matches, before them.
    void matched(uint32_t row) {
        ++matched_;
        if (!plan_.merge && plan_.sendsMatched)
            add(row, nullptr);
    }
    /// For each match, where the plan has a `merge`.
    void add(uint32_t row, const char* rightCells) {
        if (leftRows_.size() == mostPairs_) [[unlikely]]
            sendPairs();
        leftRows_.push_back(row);
        rightCells_.push_back(rightCells);
    }
    void missed(uint32_t row) {
        if (errors_.has(row))
            return;
        unmatched_.push_back(row);
        if (plan_.sendsUnmatchedLeft) {
            add(row, nullptr);
            misses_.push_back(static_cast<uint32_t>(leftRows_.size() - 1));
        }
    }
    /// In place of `matched`, for a row that must not have several.
    void refuse(uint32_t row, size_t matches);
    void finish();

private:
    void sendPairs();

    const JoinLayout& layout_;
    const JoinPlan& plan_;
    const Batch& left_;
    std::shared_ptr<const void> memory_;
    Output& output_;
    size_t mostPairs_;
    size_t matched_ = 0;
    RowList unmatched_;
    RowErrors errors_;
    std::vector<ColumnPtr> keyValues_;

    // The pairs that are waiting to be sent.
    RowList leftRows_;
    std::vector<const char*> rightCells_;
    RowList misses_;
};

}
