#pragma once

#include "expressions/syntax/syntax.h"
#include "runtime/functions/aggregate.h"
#include "runtime/run/run_context.h"

namespace rowflow {

/// One call of an aggregate function, for a group or for a window.
struct AggregateCall {
    /// With the call's FILTER and ORDER BY built in.
    Aggregator aggregator;
    /// What its accumulator gets.
    std::vector<ExpressionPtr> arguments;
    /// With DISTINCT: what tells which values are the same. It may be the first of the arguments.
    ExpressionPtr distinctBy;
    /// Of its first argument, for messages.
    std::string name;
};

/// Null unless it is a call of one, with or without OVER.
const AggregateFunction* aggregateCalledBy(const Syntax& syntax, const FunctionRegistry& functions);

/// For such a call in `text`. Its clause OVER is for the caller. Throws ExpressionError.
AggregateCall bindAggregateCall(const Syntax& call, std::string_view text, const Schema& columns,
                                const ExpressionContext& context);

/// The aggregator's accumulator, such that no one state outgrows the run's memory.
std::shared_ptr<const Accumulator> accumulatorFor(const Aggregator& aggregator, const RunContext& run);

}
