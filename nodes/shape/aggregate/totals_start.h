#pragma once

#include "runtime/plan/node_type.h"

namespace rowflow {

/// The `start` by which a node declares that each of its rows sums up many of its input, so that part of the
/// input gives other values and not just fewer rows.
struct TotalsStart {
    decltype(BoundNode::start) start;

    std::unique_ptr<Operator> operator()(RunContext& run) const { return start(run); }
};

inline bool givesTotals(const BoundNode& node) {
    return node.start.target<TotalsStart>() != nullptr;
}

}
