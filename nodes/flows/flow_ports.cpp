#include "nodes/read/rows.h"
#include "nodes/traits/find_trait.h"
#include "runtime/plan/flow_traits.h"

namespace rowflow {
namespace {

/// In a flow that is a part of another, it gets that one's rows and is not bound so.
BoundNode bindFlowInput(BindContext& node) {
    constexpr const char* advice = "Use this flow in a Flow node, or give it rows with flowrun test.";
    if (node["columns"].items().empty())
        throw FlowError("it has no rows while its flow stands alone. {} To work on the flow here, give it "
                        "sample \"columns\" and \"rows\".",
                        advice);
    BoundNode bound = bindTypedRows(node);
    bound.start = [start = bound.start, advice](RunContext& run) {
        if (!run.dryRun)
            throw RunError("its rows are only a sample for previews. {}", advice);
        return start(run);
    };
    bound.properties.traits = {};
    return bound;
}

}

NodeType flowInputNode() {
    Settings sample = typedRowsSettings();
    sample[0].required = false;
    sample[0].help = "Those of a sample, for previews while the flow stands alone.";
    return {.type = "flowInput",
            .title = "Flow Input",
            .category = "Read",
            .summary = "The rows that another flow wires to this one. Its id is the name of that port.",
            .role = Role::Source,
            .outputs = {{"out", "The rows."}},
            .settings = sample,
            .bind = bindFlowInput,
            .traits = traitsOf(FlowPort{.isInput = true}),
            .keywords = {"sub-flow", "mapping input", "port"}};
}

NodeType flowOutputNode() {
    return {.type = "flowOutput",
            .title = "Flow Output",
            .category = "Write",
            .summary = "The rows that this flow gives to another. Its id is the name of that port.",
            .role = Role::Sink,
            .inputs = {{"in", "The rows."}},
            .bind = [](BindContext&) { return batchWise([](const Batch&, Output&) {}); },
            .traits = traitsOf(FlowPort{}),
            .keywords = {"sub-flow", "mapping output", "port", "return"}};
}

}
