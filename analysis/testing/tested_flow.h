#pragma once

#include "analysis/testing/flow_test.h"
#include "runtime/plan/plan.h"

namespace rowflow {

/// The part of a test's flow that feeds what it expects, with the given rows in place. It contacts no server.
struct TestedFlow {
    Plan plan;
    /// The output that each expectation is about.
    std::vector<PortName> ports;
};

/// `environment` is that of the flow, with a state folder of the test's own. Throws an Error.
TestedFlow bindTestedFlow(const FlowTest& test, const FlowDocument& flow, const Registry& registry,
                          Environment environment);

}
