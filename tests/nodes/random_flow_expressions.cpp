#include "tests/nodes/random_flow_expressions.h"

#include <fmt/format.h>

namespace rowflow::test::random_flow {
namespace {

/// Fills the patterns for the flow and for SQLite, which by default are the same. An operand's failure is the
/// whole's.
Term applied(Kind kind, const std::string& pattern, const Term& first, const Term& second = {},
             const std::string& sqlPattern = {}) {
    return {fmt::format(fmt::runtime(pattern), first.text, second.text),
            fmt::format(fmt::runtime(sqlPattern.empty() ? pattern : sqlPattern), first.sql, second.sql), kind,
            either(first.fails, second.fails),
            first.isConstant && (second.isConstant || second.text.empty())};
}

/// A side that decides the answer hides the other's failure.
Term connected(const Term& first, bool byAnd, const Term& second) {
    Term whole = applied(Kind::Carried, byAnd ? "({} AND {})" : "({} OR {})", first, second);
    for (const Term* side : {&first, &second}) {
        if (whole.fails != "0")
            whole.fails = fmt::format("({} AND ({} OR {} IS NOT {}))", whole.fails, side->fails, side->sql,
                                      byAnd ? "FALSE" : "TRUE");
    }
    return whole;
}

}

std::string either(const std::string& first, const std::string& second) {
    return first == "0" ? second : second == "0" ? first : fmt::format("({} OR {})", first, second);
}

Term byValue(const Term& term) {
    if (term.kind != Kind::Number)
        return term;
    return {term.text, fmt::format("({} + 0)", term.sql), term.kind,
            either(term.fails, fmt::format("stray({})", term.sql)), term.isConstant};
}

std::string keySql(const Term& term) {
    return term.kind == Kind::Number ? fmt::format("sameness({})", term.sql) : term.sql;
}

Kind Terms::anyKind() {
    const Kind kind = dice_.pick(fields_).kind;
    return kind == Kind::Carried ? Kind::Number : kind;
}

Term Terms::constant(Kind kind) {
    const char* text = kind == Kind::Number ? dice_.pick({"0", "1", "2", "3", "7", "20", "2.5", "1.50"})
                                            : dice_.pick({"'x'", "'X'", "'é'", "'it''s'", "'a,b'", "'t'"});
    return {.text = text, .sql = text, .kind = kind, .isConstant = true};
}

Term Terms::column(Kind kind) {
    Fields fitting = fields_;
    std::erase_if(fitting, [&](const Field& field) { return field.kind != kind; });
    if (fitting.empty())
        return constant(kind);
    const std::string name = dice_.pick(fitting).name;
    return {name, name, kind};
}

Term Terms::key(Kind kind) {
    if (kind == Kind::Number && hasField(fields_, "k") && dice_.oneIn(2))
        return {"k", "k", kind};
    return dice_.oneIn(4) ? value(kind) : column(kind);
}

Term Terms::value(Kind kind, int depth) {
    if (depth == 0)
        return column(kind);
    if (dice_.oneIn(6)) {
        const Term cell = column(kind);
        return applied(kind, "COALESCE({}, {})", cell, constant(kind));
    }
    if (dice_.oneIn(6)) {
        const Term when = test();
        const Term then = value(kind, depth - 1);
        Term whole = applied(kind, "CASE WHEN {} THEN {} END", when, then);
        whole.fails = either(when.fails, fmt::format("({} IS TRUE AND {})", when.sql, then.fails));
        return whole;
    }
    return kind == Kind::Number ? number(depth) : text(depth);
}

Term Terms::number(int depth) {
    if (dice_.oneIn(8))
        return applied(Kind::Number, "LENGTH({})", value(Kind::Text, depth - 1));
    const Term first = byValue(value(Kind::Number, depth - 1));
    if (dice_.oneIn(3))
        return applied(Kind::Number, dice_.pick({"({} * 2)", "({} + 1)", "ABS({} - 3)"}), first);
    if (dice_.oneIn(2))
        return applied(Kind::Number, "({} % 3)", first, {}, "mod({}, 3)");
    const Term second = byValue(column(Kind::Number));
    if (!dice_.oneIn(3))
        return applied(Kind::Number, dice_.pick({"({} + {})", "({} - {})"}), first, second);
    Term rest = applied(Kind::Number, "({} % {})", first, second, "mod({}, {})");
    rest.fails = either(rest.fails, fmt::format("({} NOT NULL AND {} IS 0)", first.sql, second.sql));
    return rest;
}

Term Terms::text(int depth) {
    const Term first = value(Kind::Text, depth - 1);
    if (dice_.oneIn(3))
        return applied(Kind::Text, "UPPER({})", first, {}, "replace(upper({}), 'é', 'É')");
    if (dice_.oneIn(2))
        return applied(Kind::Text, "SUBSTR({}, 1, 1)", first);
    return applied(Kind::Text, "({} || {})", first, column(Kind::Text));
}

Term Terms::test() {
    const Kind kind = anyKind();
    const Term subject = dice_.oneIn(5) ? value(kind) : column(kind);
    if (dice_.oneIn(5))
        return applied(Kind::Carried, dice_.pick({"({} IS NULL)", "({} IS NOT NULL)", "({} IS NOT NULL)"}),
                       subject);
    if (dice_.oneIn(4))
        return applied(
            Kind::Carried,
            kind == Kind::Number
                ? dice_.pick({"({} IN (1, 2, 2.5))", "({} NOT IN (0, 3))", "({} BETWEEN 1 AND 20)"})
                : dice_.pick({"({} IN ('x', 'é'))", "({} LIKE '%s%')", "({} NOT LIKE 'x%')"}),
            byValue(subject));
    const std::string comparison =
        dice_.pick({"=", "<>", "<>", "<", "<=", ">", ">", ">=", "IS DISTINCT FROM"});
    return applied(Kind::Carried, "({} " + comparison + " {})", byValue(subject),
                   byValue(dice_.oneIn(4) ? column(kind) : constant(kind)));
}

Term Terms::condition(int depth) {
    if (depth == 0 || dice_.oneIn(3))
        return test();
    const Term first = condition(depth - 1);
    if (dice_.oneIn(6))
        return applied(Kind::Carried, "(NOT {})", first);
    const Term second = condition(depth - 1);
    return connected(first, dice_.oneIn(2), second);
}

Term Terms::conjunction() {
    const auto half = (std::ssize(fields_) + 1) / 2;
    const Term first = Terms({fields_.begin(), fields_.begin() + half}, dice_).test();
    const Term last = Terms({fields_.end() - half, fields_.end()}, dice_).test();
    const Term both = dice_.oneIn(2) ? connected(first, true, last) : connected(last, true, first);
    return dice_.oneIn(3) ? connected(both, true, condition(1)) : both;
}

std::optional<Term> Terms::ordering() {
    Term whole;
    for (size_t count = dice_.between(1, 2); count > 0; --count) {
        const Term term = byValue(key(anyKind()));
        if (term.isConstant)
            continue;
        const char* comma = whole.text.empty() ? "" : ", ";
        const char* direction = dice_.pick({"", " DESC"});
        const bool nullsFirst = dice_.oneIn(4);
        whole.text += fmt::format("{}{}{}{}", comma, term.text, direction, nullsFirst ? " NULLS FIRST" : "");
        whole.sql +=
            fmt::format("{}{}{} NULLS {}", comma, term.sql, direction, nullsFirst ? "FIRST" : "LAST");
        whole.fails = either(whole.fails, term.fails);
    }
    return whole.text.empty() ? std::nullopt : std::optional(whole);
}

}
