#include "expressions/expression_setting.h"

namespace rowflow {

ExpressionPtr compileExpressionOrName(const std::string& text, const Schema& columns,
                                      const ExpressionContext& context, std::optional<Type> wanted) {
    try {
        return compileExpression(text, columns, context, wanted);
    } catch (const ExpressionError&) {
        if (!findColumn(columns, text))
            throw;
        return compileExpression(quoteName(text), columns, context, wanted);
    }
}

ExpressionPtr compileSetting(const BindContext& node, const std::string& place, const std::string& text,
                             const Schema& columns, std::optional<Type> wanted) {
    return compileSetting(expressionContextOf(node), place, text, columns, wanted);
}

ExpressionContext expressionContextOf(const BindContext& node) {
    return expressionContextOf(node.resources, node.planned());
}

ExpressionContext expressionContextOf(const FlowResources& flow, const PlannedNode& node) {
    return {.functions = flow.registry.functions,
            .parameters = (node.references ? *node.references : flow.references).parameters(),
            .now = flow.now,
            .lookups = &flow.lookups,
            .movingNow = node.onStream ? flow.streamNow.get() : nullptr,
            .reads = &flow.contextReads};
}

ExpressionContext expressionContextOf(const FlowResources& flow) {
    return {flow.registry.functions, flow.references.parameters(), flow.now, &flow.lookups};
}

ExpressionPtr compileSetting(const ExpressionContext& context, const std::string& place,
                             const std::string& text, const Schema& columns, std::optional<Type> wanted) {
    return inSetting(place, [&] { return compileExpressionOrName(text, columns, context, wanted); });
}

}
