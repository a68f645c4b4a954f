#include "planner/expression_facts.h"

#include "expressions/checker/checker.h"
#include "expressions/checker/comparisons.h"

#include <algorithm>
#include <set>

namespace rowflow {
namespace {

void forgetPositions(Syntax& syntax) {
    syntax.offset = syntax.size = 0;
    for (Syntax& child : syntax.children)
        forgetPositions(child);
}

}

Syntax columnSyntax(std::string name) {
    return {Syntax::Kind::Column, std::move(name)};
}

Syntax operatorSyntax(std::string symbol, std::vector<Syntax> operands) {
    return {Syntax::Kind::Operator, std::move(symbol), std::move(operands)};
}

bool isCall(const Syntax& syntax, std::string_view name) {
    return syntax.kind == Syntax::Kind::Call && syntax.text == name;
}

bool isOperator(const Syntax& syntax, std::string_view symbol) {
    return syntax.kind == Syntax::Kind::Operator && syntax.text == symbol;
}

bool isSameSyntax(const Syntax& a, const Syntax& b) {
    return a.kind == b.kind && a.text == b.text && a.distinct == b.distinct &&
           std::ranges::equal(a.children, b.children, isSameSyntax);
}

bool mentionsColumn(const Syntax& syntax) {
    return syntax.kind == Syntax::Kind::Column || std::ranges::any_of(syntax.children, mentionsColumn);
}

Syntax ExpressionFacts::parse(const std::string& text) const {
    try {
        Syntax syntax = parseExpression(text);
        forgetPositions(syntax);
        termOf(syntax);
        return syntax;
    } catch (const ExpressionError&) {
        return columnSyntax(text);
    }
}

TermPtr ExpressionFacts::termOf(const Syntax& syntax) const {
    return Checker({}, columns, context).check(syntax);
}

std::optional<size_t> ExpressionFacts::columnOf(const Syntax& syntax) const {
    if (syntax.kind == Syntax::Kind::Column)
        return findColumn(columns, syntax.text);
    // It may be a name with dots in it.
    return syntax.kind == Syntax::Kind::Member
               ? compileExpression(syntax, {}, columns, context)->plainColumn()
               : std::nullopt;
}

ColumnPtr ExpressionFacts::constantOf(const Syntax& syntax) const {
    return mentionsColumn(syntax) ? nullptr : termOf(syntax)->constant();
}

bool ExpressionFacts::comparesAsText(const Syntax& syntax) const {
    const bool forEquality =
        syntax.text != "BETWEEN" && syntax.text.front() != '>' && syntax.text != "<" && syntax.text != "<=";
    const TermPtr subject = termOf(syntax.children.front());
    const auto mayGoByValue = [](const TermPtr& term) {
        return term->type().type == Type::Json || term->type().sample.looksOrdered;
    };
    return std::all_of(syntax.children.begin() + 1, syntax.children.end(), [&](const Syntax& child) {
        const TermPtr other = termOf(child);
        return comparisonType(subject, other, forEquality) == Type::Text &&
               (forEquality || (!mayGoByValue(subject) && !mayGoByValue(other)));
    });
}

bool ExpressionFacts::mayFail(const Syntax& syntax) const {
    // These take any value as text, and have a result for any text.
    static const std::set<std::string_view> harmless{
        "||",      "BTRIM",    "COALESCE", "CONCAT",    "CONCAT_WS",   "IFNULL", "INITCAP",
        "IS NULL", "LENGTH",   "LOOKUP",   "LOWER",     "LTRIM",       "MD5",    "OCTET_LENGTH",
        "REVERSE", "RTRIM",    "SHA256",   "SOUNDEX",   "STARTS_WITH", "STRPOS", "TO_BASE64",
        "TRIM",    "UNACCENT", "UPPER",    "URL_ENCODE"};
    if (!mentionsColumn(syntax))
        return !constantOf(syntax);
    if (columnOf(syntax) || isCall(syntax, "TRY"))
        return false;
    const std::string& name = syntax.text;
    const std::vector<Syntax>& parts = syntax.children;
    const auto anyPartMayFail = [&] {
        return std::ranges::any_of(parts, [&](const Syntax& part) { return mayFail(part); });
    };
    if (syntax.kind == Syntax::Kind::Cast)
        return (name != "text" && name != "varchar") || anyPartMayFail();
    if (syntax.kind != Syntax::Kind::Call && syntax.kind != Syntax::Kind::Operator)
        return true;
    if (name == "AND" || name == "OR" || name == "NOT" || name == "IS TRUE" || name == "IS FALSE")
        return std::ranges::any_of(parts, [&](const Syntax& part) { return mayFailAsCondition(part); });
    if (isComparison(name) || name == "IN" || name == "BETWEEN" || name == "IS DISTINCT FROM")
        return anyPartMayFail() || !comparesAsText(syntax);
    if (name == "LIKE" || name == "ILIKE")
        return anyPartMayFail() || !constantOf(parts[1]);
    if (name == "LEFT" || name == "RIGHT") {
        const ColumnPtr count = constantOf(parts[1]);
        return anyPartMayFail() || !count || count->type().type != Type::Int;
    }
    return !harmless.contains(name) || anyPartMayFail();
}

bool ExpressionFacts::mayFailAsCondition(const Syntax& syntax) const {
    if (mayFail(syntax))
        return true;
    // All other operators that cannot fail give a truth.
    if (syntax.kind == Syntax::Kind::Operator && syntax.text != "||" && mentionsColumn(syntax))
        return false;
    return termOf(syntax)->type().storage() != Type::Bool;
}

}
