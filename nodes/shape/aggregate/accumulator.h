#pragma once

#include "expressions/expression.h"

#include <functional>

namespace rowflow {

/// The state of one aggregate, such as a SUM, for all groups. One thread at a time adds to it.
class Accumulator {
public:
    virtual ~Accumulator() = default;

    /// Makes sure that there are this many groups.
    virtual void grow(size_t groups) = 0;
    /// For the batches in order. `groups` has each row's group, or `noRow` to leave the row out.
    virtual void add(std::span<const uint32_t> groups, std::span<const ColumnPtr> arguments) = 0;
    /// From any thread, once all is added. Errors count from `first`.
    virtual ColumnPtr results(size_t first, size_t count, RowErrors& errors) const = 0;
    virtual size_t bytes() const = 0;
};

/// One aggregate function for one type of argument.
struct Aggregator {
    /// What each argument is converted to; absent where it is taken as it is.
    std::vector<std::optional<Type>> arguments;
    ColumnType result;
    std::function<std::unique_ptr<Accumulator>()> start;
    /// A NULL is a value to it, and is not left out.
    bool seesNulls = false;
    /// Its argument must be `orderable`.
    bool compares = false;
};

/// For their help only: it is the Aggregate node that computes them.
void registerAggregates(FunctionRegistry& functions);

bool isAggregate(std::string_view name);

/// `name` is in capitals. `argument` is null for COUNT(*).
Aggregator aggregatorFor(std::string_view name, const ColumnType* argument);

}
