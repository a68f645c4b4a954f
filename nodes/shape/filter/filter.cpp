#include "expressions/expression_setting.h"
#include "nodes/shape/filter/filter_outputs.h"
#include "nodes/shape/filter/window_filter.h"
#include "nodes/traits/find_trait.h"
#include "nodes/windows/step_binder.h"
#include "planner/traits.h"

namespace rowflow {
namespace {

class Filter : public Operator {
public:
    /// `quicker` may be null.
    Filter(ExpressionPtr condition, ExpressionPtr quicker)
        : condition_(std::move(condition)), quicker_(std::move(quicker)) {}

    void process(size_t, const Batch& rows, Output& output) override {
        RowErrors errors;
        ColumnPtr truth = quicker_ ? quicker_->evaluate(rows, errors) : nullptr;
        // Which rows fail, and why, is for the condition as it was written to say.
        if (!truth || !errors.empty())
            truth = condition_->evaluate(rows, errors = {});
        output.fail(rows, errors);
        splitByTruth(rows, *truth, errors, output);
    }

private:
    ExpressionPtr condition_;
    ExpressionPtr quicker_;
};

BoundNode bindFilter(BindContext& node) {
    const std::string& text = node["condition"].text();
    node.setOutput("out", node.input());
    node.setOutput("rejected", node.input());
    if (hasWindows(text, node.registry.functions))
        return inSetting("condition", [&] { return bindWindowFilter(node, text); });
    const ExpressionPtr condition = compileSetting(node, "condition", text, node.input(), Type::Bool);
    const auto testingWith = [condition](const ExpressionPtr& quicker) -> StartOperator {
        return [condition, quicker](RunContext&) { return std::make_unique<Filter>(condition, quicker); };
    };
    return {.start = testingWith(nullptr),
            .needs = passesThrough(condition->columnsUsed()),
            .streams = true,
            .properties = {.rowWise = true,
                           .lineage = sameColumns(node.input().size()),
                           .inspects = condition->columnsUsed(),
                           .traits = traitsOf(FiltersRows{text, testingWith})}};
}

}

NodeType filterNode() {
    return {.type = "filter",
            .title = "Filter",
            .category = "Shape",
            .summary = "Splits the rows by a condition.",
            .inputs = {{"in", "The rows."}},
            .outputs = {{"out", "The rows for which the condition is true."},
                        {"rejected", "The rows for which it is false or NULL."}},
            .settings = {{.key = "condition",
                          .kind = SettingKind::Expression,
                          .label = "Condition",
                          .help = "Such as `qty > 0 AND country = 'DE'`, or `ROW_NUMBER() OVER (PARTITION BY "
                                  "country ORDER BY qty DESC) <= 3`.",
                          .required = true,
                          .takesWindows = true,
                          .picker = Setting::Picker::Condition}},
            .bind = bindFilter,
            .keywords = {"where", "keep rows", "remove rows", "delete rows", "exclude"}};
}

}
