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

class FilterMover {
public:
    FilterMover(Planning& planning, PlannedNode& filter)
        : planning_(planning), plan_(planning.plan), filter_(filter) {}

    void move(const std::string& text) {
        const ExpressionFacts facts = planning_.factsOf(filter_);
        const Syntax condition = facts.parse(text);
        std::vector<const Syntax*> operands;
        addConjuncts(condition, operands);
        std::vector<MovedFilter> open{{filter_.inputWires.front()}};
        for (const Syntax* operand : operands) {
            if (!mentionsColumn(*operand))
                continue;
            const ExpressionPtr test =
                compileExpression(*operand, {}, facts.columns, facts.context, Type::Bool);
            open.front().conjuncts.push_back({test, test->columnsUsed()});
        }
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
    for (PlannedNode& node : planning.plan.nodes) {
        // On a stream, the clock and the named lookups may change while a row is on its way.
        if (const auto* filter = boundTrait<FiltersRows>(node);
            filter && !node.onStream && planning.whoSeesInput(node).empty())
            FilterMover(planning, node).move(filter->condition);
    }
}

}
