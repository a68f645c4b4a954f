#include "nodes/shape/stacked_type.h"
#include "nodes/traits/goes_by_column_names.h"
#include "runtime/columns/convert.h"
#include "runtime/plan/bind_context.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

struct UnionPlan {
    Schema columns;
    /// For each input, the place in `columns` of each of its own.
    std::vector<std::vector<size_t>> places;
};

class UnionOperator : public Operator {
public:
    UnionOperator(std::shared_ptr<const UnionPlan> plan, const RunContext& run)
        : plan_(std::move(plan)), needed_(markedIn(run.needed.outputs.front())) {}

    void process(size_t input, const Batch& batch, Output& output) override {
        Batch rows = spreadColumns(batch, plan_->places[input], plan_->columns.size());
        std::vector<ColumnPtr> columns(rows.columns.size());
        for (const size_t index : needed_) {
            const ColumnType& type = plan_->columns[index].type;
            columns[index] =
                rows.columns[index] ? widen(rows.columns[index], type) : makeNullColumn(type, rows.rows);
        }
        rows.columns = std::move(columns);
        output.send(0, rows);
    }

private:
    std::shared_ptr<const UnionPlan> plan_;
    std::vector<size_t> needed_;
};

BoundNode bindUnion(BindContext& node) {
    auto plan = std::make_shared<UnionPlan>();
    const std::vector<Schema> inputs = node.inputs();
    for (const Schema& input : inputs)
        plan->places.push_back(stackColumns(input, plan->columns));
    node.setOutput("out", plan->columns);

    std::vector<size_t> inputsWith(plan->columns.size());
    ColumnSet becomesText(plan->columns.size());
    for (size_t input = 0; input < inputs.size(); ++input) {
        for (size_t column = 0; column < inputs[input].size(); ++column) {
            const size_t place = plan->places[input][column];
            ++inputsWith[place];
            if (plan->columns[place].type.type == Type::Text && inputs[input][column].type.type != Type::Text)
                becomesText[place] = true;
        }
    }
    const auto namesWhere = [&](const auto& holds) {
        std::vector<std::string> names;
        for (size_t place = 0; place < plan->columns.size(); ++place) {
            if (holds(place))
                names.push_back(inQuotes(plan->columns[place].name));
        }
        return fmt::format("{}", fmt::join(names, ", "));
    };
    const std::string lacking = namesWhere([&](size_t place) { return inputsWith[place] < inputs.size(); });
    // Where one input has every column, the others only leave some out. Otherwise one may be renamed.
    if (std::ranges::none_of(inputs,
                             [&](const Schema& input) { return input.size() == plan->columns.size(); }))
        node.warn(fmt::format(
            "The inputs have different columns, so {} are NULL in some rows. If two of them are one "
            "column, rename one in a Select; if not, add each as NULL in a Compute.",
            lacking));
    else if (!lacking.empty())
        node.remark("gives NULL where an input lacks " + lacking);
    if (const std::string mixed = namesWhere([&](size_t place) -> bool { return becomesText[place]; });
        !mixed.empty())
        node.warn(fmt::format(
            "The inputs have no common type but text for {}. Check that they hold the same thing, and "
            "CAST them to one type.",
            mixed));

    return {.start = [plan](RunContext& run) { return std::make_unique<UnionOperator>(plan, run); },
            .needs =
                [plan](size_t input, const std::vector<ColumnSet>& outputs, ColumnSet& needed) {
                    for (size_t column = 0; column < needed.size(); ++column)
                        needed[column] = outputs.front()[plan->places[input][column]];
                },
            .streams = true,
            .properties = {.rowWise = true, .raisesRowErrors = false}};
}

}

NodeType unionNode() {
    return {.type = "union",
            .title = "Union",
            .category = "Shape",
            .summary = "Stacks the rows of several inputs, matching their columns by name.",
            .inputs = {{.name = "in",
                        .help = "Any number of wires, read in the order of the flow's edges.",
                        .many = true}},
            .outputs = {{"out", "All the rows, with every column that any input has."}},
            .bind = bindUnion,
            .traits = traitsOf(GoesByColumnNames{}),
            .keywords = {"append", "stack", "concatenate", "combine", "merge"}};
}

}
