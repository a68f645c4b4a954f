#pragma once

#include "algorithms/sorting/row_sorter.h"
#include "nodes/shape/aggregate/group_table.h"

namespace rowflow {

/// The groups that did not fit an Aggregate's table. Their rows are sorted by group and summed up a table at
/// a time, and the results are sorted back into the order of their first rows.
class SpilledGroups {
public:
    SpilledGroups(const AggregatePlan& plan, std::vector<ColumnType> cellTypes, const RunContext& run);

    /// In order. The rows have the plan's cells.
    void add(Batch rows, const Keys& keys);
    /// After the last row.
    void finish();
    /// Once finished, as `GroupTable::clash`.
    const std::optional<SpellingClash>& clash() const { return clash_; }

    /// The next groups, as `GroupTable::results` gives them, until it gives no task.
    std::function<Batch()> next();

private:
    void keepResults(const GroupTable& table);

    const AggregatePlan& plan_;
    const RunContext& run_;
    /// The cells, and last the number of the row.
    std::vector<ColumnType> rowTypes_;
    std::vector<ColumnType> resultTypes_;
    std::unique_ptr<RowSorter> byGroup_;
    RowSorter byFirstRow_;
    std::optional<SpellingClash> clash_;
};

}
