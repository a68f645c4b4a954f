#pragma once

// The traits of node types by which one flow becomes a part of another.

namespace rowflow {

/// It stands for the flow file at its setting `path`, whose `parameters` it sets. With `forEach` it runs that
/// flow itself. Otherwise that flow's nodes take its place in the plan.
struct UsesFlow {};

/// Its id names a port of its flow.
struct FlowPort {
    bool isInput = false;
};

/// The nodes after it may refer to parameters that only its rows give.
struct SetsParameters {};

/// It is in a plan only to join an inner flow to the outer one.
struct JoinsFlows {
    /// It has the id of the node that uses the flow, and follows all the nodes of that.
    bool standsForFlow = false;
};

}
