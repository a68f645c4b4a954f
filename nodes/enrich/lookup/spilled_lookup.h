#pragma once

#include "algorithms/hashing/spilled_table.h"
#include "nodes/enrich/lookup/lookup_plan.h"
#include "nodes/enrich/lookup/match_table.h"

namespace rowflow {

/// A Lookup's table on disk, and the rows that wait for their answers from it.
///
/// Each slice of the table gives a shortlist for each key. A key that has too many rows for one slice gets
/// several, which merge in the order of the matches.
class SpilledLookup {
public:
    /// Rows, in the order in which they came, with what `MatchTable::answer` would have given.
    struct Answered {
        Batch rows;
        Answers answers;
        RowErrors errors;
        /// The first row has been sent before, and its answer is more of its matches.
        bool continuesRow;
    };

    /// Reads the whole table, and throws as loading it would. Of the rows, `columns` are kept.
    SpilledLookup(const LookupPlan& plan, const RunContext& run, const ColumnSet& columns);

    /// From any thread.
    void hold(const Batch& rows, Output& output);
    /// After the last row.
    void match();
    /// One thread at a time, until it gives none. What it gives may run on any.
    std::function<Answered(Output&)> next();

    const SpilledTable& table() const { return table_; }
    uint64_t tableRows() const { return tableRows_; }

private:
    std::string_view answerFrom(std::span<const KeyedRow> records, std::string& room) const;

    const LookupPlan& plan_;
    const LookupTable& lookup_;
    const RunContext& run_;
    MatchTable packer_;
    SpilledTable table_;
    uint64_t tableRows_ = 0;
};

}
