#pragma once

#include "algorithms/sorting/row_sorter.h"
#include "nodes/read/new_rows.h"

#include <boost/unordered/unordered_flat_set.hpp>

namespace rowflow {

/// Puts the new rows of an incremental load in the order of their progress values, so that an upsert ends
/// with the latest version of each key. For one thread at a time.
class VersionOrder {
public:
    /// Rows that differ in `key` are no versions of each other. With `mayRepeat`, a row that comes late is
    /// followed again by the later versions that earlier runs gave.
    VersionOrder(const Schema& schema, std::vector<size_t> key, bool mayRepeat, const RunContext& run);

    /// `places` are as `NewRows::placesOf` gives them. The `known` rows were given by earlier runs.
    void add(const Batch& rows, const ColumnPtr& places, const RowList& picked, const RowList& known);
    /// After the last row.
    void sort() { sorter_.sort(); }
    /// None after the last.
    std::optional<Batch> next();

    /// How many later versions it could not give again.
    size_t overwrittenRows() const { return overwrittenRows_; }

private:
    void append(const Batch& rows, const ColumnPtr& places, const RowList& chosen, bool areNew);

    /// The source's columns, and one that says whether the row is new.
    std::vector<ColumnType> types_;
    std::vector<size_t> key_;
    bool mayRepeat_;
    RowSorter sorter_;
    size_t knownRowsLeft_ = 0;
    /// Of the new rows that have come before a known one.
    boost::unordered_flat_set<uint64_t> lateKeys_;
    size_t overwrittenRows_ = 0;
    uint64_t rowsGiven_ = 0;
};

}
