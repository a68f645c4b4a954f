#include "expressions/expression_setting.h"
#include "nodes/traits/find_trait.h"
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
    ExpressionPtr quicker_;
};

BoundNode bindFilter(BindContext& node) {
    const std::string& text = node["condition"].text();
    const ExpressionPtr condition = compileSetting(node, "condition", text, node.input(), Type::Bool);
    node.setOutput("out", node.input());
    node.setOutput("rejected", node.input());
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
                          .help = "Such as `qty > 0 AND country = 'DE'`.",
                          .required = true}},
            .bind = bindFilter};
}

}
