#include "planner/needed_rows.h"

#include "expressions/checker/comparisons.h"
#include "expressions/checker/conversions.h"
#include "planner/reversed_lookup.h"
#include "runtime/columns/convert.h"
#include "runtime/values/number_text.h"

#include <cmath>

namespace rowflow {
namespace {

using Test = Predicate::Kind;

/// For each outcome of a condition, at least the rows that have it. By default nothing is known.
struct RowsByOutcome {
    Predicate isTrue;
    Predicate isFalse;
    /// These two include the rows that fail.
    Predicate notFalse;
    Predicate notTrue;
    Predicate fails;
};

RowsByOutcome negated(RowsByOutcome rows) {
    std::swap(rows.isTrue, rows.isFalse);
    std::swap(rows.notTrue, rows.notFalse);
    return rows;
}

RowsByOutcome conjunction(std::vector<RowsByOutcome> parts) {
    const auto each = [&](Predicate RowsByOutcome::*outcome) {
        std::vector<Predicate> predicates;
        predicates.reserve(parts.size());
        for (RowsByOutcome& part : parts)
            predicates.push_back(std::move(part.*outcome));
        return predicates;
    };
    RowsByOutcome rows{allOf(each(&RowsByOutcome::isTrue)), anyOf(each(&RowsByOutcome::isFalse)),
                       allOf(each(&RowsByOutcome::notFalse)), anyOf(each(&RowsByOutcome::notTrue))};
    // One false part silences the errors of the others, but a NULL does not.
    rows.fails = allOf({anyOf(each(&RowsByOutcome::fails)), rows.notFalse});
    return rows;
}

RowsByOutcome outcomesOf(const Predicate& isTrue, const Predicate& isFalse, const Predicate& isNull,
                         const Predicate& fails) {
    return {isTrue, isFalse, anyOf({isTrue, isNull, fails}), anyOf({isFalse, isNull, fails}), fails};
}

/// A comparison of a column, as the tests for it and for its opposite.
struct Comparison {
    std::string_view symbol;
    std::string_view mirrored;
    Test holds;
    Test opposite;
};

constexpr Comparison comparisons[] = {
    {"=", "=", Test::In, Test::NotIn},      {"<>", "<>", Test::NotIn, Test::In},
    {"<", ">", Test::Below, Test::AtLeast}, {"<=", ">=", Test::AtMost, Test::Above},
    {">", "<", Test::Above, Test::AtMost},  {">=", "<=", Test::AtLeast, Test::Below}};

/// As a Predicate has it; none for NULL and for a float that is no number.
std::optional<std::string> predicateValue(const Column& cell) {
    const Type type = cell.type().type;
    if (cell.isNull(0) || (type == Type::Float && !std::isfinite(cell.values<double>()[0])))
        return std::nullopt;
    if (type != Type::Decimal)
        return spell(cell, 0);
    char text[maxSpelledSize];
    return std::string(text, writeValue(text, withoutTrailingZeros(cell.values<Decimal>()[0])));
}

class ConditionReader {
public:
    ConditionReader(const ExpressionFacts& facts, size_t tableColumns, const Json& rewrites)
        : facts_(facts), tableColumns_(tableColumns), reverser_(facts, rewrites) {}

    RowsByOutcome read(const Syntax& condition, size_t depth) {
        // SQLite's parser takes only so many brackets.
        constexpr size_t deepest = 8;
        std::optional<RowsByOutcome> rows = depth > deepest ? std::nullopt : ofLookup(condition);
        if (!rows && depth <= deepest)
            rows =
                condition.kind == Syntax::Kind::Operator ? ofOperator(condition, depth) : ofFlag(condition);
        if (rows)
            return std::move(*rows);
        return {.fails = facts_.mayFailAsCondition(condition) ? Predicate::always() : Predicate::never()};
    }

private:
    std::optional<size_t> tableColumn(const Syntax& syntax) const {
        const std::optional<size_t> column = facts_.columnOf(syntax);
        return column < tableColumns_ ? column : std::nullopt;
    }

