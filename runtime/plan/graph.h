#pragma once

#include "runtime/plan/inner_flows.h"

namespace rowflow {

/// A plan with only its nodes' names, types and phases and its wires, in an order that can run.
/// Unknown types, edges that cannot be, and cycles are its problems; those edges are left out.
Plan planGraph(const ExpandedFlow& flow, const Registry& registry);

/// For each node, whether it is one of `starts` or can be reached from one, with or against the wires.
std::vector<bool> downstreamOf(const Plan& plan, const std::vector<size_t>& starts);
std::vector<bool> upstreamOf(const Plan& plan, const std::vector<size_t>& starts);
/// The same, by `after` too.
std::vector<bool> followersOf(const Plan& plan, const std::vector<size_t>& starts);
std::vector<bool> precedersOf(const Plan& plan, const std::vector<size_t>& starts);

}
