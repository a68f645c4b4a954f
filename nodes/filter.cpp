#include "nodes/expression_setting.h"

namespace rowflow {
namespace {

BoundNode bindFilter(BindContext& node) {
    const ExpressionPtr condition =
        compileSetting(node, "condition", node["condition"].text(), node.input(), Type::Bool);
    node.setOutput("out", node.input());
    node.setOutput("rejected", node.input());

    return batchWise(
        [condition](const Batch& rows, Output& output) {
            RowErrors errors;
            const ColumnPtr truth = condition->evaluate(rows, errors);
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
        },
        passesThrough(condition->columnsUsed()));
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