    std::optional<RowsByOutcome> ofOperator(const Syntax& condition, size_t depth) {
        const std::string& symbol = condition.text;
        const std::vector<Syntax>& parts = condition.children;
        if (symbol == "NOT")
            return negated(read(parts[0], depth + 1));
        if (symbol == "AND" || symbol == "OR") {
            std::vector<RowsByOutcome> each;
            each.reserve(parts.size());
            for (const Syntax& part : parts)
                each.push_back(symbol == "AND" ? read(part, depth + 1) : negated(read(part, depth + 1)));
            return symbol == "AND" ? conjunction(std::move(each)) : negated(conjunction(std::move(each)));
        }
        if (symbol == "IS TRUE" || symbol == "IS FALSE") {
            const RowsByOutcome rows =
                symbol == "IS TRUE" ? read(parts[0], depth + 1) : negated(read(parts[0], depth + 1));
            return outcomesOf(rows.isTrue, rows.notTrue, Predicate::never(), rows.fails);
        }
        if (symbol == "BETWEEN")
            return conjunction({read(operatorSyntax(">=", {parts[0], parts[1]}), depth),
                                read(operatorSyntax("<=", {parts[0], parts[2]}), depth)});
        const size_t side = parts.size() == 2 && symbol != "IN" && !tableColumn(parts[0]) ? 1 : 0;
        const std::optional<size_t> column = tableColumn(parts[side]);
        if (!column)
            return std::nullopt;
        const Predicate isNull{Test::Null, *column};
        if (symbol == "IS NULL")
            return outcomesOf(isNull, {Test::NotNull, *column}, Predicate::never(), Predicate::never());
        if (symbol == "IN")
            return compared(parts[0], comparisons[0], std::span(parts).subspan(1));
        if (symbol == "IS DISTINCT FROM") {
            const auto rows = compared(parts[side], comparisons[1], {&parts[1 - side], 1});
            if (rows)
                return outcomesOf(anyOf({rows->isTrue, isNull}), rows->isFalse, Predicate::never(),
                                  rows->fails);
        }
        for (const Comparison& comparison : comparisons) {
            if (symbol == (side == 0 ? comparison.symbol : comparison.mirrored))
                return compared(parts[side], comparison, {&parts[1 - side], 1});
        }
        return std::nullopt;
    }

    std::optional<RowsByOutcome> ofFlag(const Syntax& condition) const {
        const std::optional<size_t> column = tableColumn(condition);
        if (!column || facts_.columns[*column].type.type != Type::Bool)
            return std::nullopt;
        const Syntax yes{Syntax::Kind::Bool, "true"};
        return compared(condition, comparisons[0], {&yes, 1});
    }

    /// `subject` is a column of the table.
    std::optional<RowsByOutcome> compared(const Syntax& subject, const Comparison& comparison,
                                          std::span<const Syntax> others) const {
        const TermPtr cell = facts_.termOf(subject);
        const Type own = cell->type().type;
        Predicate test{comparison.holds, tableColumn(subject).value_or(0), own};
        std::vector<Predicate> strays;
        for (const Syntax& other : others) {
            const ColumnPtr given = facts_.constantOf(other);
            if (!given || given->isNull(0) || own == Type::Json || own == Type::Bytes || isClock(own))
                return std::nullopt;
            const TermPtr constant = constantTerm(given);
            const bool forEquality = test.kind == Test::In || test.kind == Test::NotIn;
            if (cell->type().sample.looksOrdered && (!forEquality || given->type().type != Type::Text))
                return std::nullopt;
            const Type type = comparisonType(cell, constant, forEquality);
            const bool losesNothing = type == own || (own == Type::Int && type == Type::Decimal) ||
                                      (own == Type::Date && type == Type::Timestamp);
            const ColumnPtr converted = losesNothing ? convertTerm(constant, type)->constant() : nullptr;
            std::optional<std::string> value = converted ? predicateValue(*converted) : std::nullopt;
            if (!value || given->type().type == Type::Json)
                return std::nullopt;
            test.values.push_back(std::move(*value));
            test.type = std::max(test.type, type);
            const Predicate stray{Test::Stray, test.column, type};
            if (cell->type().encoding != Encoding::Value && std::ranges::count(strays, stray) == 0)
                strays.push_back(stray);
        }
        Predicate opposite = test;
        opposite.kind = comparison.opposite;
        return outcomesOf(test, opposite, {Test::Null, test.column}, anyOf(strays));
    }

    std::optional<RowsByOutcome> ofLookup(const Syntax& condition) {
        const std::optional<ReversedLookup> reversed = reverser_.reverse(condition);
        const std::optional<size_t> column = reversed ? tableColumn(reversed->key) : std::nullopt;
        if (!reversed || !column)
            return std::nullopt;
        const auto rowsWith = [&](unsigned truths) {
            const bool hasMisses = (reversed->ofMiss & truths) != 0;
            const std::optional<RowList> listed =
                reversed->keysWith(hasMisses ? ~truths : truths, reverser_.threshold);
            if (!listed || listed->empty())
                return !listed || hasMisses ? Predicate::always() : Predicate::never();
            Predicate test{hasMisses ? Test::NotIn : Test::In, *column};
            for (const uint32_t row : *listed)
                test.values.emplace_back(reversed->map->keys()->texts()[row]);
            return hasMisses ? anyOf({test, {Test::Null, *column}}) : test;
        };
        return RowsByOutcome{rowsWith(IsTrue), rowsWith(IsFalse), rowsWith(IsTrue | IsNull),
                             rowsWith(IsFalse | IsNull), Predicate::never()};
    }

    const ExpressionFacts& facts_;
    size_t tableColumns_;
    LookupReverser reverser_;
};

}

Predicate rowsNeededBy(const Syntax& condition, const ExpressionFacts& facts, size_t tableColumns,
                       const Json& rewrites) {
    const RowsByOutcome rows = ConditionReader(facts, tableColumns, rewrites).read(condition, 0);
    return rows.fails == rows.notFalse ? rows.notFalse : anyOf({rows.isTrue, rows.fails});
}

}
