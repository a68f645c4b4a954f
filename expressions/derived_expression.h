#pragma once

#include "expressions/expression.h"

#include <functional>

namespace rowflow {

using Derivation = std::function<ColumnPtr(const Batch& rows, RowErrors& errors)>;

/// An expression that code works out from the columns `used`. It counts as one that uses its context.
ExpressionPtr derivedExpression(const ColumnType& type, std::vector<size_t> used, Derivation derive);

std::vector<size_t> columnsUsedBy(std::span<const ExpressionPtr> expressions);

/// The value of an expression without columns, in one cell. Throws ExpressionError, which calls it `what`.
ColumnPtr constantOf(const Syntax& syntax, std::string_view text, const ExpressionContext& context,
                     std::optional<Type> wanted, std::string_view what);

}
