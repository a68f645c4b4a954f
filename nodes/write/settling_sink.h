#pragma once

#include "expressions/expression.h"
#include "nodes/write/guarded_writer.h"

namespace rowflow {

/// A Write SQL whose rows have an outcome only once the database has them all.
struct SettlingPlan {
    TableLoad load;
    Schema input;
    /// Those of the input that are the request's first columns.
    std::vector<size_t> written;
    /// For a history: its last.
    ExpressionPtr validFrom;
    /// For each column of `returning`, its place in `out`.
    std::vector<size_t> returnedAt;
    size_t outputColumns = 0;
    std::optional<uint64_t> allowedErrors;

    // For a sync.
    bool allowsEmpty = false;
    /// By each earlier node that may set rows aside: where its error rows have the keys, if that is known.
    std::map<size_t, std::optional<std::vector<size_t>>> keysOfErrorRows;

    /// For `out`: with these columns of `returning`.
    Batch withReturned(Batch rows, std::span<const ColumnPtr> returned) const;
};

/// It must be bound as sequential. On a stream it settles each batch.
std::unique_ptr<Operator> startSettlingSink(std::shared_ptr<const SettlingPlan> plan, RunContext& run);

}
