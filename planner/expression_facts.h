#pragma once

#include "expressions/syntax/syntax.h"
#include "expressions/terms/term.h"

namespace rowflow {

Syntax columnSyntax(std::string name);
Syntax operatorSyntax(std::string symbol, std::vector<Syntax> operands);
bool isCall(const Syntax& syntax, std::string_view name);
bool isOperator(const Syntax& syntax, std::string_view symbol);
bool isSameSyntax(const Syntax& a, const Syntax& b);
bool mentionsColumn(const Syntax& syntax);

/// What can be told, without any rows, about the parts of expressions that are known to compile.
class ExpressionFacts {
public:
    /// The columns outlive this.
    ExpressionFacts(const Schema& columns, const ExpressionContext& context)
        : columns(columns), context(context) {}

    const Schema& columns;
    const ExpressionContext context;

    /// The tree of a setting, which may be a column's name without quotes. It has no positions, so its parts
    /// can be moved into other trees.
    Syntax parse(const std::string& text) const;

    TermPtr termOf(const Syntax& syntax) const;
    std::optional<size_t> columnOf(const Syntax& syntax) const;
    /// The one cell of what is the same for all rows and cannot fail; else null.
    ColumnPtr constantOf(const Syntax& syntax) const;

    /// False only if it is certain that no row gives an error.
    bool mayFail(const Syntax& syntax) const;
    /// The same for a part that is used as a condition.
    bool mayFailAsCondition(const Syntax& syntax) const;

private:
    bool comparesAsText(const Syntax& syntax) const;
};

}
