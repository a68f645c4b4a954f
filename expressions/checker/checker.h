#pragma once

#include "expressions/syntax/syntax.h"
#include "expressions/terms/term.h"

namespace rowflow {

/// Looks up the names of one expression and settles its types.
class Checker {
public:
    /// `text` is what the syntax was parsed from, for messages.
    Checker(std::string_view text, const Schema& schema, const ExpressionContext& context)
        : text_(text), schema_(schema), context_(context) {}

    /// Throws ExpressionError.
    TermPtr check(const Syntax& syntax, std::optional<Type> wanted = std::nullopt);

    /// The one term for each column that was met, by position.
    const std::map<size_t, TermPtr>& columns() const { return columns_; }
    bool usesContext() const { return usesContext_; }

private:
    /// With `asArray`, a LOOKUP takes an array of keys.
    TermPtr check(const Syntax& syntax, std::optional<Type> wanted, bool asArray);
    TermPtr build(const Syntax& syntax, const Terms& inputs);
    TermPtr column(std::string_view name);
    TermPtr call(const Syntax& syntax, const Terms& arguments);
    TermPtr fromContext(const Syntax& syntax, const Terms& arguments);
    TermPtr lookUp(const Syntax& syntax, const Terms& arguments, bool asArray);
    TermPtr operation(std::string_view symbol, const Terms& operands) const;
    std::optional<std::string> dottedColumn(const Syntax& syntax) const;
    void requireFunction(const Syntax& syntax) const;

    std::string_view text_;
    const Schema& schema_;
    const ExpressionContext& context_;
    std::map<size_t, TermPtr> columns_;
    bool usesContext_ = false;
};

}
