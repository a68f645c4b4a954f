#include "planner/passes.h"
#include "planner/prefilter.h"
#include "runtime/text/utf8.h"

#include <algorithm>
#include <set>

namespace rowflow {
namespace {

void addConjuncts(const Syntax& condition, std::vector<const Syntax*>& conjuncts) {
    if (!isOperator(condition, "AND"))
        return conjuncts.push_back(&condition);
    for (const Syntax& operand : condition.children)
        addConjuncts(operand, conjuncts);
}

/// What is left of a filter on one wire before it, with all columns by their positions on that wire.
struct MovedFilter {
    size_t wire;
    std::vector<Prefilter::Conjunct> conjuncts;
    std::vector<Prefilter::Check> checks;
};

MovedFilter conditionOf(const Planning& planning, const PlannedNode& node, const FiltersRows& filter) {
    const ExpressionFacts facts = planning.factsOf(node);
    const Syntax condition = facts.parse(filter.condition);
    std::vector<const Syntax*> operands;
    addConjuncts(condition, operands);
    MovedFilter whole{node.inputWires.front()};
    for (const Syntax* operand : operands) {
        if (!mentionsColumn(*operand))
            continue;
        const ExpressionPtr expression =
            compileExpression(*operand, {}, facts.columns, facts.context, Type::Bool);
        // A row that fails is NULL, and goes on to fail in the filter.
        const auto test = [expression](const Batch& rows, const Wire::OperatorOf&) {
            RowErrors errors = RowErrors::withoutMessages();
            return expression->evaluate(rows, errors);
        };
        whole.conjuncts.push_back({test, expression->columnsUsed(), expression->columnsUsed()});
    }
    return whole;
}

/// None unless the node drops the rows of its first input that have no match.
std::optional<MovedFilter> keyFilterOf(const Plan& plan, size_t index) {
    const PlannedNode& node = plan.nodes[index];
    const auto* drops = boundTrait<DropsUnmatchedRows>(node);
    const auto* skips = boundTrait<SkipsRows>(node);
    const std::optional<std::vector<size_t>> keys = skips ? skips->checkedColumns.front() : std::nullopt;
    if (!drops || !keys || !node.warnings.empty())
        return std::nullopt;
    const auto test = [index, haveMatches = drops->haveMatches](const Batch& rows,
                                                                const Wire::OperatorOf& operatorOf) {
        const Operator* matcher = operatorOf(index);
        return matcher ? haveMatches(*matcher, rows) : nullptr;
    };
    const auto wire =
        std::ranges::find(node.inputWires, size_t{0}, [&](size_t each) { return plan.wires[each].input; });
    return MovedFilter{*wire, {{test, *keys, *keys}}, {{index, 0, *keys, *keys}}};
}

class FilterMover {
public:
    /// `filter` is the node that drops the rows in the end.
    FilterMover(Planning& planning, PlannedNode& filter)
        : planning_(planning), plan_(planning.plan), filter_(filter) {}

    void move(MovedFilter whole) {
        std::vector<MovedFilter> open{std::move(whole)};
        while (!open.empty()) {
            const MovedFilter moved = std::move(open.back());
            open.pop_back();
            const Wire& wire = plan_.wires[moved.wire];
            if (wire.fromPort != 0 || !mayPass(plan_.nodes[wire.from]))
                continue;
            for (const size_t input : plan_.nodes[wire.from].inputWires) {
                if (std::optional<MovedFilter> earlier = movedTo(input, moved))
                    open.push_back(std::move(*earlier));
            }
        }
    }

private:
    /// A node's warning comes with its rate of matches, even in a quiet run.
    bool mayPass(const PlannedNode& node) const {
        return (boundTrait<SkipsRows>(node) || (Planning::onlyReshapes(node) && !planning_.mayFail(node))) &&
               node.warnings.empty() && planning_.whoSeesInput(node).empty() &&
               planning_.whoSeesOutput(node).empty();
    }

    /// Changes columns of a node's first output into those of its input `wire`. False unless that has all of
    /// them, with the same types.
    bool traceBack(std::vector<size_t>& columns, const Wire& wire, const Schema& output) const {
        const std::optional<BoundNode>& bound = plan_.nodes[wire.to].bound;
        for (size_t& column : columns) {
            const std::optional<InputColumn> from = bound && column < bound->properties.lineage.size()
                                                        ? bound->properties.lineage[column]
                                                        : std::nullopt;
            if (!from || from->input != wire.input ||
                planning_.columnsOn(wire)[from->column].type != output[column].type)
                return false;
            column = from->column;
        }
        return true;
    }

    /// Takes the filter from a node's first output to one of its inputs, and places it there if that saves
    /// the node work.
    std::optional<MovedFilter> movedTo(size_t index, const MovedFilter& later) {
        const Wire& wire = plan_.wires[index];
        const Schema& output = planning_.columnsOn(plan_.wires[later.wire]);
        MovedFilter moved{index, {}, later.checks};
        for (Prefilter::Conjunct conjunct : later.conjuncts) {
            if (traceBack(conjunct.columns, wire, output))
                moved.conjuncts.push_back(std::move(conjunct));
        }
        if (moved.conjuncts.empty() || !std::ranges::all_of(moved.checks, [&](Prefilter::Check& check) {
                return traceBack(check.columns, wire, output);
            }))
            return std::nullopt;
        const auto* skips = boundTrait<SkipsRows>(plan_.nodes[wire.to]);
        if (!skips)
            return moved;
        const std::optional<std::vector<size_t>> checked =
            wire.input < skips->checkedColumns.size() ? skips->checkedColumns[wire.input] : std::nullopt;
        if (!checked)
            return std::nullopt;
        moved.checks.push_back({wire.to, wire.input, *checked, *checked});
        place(moved);
        return moved;
    }

    void place(const MovedFilter& moved) {
        Wire& wire = plan_.wires[moved.wire];
        wire.prefilters.emplace_back(
            std::bind_front(&Prefilter::apply, std::make_shared<Prefilter>(moved.conjuncts, moved.checks)));

        std::set<size_t> columns;
        for (const Prefilter::Conjunct& conjunct : moved.conjuncts)
            columns.insert(conjunct.columns.begin(), conjunct.columns.end());
        std::vector<std::string> names;
        names.reserve(columns.size());
        for (const size_t column : columns)
            names.push_back(inQuotes(planning_.columnsOn(wire)[column].name));
        const PlannedNode& reader = plan_.nodes[wire.to];
        planning_.rewrote(filter_, fmt::format("also tests {} at \"{}\" of {}, in a run that shows no counts",
                                               fmt::join(names, ", "), reader.type->inputs[wire.toPort].name,
                                               reader.title()));
    }

    Planning& planning_;
    Plan& plan_;
    PlannedNode& filter_;
};

}

void placePrefilters(Planning& planning) {
    if (planning.options.showsCounts)
        return;
    for (size_t index = 0; index < planning.plan.nodes.size(); ++index) {
        PlannedNode& node = planning.plan.nodes[index];
        // On a stream, the clock and the named lookups may change while a row is on its way.
        if (!node.bound || node.onStream || !planning.whoSeesInput(node).empty())
            continue;
        if (const auto* filter = boundTrait<FiltersRows>(node))
            FilterMover(planning, node).move(conditionOf(planning, node, *filter));
        else if (std::optional<MovedFilter> byKeys = keyFilterOf(planning.plan, index))
            FilterMover(planning, node).move(std::move(*byKeys));
    }
}

}
