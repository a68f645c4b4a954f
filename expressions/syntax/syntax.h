#pragma once

#include "expressions/expression.h"
#include "runtime/diagnostics/message.h"

namespace rowflow {

/// The deepest tree that is accepted. Whatever walks a tree may therefore recurse.
inline constexpr size_t maxExpressionDepth = 500;

/// An expression as it was written, before any name is looked up.
struct Syntax {
    enum class Kind : uint8_t {
        Null,
        /// `text` is "true" or "false".
        Bool,
        Number,
        String,
        /// `text` is the name.
        Column,
        /// `text` is the function's name in capitals. Keyword forms such as EXTRACT(a FROM b) are plain
        /// calls.
        Call,
        /// The argument of COUNT(*).
        Star,
        /// `text` is the symbol, or the keywords in capitals. AND and OR have any number of children;
        /// a negated form such as NOT IN is NOT around the plain one; `a[b]` and `a -> b` are "->".
        Operator,
        /// `a.b`: the child is `a`, and `text` is "b".
        Member,
        /// `text` is the type's name in small letters. The value comes first, then any numbers in brackets.
        Cast,
        /// DATE '2026-03-14': as Cast, of a String.
        TypedLiteral,
        /// Pairs of condition and result, then the result of ELSE.
        Case,
        /// As Case, after a first child that each WHEN is compared with.
        CaseOf,
        /// A part of a call beside its arguments. `text` is its keywords:
        ///
        /// - FILTER has its condition, and IGNORE NULLS nothing.
        /// - ORDER BY and WITHIN GROUP have a clause ASC or DESC, perhaps with NULLS FIRST, around each term.
        /// - OVER may have the clauses PARTITION BY, ORDER BY, and ROWS or RANGE.
        /// - Those two have two bounds each: PRECEDING or FOLLOWING, with an offset unless it is unbounded,
        /// or
        ///   CURRENT ROW.
        Clause,
    };

    Kind kind;
    std::string text;
    std::vector<Syntax> children;
    /// The stretch of the expression, in bytes. For an operator or call, just its symbol or name.
    size_t offset = 0;
    size_t size = 0;
    size_t depth = 1;
    /// A call such as COUNT(DISTINCT x).
    bool distinct = false;
    /// Of a call.
    std::vector<Syntax> clauses;
    /// Its whole stretch of the expression, with its operands.
    size_t begin = 0;
    size_t end = 0;

    /// One of a call's `clauses`, or of a clause's children; or null.
    const Syntax* clause(std::string_view keywords) const;
    /// A node that stands for this one in messages.
    Syntax replacedBy(Kind otherKind, std::string otherText, std::vector<Syntax> otherChildren = {}) const;
    std::string_view textIn(std::string_view expression) const {
        return expression.substr(begin, end - begin);
    }
};

/// The same for two trees that say the same, however they spell their columns.
std::string signatureOf(const Syntax& syntax, const Schema& columns);

/// Throws ExpressionError.
Syntax parseExpression(std::string_view text);

/// Throws an ExpressionError whose message is `problem`, after the position within `expression`.
[[noreturn]] void refuseExpression(std::string_view expression, size_t offset, size_t size,
                                   const Message& problem);

}
