#pragma once

#include "nodes/enrich/lookup/lookup_plan.h"
#include "runtime/run/spool.h"

namespace rowflow {

/// Stands for a connection, so that a Lookup binds to the columns of its input `reference` as to a table's.
/// That table has no rows; each run puts those of a WiredRows in its place.
LookupTarget wiredTarget(const Schema& columns);

/// The rows that reach `reference` in one run.
class WiredRows {
public:
    WiredRows(const LookupTable& bound, const RunContext& run);

    /// As it was bound, with a table of these rows. That can be scanned once the last has been added.
    const std::shared_ptr<const LookupTable>& lookup() const { return lookup_; }

    /// From any thread.
    void add(const Batch& rows, Output& output);
    /// Once the table has been read.
    void forget();

private:
    std::shared_ptr<Spool> rows_;
    std::shared_ptr<const LookupTable> lookup_;
};

/// A Lookup's plan for one run. Where its table is wired, that has the rows of `reference`.
struct WiredPlan {
    WiredPlan(std::shared_ptr<const LookupPlan> bound, const RunContext& run);

    std::shared_ptr<const LookupPlan> plan;
    /// Null unless the table is wired.
    std::unique_ptr<WiredRows> reference;
};

}
