// Any text is either refused or is a flow that saves and loads as itself, also after an edit.

#include "runtime/plan/graph.h"
#include "tests/fuzz/finding.h"

namespace rowflow::test {
namespace {

/// Enough for the edges of the seeds to fit, so that wires and cycles are looked at.
const Registry& portsOnly() {
    static const Registry registry = [] {
        Registry types;
        types.add(NodeType{.type = "readCsv", .role = Role::Source, .outputs = {{"out"}}});
        types.add(NodeType{.type = "writeCsv", .role = Role::Sink, .inputs = {{"in"}}});
        for (const char* type : {"lookup", "compute", "filter"})
            types.add(NodeType{.type = type, .inputs = {{"in"}}, .outputs = {{"out"}}});
        return types;
    }();
    return registry;
}

void checkSaving(const FlowDocument& flow, std::string_view previous) {
    const std::string plain = formatFlow(flow);
    requireSame("A flow and the same saved", plain, formatFlow(parseFlowText(plain, "saved")));
    const FlowDocument inPlace = parseFlowText(formatFlow(flow, previous), "saved in place");
    requireSame("A flow and the same saved in its old layout", plain, formatFlow(inPlace));
}

void expandSettings(const FlowDocument& flow) {
    // Untrusted, so that no reference reads a file, variable or secret.
    References references(flow.parameters, {.trusted = false});
    for (const NodeEntry& node : flow.nodes) {
        for (const Json::Member& setting : node.config.members()) {
            try {
                references.expand(setting.value.text());
            } catch (const Error&) {
                continue;
            }
        }
    }
}

void checkFlow(std::string_view text) {
    FlowDocument flow;
    try {
        flow = parseFlowText(text, "fuzzed");
    } catch (const FlowError&) {
        return;
    }
    planGraph({flow}, portsOnly());
    expandSettings(flow);
    checkSaving(flow, text);
    if (!flow.edges.empty())
        flow.edges.erase(flow.edges.begin());
    if (!flow.nodes.empty())
        flow.nodes.back().position = Position{8, 16};
    flow.notes.push_back({"added"});
    checkSaving(flow, text);
}

}
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    rowflow::test::checkFlow({reinterpret_cast<const char*>(data), size});
    return 0;
}
