#pragma once

#include "expressions/expression.h"
#include "runtime/plan/bind_context.h"
#include "runtime/plan/flow_resources.h"
#include "runtime/plan/plan.h"

namespace rowflow {

/// As `compileExpression`, but a text that is a column's name needs no quotes.
ExpressionPtr compileExpressionOrName(const std::string& text, const Schema& columns,
                                      const ExpressionContext& context,
                                      std::optional<Type> wanted = std::nullopt);

/// Compiles the text of the node's setting at `place`, such as "fields[0].expression". A text that is no
/// expression but is the name of a column, such as `Order Date`, stands for that column.
ExpressionPtr compileSetting(const BindContext& node, const std::string& place, const std::string& text,
                             const Schema& columns, std::optional<Type> wanted = std::nullopt);

/// The same for what is compiled during a run. The context lasts as long as the plan.
ExpressionPtr compileSetting(const ExpressionContext& context, const std::string& place,
                             const std::string& text, const Schema& columns,
                             std::optional<Type> wanted = std::nullopt);
ExpressionContext expressionContextOf(const BindContext& node);
ExpressionContext expressionContextOf(const FlowResources& flow, const PlannedNode& node);
ExpressionContext expressionContextOf(const FlowResources& flow);

}
