#include "planner/planning.h"

#include "expressions/expression_setting.h"
#include "runtime/columns/column_index.h"
#include "runtime/plan/flow_resources.h"
#include "runtime/scheduler/events.h"

#include <algorithm>

namespace rowflow {
namespace {

bool isTapped(const RunOptions& options, const PlannedNode& node, size_t port) {
    return std::ranges::count(options.taps, PortName{node.id, node.type->outputs[port].name}) > 0;
}

}

const Schema& Planning::columnsOn(const Wire& wire) const {
    const std::optional<Schema>& columns = plan.nodes[wire.from].outputs[wire.fromPort].schema;
    static const Schema none;
    return columns ? *columns : none;
}

ExpressionContext Planning::contextOf(const PlannedNode& node) const {
    return expressionContextOf(node.resources ? *node.resources : *plan.resources, node);
}

ExpressionFacts Planning::factsOf(const PlannedNode& node) const {
    return {columnsOn(plan.wires[node.inputWires.front()]), contextOf(node)};
}

bool Planning::onlyReshapes(const PlannedNode& node) {
    if (!node.bound || node.inputWires.size() != 1)
        return false;
    const Properties& properties = node.bound->properties;
    const bool onlyCopies =
        properties.rowWise && !properties.raisesRowErrors && !properties.lineage.empty() &&
        std::ranges::count(properties.lineage, std::optional<InputColumn>()) == 0 &&
        node.type->role == Role::Transform && !node.bound->wantsAllRows && node.writes.empty();
    return onlyCopies || boundTrait<FiltersRows>(node) || boundTrait<ComputesFields>(node);
}

bool Planning::mayFail(const PlannedNode& node) const {
    const ExpressionFacts input = factsOf(node);
    if (const auto* filter = boundTrait<FiltersRows>(node))
        return input.mayFailAsCondition(input.parse(filter->condition));
    const auto* computed = boundTrait<ComputesFields>(node);
    if (!computed)
        return false;
    Schema columns = input.columns;
    ColumnIndex index(columns);
    const ExpressionFacts facts(columns, input.context);
    for (const auto& [expression, field, position] : computed->fields) {
        if (facts.mayFail(facts.parse(expression)))
            return true;
        columns.resize(std::max(columns.size(), position + 1));
        columns[position] = field;
    }
    return false;
}

std::string Planning::whoSeesInput(const PlannedNode& node) const {
    if (reportsCounts(node))
        return "reports its counts of rows on \"notify\"";
    for (size_t port = 1; port < node.outputs.size(); ++port) {
        const Port& declared = node.type->outputs[port];
        if (isTapped(options, node, port))
            return fmt::format("is shown at \"{}\"", declared.name);
        // No row that would be an error is left out.
        if (declared.kind == PortKind::Rows && !node.outputs[port].wires.empty())
            return fmt::format("has \"{}\" wired", declared.name);
    }
    return {};
}

std::string Planning::whoSeesOutput(const PlannedNode& node) const {
    return node.outputs.front().wires.size() > 1 ? "also feeds another node"
           : isTapped(options, node, 0)          ? "is shown"
                                                 : "";
}

void Planning::restart(PlannedNode& node, StartOperator start) {
    if (node.bound)
        node.bound->start = std::move(start);
}

void Planning::rewrote(PlannedNode& node, const std::string& line) const {
    node.rewrites.push_back(plan.references->redact(line));
}

void Planning::explain(PlannedNode& node, const std::string& line) const {
    node.explanation.push_back(plan.references->redact(line));
}

}
