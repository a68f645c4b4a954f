#include "nodes/column_origin.h"

#include <algorithm>

namespace rowflow {

std::optional<ColumnOrigin> originOfInput(const Plan& plan, size_t node, size_t column) {
    for (InputColumn from{0, column};;) {
        const auto wire = std::ranges::find_if(
            plan.wires, [&](const Wire& each) { return each.to == node && each.input == from.input; });
        if (wire == plan.wires.end() || wire->fromPort != 0)
            return std::nullopt;
        node = wire->from;
        const std::optional<BoundNode>& bound = plan.nodes[node].bound;
        const std::optional<InputColumn> earlier = bound && from.column < bound->properties.lineage.size()
                                                       ? bound->properties.lineage[from.column]
                                                       : std::nullopt;
        if (!earlier)
            return ColumnOrigin{node, from.column};
        from = *earlier;
    }
}

}
