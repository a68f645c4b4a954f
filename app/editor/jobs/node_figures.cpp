#include "app/editor/jobs/node_figures.h"

namespace rowflow {

NodeFigures figuresOf(const PlannedNode& node, const NodeCounts& counts) {
    NodeFigures figures{node.id, node.name};
    if (!node.inputWires.empty())
        figures.rowsIn = counts.rowsIn();
    figures.rowsOut = rowsOut(node, counts);
    figures.errors = counts.outputs[node.type->errorPort()];
    for (size_t port = 0; port < counts.outputs.size(); ++port) {
        if (node.type->outputs[port].kind != PortKind::Service)
            figures.ports[node.type->outputs[port].name] = counts.outputs[port];
    }
    figures.seconds = counts.seconds;
    figures.matchRate = counts.matchRate();
    return figures;
}

std::vector<NodeFigures> mergedFigures(std::vector<NodeFigures> live, const std::vector<NodeFigures>& run) {
    for (const NodeFigures& node : run) {
        if (const auto own = std::ranges::find(live, node.id, &NodeFigures::id); own != live.end())
            own->seconds = node.seconds;
        else
            live.push_back(node);
    }
    return live;
}

}
