#pragma once

#include "expressions/syntax/syntax.h"

#include <functional>

namespace rowflow {

/// Says why a rule is not true, with the values: "rows is 2,999, and the rule wants at least 13,800".
class RuleWording {
public:
    using Compile = std::function<ExpressionPtr(const Syntax&, std::optional<Type> wanted)>;

    /// The `condition` compiles, and has a column in place of each window or aggregate of `text`.
    RuleWording(const Syntax& condition, std::string_view text, const Compile& compile);

    /// For each row, none of which satisfies it.
    std::vector<std::string> reasonsFor(const Batch& rows) const;

private:
    /// Words, and then the value of an expression unless that is null.
    struct Piece {
        std::string words;
        ExpressionPtr value;
    };

    /// An operand of AND.
    struct Part {
        ExpressionPtr truth;
        std::vector<Piece> pieces;
    };

    std::vector<Part> parts_;
};

}
