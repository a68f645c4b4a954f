#pragma once

#include "planner/expression_facts.h"
#include "planner/traits.h"
#include "runtime/plan/plan.h"
#include "runtime/run/run.h"

namespace rowflow {

/// Null unless the node is bound and has it.
template <class Trait>
const Trait* boundTrait(const PlannedNode& node) {
    return node.bound ? node.bound->properties.traits.find<Trait>() : nullptr;
}

/// The plan of one run while the passes rewrite it, and what more than one of them asks of it.
struct Planning {
    Plan& plan;
    const RunOptions& options;

    const Schema& columnsOn(const Wire& wire) const;
    ExpressionContext contextOf(const PlannedNode& node) const;
    /// About the columns of a node that has one input.
    ExpressionFacts factsOf(const PlannedNode& node) const;

    /// Whether each row of its first output is one row of its only input, and it does nothing else.
    static bool onlyReshapes(const PlannedNode& node);
    /// For such a node. False only if it is certain that no row gives an error.
    bool mayFail(const PlannedNode& node) const;

    // Why it would show if rows were left out, to follow the node's title; or empty.

    /// Rows of its input.
    std::string whoSeesInput(const PlannedNode& node) const;
    /// Rows of its first output, apart from the node that it feeds.
    std::string whoSeesOutput(const PlannedNode& node) const;

    /// For a node that is bound.
    static void restart(PlannedNode& node, StartOperator start);
    void rewrote(PlannedNode& node, const std::string& line) const;
    void explain(PlannedNode& node, const std::string& line) const;
};

}
