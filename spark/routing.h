#pragma once

#include "runtime/columns/task_columns.h"
#include "runtime/plan/bind_context.h"

namespace rowflow::spark {

inline constexpr std::string_view ownPrefix = taskPrefix;

/// Where the rows of a batch go.
struct Destinations {
    /// For each row a task, or `noRow` for any.
    RowList parts;
    /// Empty unless the rows already have positions.
    std::vector<uint64_t> positions;
};

/// From many threads at once.
using Router = std::function<Destinations(const Batch&)>;

/// For a sender, by its entry in the stage's order. A row whose key has an error is sent on, for the node
/// itself to judge.
Router routerFor(const BindContext& node, const Json& sender, size_t task);

/// Evenly spaced keys of the rows that one task sends to a Sort.
class KeySample {
public:
    KeySample(const BindContext& node, const Json& sender);

    /// In row order.
    void add(const Batch& rows);
    Json json() const;

    /// The keys at which each task after the first begins, from the samples of all senders.
    static Json bounds(const std::vector<Json>& samples, size_t tasks);

private:
    std::function<ColumnPtr(const Batch&, RowErrors&)> keysOf_;
    std::vector<std::string> keys_;
    uint64_t step_ = 1;
    uint64_t rows_ = 0;
};

}
