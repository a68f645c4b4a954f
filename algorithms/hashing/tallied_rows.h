#pragma once

#include "algorithms/hashing/key_tally.h"
#include "runtime/run/operator.h"
#include "runtime/run/spool.h"

namespace rowflow {

/// For a node that must know all its keys before it sends a row: counts the distinct keys, while the rows
/// wait in a spool.
class TalliedRows {
public:
    /// Of the columns, only those in `kept` come back.
    TalliedRows(std::vector<ColumnType> types, ColumnSet kept, const RunContext& run);

    /// From any thread. The rows with errors are left out, and must have NULL keys.
    void add(const Batch& rows, const Keys& keys, const RowErrors& errors, Output& output);
    size_t keys() const { return tally_.size(); }

    // Once all are added.

    std::vector<KeyTally::Entry> takeKeys() { return tally_.takeEntries(); }
    size_t batches() const { return spool_.batches(); }
    uint64_t rows() const { return spool_.rows(); }
    /// A batch, and for each row the place of its key among those, or `noRow`.
    std::pair<Batch, RowList> read(size_t batch) const;
    size_t originOf(size_t batch) const { return spool_.originOf(batch); }

private:
    KeyTally tally_;
    Spool spool_;
};

}
