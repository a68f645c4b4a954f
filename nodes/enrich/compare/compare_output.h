#pragma once

#include "nodes/enrich/compare/compare_summary.h"

namespace rowflow {

/// Turns a Compare's rows, once they are paired, into what leaves its ports. Any thread may use it.
class CompareOutput {
public:
    CompareOutput(const ComparePlan& plan, const RunContext& run);

    /// The columns of `before` that must be kept.
    const std::vector<size_t>& keptColumns() const { return kept_; }
    Json details() const { return counts_.details(plan_); }

    /// Rows of `after`.
    struct Paired {
        Batch rows;
        /// For each, the packed cells of the row of `before` with its key, or null.
        std::vector<const char*> partners;
        /// Holds those cells.
        std::shared_ptr<const void> memory;
        /// The rows whose key an earlier one has.
        RowList repeats;
        /// Whether the key of any has an error.
        bool mayHaveBadKeys;
    };
    void sendAfter(Paired paired, Output& output);

    /// Rows of `before` that nothing was paired with.
    struct Unpaired {
        void add(const char* packed, uint64_t number, bool isRepeat) {
            if (isRepeat)
                repeats.push_back(static_cast<uint32_t>(cells.size()));
            cells.push_back(packed);
            numbers.push_back(number);
        }

        std::vector<const char*> cells;
        std::shared_ptr<const void> memory;
        /// Their places in `before`.
        std::vector<uint64_t> numbers;
        RowList repeats;
    };
    void sendBefore(Unpaired unpaired, Output& output);

private:
    Batch unpackBefore(std::span<const char*> cells, const std::shared_ptr<const void>& memory) const;
    /// Rows of one input in the plan's `rowColumns`.
    Batch inRowColumns(size_t input, const Batch& rows) const;
    void refuseRepeats(size_t input, const Batch& rows, const RowList& repeats, RowErrors& errors) const;
    void sendDifferences(const Batch& before, const Batch& after, const std::vector<RowList>& changes,
                         Output& output) const;

    const ComparePlan& plan_;
    size_t batchRows_;
    std::vector<size_t> kept_;
    std::vector<ColumnType> keptTypes_;
    CompareCounts counts_;
};

}
