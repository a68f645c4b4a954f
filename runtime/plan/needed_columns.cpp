#include "runtime/plan/needed_columns.h"

#include <algorithm>
#include <set>

namespace rowflow {

std::vector<NeededColumns> neededColumns(const Plan& plan, bool rewrites,
                                         const std::vector<PortName>& shown) {
    const bool prunes = rewrites && plan.rewrites["pruneColumns"].isTrue();
    const std::set<PortName> whole(shown.begin(), shown.end());
    std::vector<NeededColumns> needed(plan.nodes.size());
    for (size_t index = plan.nodes.size(); index-- > 0;) {
        const PlannedNode& node = plan.nodes[index];
        std::vector<ColumnSet>& outputs = needed[index].outputs;
        for (const PlannedPort& port : node.outputs) {
            const bool all = !prunes || whole.contains({node.id, node.type->outputs[outputs.size()].name});
            ColumnSet& columns = outputs.emplace_back(port.schema ? port.schema->size() : 0, all);
            for (const size_t wire : port.wires) {
                for (const size_t column :
                     markedIn(needed[plan.wires[wire].to].inputs[plan.wires[wire].input]))
                    columns[column] = true;
            }
        }
        // An error row is the whole row as it came in.
        const bool choosy =
            prunes && node.bound && node.bound->needs && markedIn(outputs[node.type->errorPort()]).empty();
        for (const size_t wire : node.inputWires) {
            const Wire& ends = plan.wires[wire];
            const std::optional<Schema>& schema = plan.nodes[ends.from].outputs[ends.fromPort].schema;
            std::vector<ColumnSet>& inputs = needed[index].inputs;
            inputs.resize(std::max(inputs.size(), ends.input + 1));
            inputs[ends.input].assign(schema ? schema->size() : 0, !choosy);
            if (choosy && schema)
                node.bound->needs(ends.input, {outputs.begin(), outputs.end() - 2}, inputs[ends.input]);
        }
    }
    return needed;
}

}
