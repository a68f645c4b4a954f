#include "expressions/expression_setting.h"
#include "planner/push_down.h"
#include "planner/reversed_filter.h"

namespace rowflow {
namespace {

class Filter : public Operator {
public:
    /// `reversed` may be null.
    Filter(ExpressionPtr condition, ExpressionPtr reversed)
        : condition_(std::move(condition)), reversed_(std::move(reversed)) {}

    void process(size_t, const Batch& rows, Output& output) override {
        RowErrors errors;
        ColumnPtr truth = reversed_ ? reversed_->evaluate(rows, errors) : nullptr;
        // Which rows fail, and why, is for the condition as it was written to say.
        if (!truth || !errors.empty())
            truth = condition_->evaluate(rows, errors = {});
        // Each row is written to both lists and counted in one, since a branch would be mispredicted.
        RowList kept(rows.rows + 1);
        RowList rejected(rows.rows + 1);
        size_t keptCount = 0;
        size_t rejectedCount = 0;
        for (uint32_t row = 0; row < rows.rows; ++row) {
            const bool isTrue = truth->values<bool>()[row];
            kept[keptCount] = rejected[rejectedCount] = row;
            if (!errors.has(row)) {
                keptCount += isTrue ? 1 : 0;
                rejectedCount += isTrue ? 0 : 1;
            }
        }
        output.fail(rows, errors);
        output.send(0, rows, std::span(kept).first(keptCount));
        output.send(1, rows, std::span(rejected).first(rejectedCount));
    }

private:
    ExpressionPtr condition_;
    ExpressionPtr reversed_;
};

BoundNode bindFilter(BindContext& node) {
    const std::string& text = node["condition"].text();
    const ExpressionPtr condition = compileSetting(node, "condition", text, node.input(), Type::Bool);
    node.setOutput("out", node.input());
    node.setOutput("rejected", node.input());
    // On a stream a named lookup may change, and with it the keys that have a value.
    const ExpressionPtr reversed =
        condition->usesContext() && !node.onStream() ? reversedCondition(node, text) : nullptr;
    pushDown(node, text);

    return {.start =
                [condition, reversed](RunContext& run) {
                    return std::make_unique<Filter>(condition, run.tuning.rewrites ? reversed : nullptr);
                },
            .needs = passesThrough(condition->columnsUsed()),
            .streams = true,
            .properties = {.rowWise = true,
                           .lineage = sameColumns(node.input().size()),
                           .inspects = condition->columnsUsed()}};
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
                          .help = "Such as `qty > 0 AND country = 'DE'`.",
                          .required = true}},
            .bind = bindFilter};
}

}
