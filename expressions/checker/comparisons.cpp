#include "expressions/checker/comparisons.h"

#include "expressions/checker/conversions.h"
#include "expressions/functions/ordering.h"
#include "expressions/terms/branches.h"
#include "runtime/columns/comparison.h"
#include "runtime/columns/convert.h"
#include "runtime/diagnostics/errors.h"
#include "runtime/values/amount_text.h"
#include "runtime/values/guessed_formats.h"
#include "runtime/values/time_text.h"

#include <map>

namespace rowflow {
namespace {

std::optional<Outcomes> outcomesOf(std::string_view symbol) {
    // Each symbol stands at the position that is its set of outcomes, less one.
    constexpr std::string_view symbols[] = {"<", "=", "<=", ">", "<>", ">="};
    const auto* found = std::ranges::find(symbols, symbol);
    return found == std::end(symbols) ? std::nullopt : std::optional<Outcomes>(found - symbols + 1);
}

/// Its sample had no value, so its cells may yet be numbers or times.
bool isOfNoKnownType(const TermPtr& term) {
    return term->type().isUnknown();
}

bool holdsStrings(const TermPtr& term) {
    return term->type().sample.isGuess && term->type().spelling.textCells == TextCells::All;
}

/// Whether = takes its cells for text wherever they have no value: strings and clocks may be anything.
bool isLooselyTyped(const TermPtr& term) {
    const ColumnType& type = term->type();
    return (type.sample.isGuess && isClock(type.type)) || (holdsStrings(term) && !isNumber(type.type));
}

bool goesByLooks(const TermPtr& left, const TermPtr& right, bool forEquality) {
    const auto isText = [](const TermPtr& term) { return term->type().type == Type::Text; };
    if (forEquality)
        return (isOfNoKnownType(left) && isOfNoKnownType(right)) ||
               (holdsStrings(left) && holdsStrings(right)) || (isLooselyTyped(left) && isText(right)) ||
               (isText(left) && isLooselyTyped(right));
    const auto mayBeValues = [](const TermPtr& term) {
        return isOfNoKnownType(term) || term->type().sample.looksOrdered;
    };
    return isText(left) && isText(right) && (mayBeValues(left) || mayBeValues(right));
}

/// A constant such as '$100', '11.2025' or '30:00' is read like the amounts, months or minutes that it meets.
TermPtr inUnitsOf(const TermPtr& term, const Term& other) {
    const ColumnPtr cell = term->constant();
    if (const std::string& format = other.type().spelling.dateFormat;
        cell && cell->type().type == Type::Text &&
        (format == dottedMonthFormat || (format.starts_with("MI") && isClock(other.type().type))))
        return constantTerm(relabel(*cell, {.spelling = {.dateFormat = format}}));
    const std::optional<Amount> amount =
        cell && cell->type().type == Type::Text ? splitAmount(cell->texts()[0]) : std::nullopt;
    if (!amount || amount->unit.empty() || other.type().spelling.units.empty())
        return term;
    return constantTerm(relabel(*cell, {.spelling = other.type().spelling}));
}

/// Beside versions, the constant 3.10 is one too, with or without quotes.
TermPtr asVersionBeside(const TermPtr& term, const Term& other) {
    const ColumnPtr cell = term->constant();
    if (!cell || other.type().spelling.dateFormat != versionFormat || isUntypedNull(*term) ||
        !(isNumber(cell->type().type) || cell->type().type == Type::Text))
        return term;
    return constantTerm(relabel(*asText(cell), {.spelling = other.type().spelling}));
}

/// Whether a column of a file's instants meets a constant without a zone, which then means their own clock.
bool meetsOwnClock(const Term& column, const Term& other) {
    const ColumnPtr cell = other.constant();
    if (column.type().type != Type::Instant || !column.type().sample.isGuess || !cell)
        return false;
    const Type type = cell->type().type;
    const auto time = type == Type::Text ? parseTime(cell->texts()[0], {}) : std::nullopt;
    return type == Type::Date || type == Type::Timestamp || (time && !time->hasZone);
}

/// A cell as it is spelled, and the value that it is ranked by.
struct Candidate {
    TermPtr key;
    TermPtr cell;
};

/// Halving keeps the tree shallow however many candidates there are.
Candidate pickExtreme(std::string_view symbol, std::span<const TermPtr> keys,
                      std::span<const TermPtr> cells) {
    if (keys.size() == 1)
        return {keys[0], cells[0]};
    const size_t half = keys.size() / 2;
    const Candidate left = pickExtreme(symbol, keys.first(half), cells.first(half));
    const Candidate right = pickExtreme(symbol, keys.subspan(half), cells.subspan(half));
    const TermPtr rightWins =
        sharedTerm(coalesceTerm({compareTerm(symbol, right.key, left.key), isNullTerm(left.key)}));
    return {sharedTerm(caseTerm({rightWins, right.key, left.key})),
            caseTerm({rightWins, right.cell, left.cell})};
}

}

Type comparisonType(const TermPtr& left, const TermPtr& right, bool forEquality) {
    const Type a = left->type().type;
    const Type b = right->type().type;
    if (a == b || isUntypedNull(*right))
        return a;
    if (isUntypedNull(*left))
        return b;
    const std::optional<Type> type = typeToCompare(
        left->type(), right->type(), forEquality ? Comparing::ForEquality : Comparing::ForOrder);
    // A time without a zone converts to an instant only if it is a constant.
    if (type && conversionCost(*left, *type) && conversionCost(*right, *type))
        return *type;
    throw Error("A value of type {} cannot be compared with one of type {}.{}", typeName(a), typeName(b),
                adviceOnTypes({left, right}));
}

bool isComparison(std::string_view symbol) {
    return outcomesOf(symbol).has_value();
}

TermPtr compareTerm(std::string_view symbol, const TermPtr& first, const TermPtr& second) {
    const bool forEquality = symbol == "=" || symbol == "<>";
    const TermPtr left = asVersionBeside(first, *second);
    const TermPtr right = asVersionBeside(second, *first);
    // Strings can always be tested for equality, whatever each column was guessed to be.
    const Type type =
        forEquality && goesByLooks(left, right, true) ? Type::Text : comparisonType(left, right, forEquality);
    const Outcomes outcomes = *outcomesOf(symbol);
    if (isUntypedNull(*left) || isUntypedNull(*right))
        return nullTerm({Type::Bool});
    if (type == Type::Text && !forEquality && left->type().type == Type::Json)
        return callTerm(jsonAndTextComparison(outcomes), {left, right});
    if (type == Type::Text && !forEquality && right->type().type == Type::Json)
        return callTerm(jsonAndTextComparison(mirrored(outcomes)), {right, left});
    if (type == Type::Json && !forEquality)
        return callTerm(jsonOrdering(outcomes), {left, right});
    const TermPtr a = inUnitsOf(left, *right);
    const TermPtr b = inUnitsOf(right, *left);
    if (goesByLooks(left, right, forEquality))
        return callTerm(comparisonByLooks(outcomes, a->type().spelling, b->type().spelling),
                        {convertTerm(a, Type::Text), convertTerm(b, Type::Text)});
    if (meetsOwnClock(*left, *right) || meetsOwnClock(*right, *left))
        return compareTerm(symbol, castTerm(left, Type::Timestamp), castTerm(right, Type::Timestamp));
    return callTerm(comparison(type, outcomes), {convertTerm(a, type), convertTerm(b, type)});
}

TermPtr inTerm(const TermPtr& subject, std::span<const TermPtr> list) {
    const TermPtr shared = sharedTerm(subject);
    std::map<Type, std::vector<ColumnPtr>> sets;
    Terms tests;
    for (const TermPtr& listed : list) {
        const TermPtr item = asVersionBeside(listed, *subject);
        const Type type = comparisonType(shared, item, true);
        const ColumnPtr cell = convertTerm(item, type)->constant();
        if (cell && !cell->isNull(0) && type != Type::Json && !goesByLooks(shared, item, true) &&
            !meetsOwnClock(*shared, *item))
            sets[type].push_back(cell);
        else
            tests.push_back(compareTerm("=", shared, item));
    }
    for (const auto& [type, cells] : sets)
        tests.insert(tests.begin(), callTerm(membership(type, cells), {convertTerm(shared, type)}));
    return tests.size() == 1 ? tests.front() : logicTerm(true, tests);
}

TermPtr isDistinctTerm(const TermPtr& left, const TermPtr& right) {
    const TermPtr a = sharedTerm(left);
    const TermPtr b = sharedTerm(right);
    const TermPtr oneIsNull = sharedTerm(compareTerm("<>", isNullTerm(a), isNullTerm(b)));
    return caseTerm({oneIsNull, oneIsNull, coalesceTerm({compareTerm("<>", a, b), oneIsNull})});
}

TermPtr isNullTerm(const TermPtr& term) {
    return mapTerm(term, {Type::Bool}, [](const ColumnPtr& column, RowErrors&) {
        auto result = makeColumn({Type::Bool}, column->size());
        bool* isNull = result->values<bool>();
        std::copy_n(column->nulls(), column->size(), isNull);
        for (size_t row = 0; column->type().storage() == Type::Json && row < column->size(); ++row)
            isNull[row] |= column->texts()[row] == "null";
        return result;
    });
}

TermPtr extremeTerm(std::string_view symbol, const Terms& values) {
    TermPtr widest = values.front();
    for (const TermPtr& value : values) {
        const Type type = comparisonType(widest, value, false);
        if (type != widest->type().type || isUntypedNull(*widest))
            widest = convertTerm(value, type);
    }
    Terms keys;
    Terms cells;
    for (const TermPtr& value : values) {
        const TermPtr shared = sharedTerm(value);
        keys.push_back(sharedTerm(convertTerm(shared, widest->type().type)));
        // The keys must not forget that their type is unknown.
        if (const auto unknown = std::ranges::find_if(values, isOfNoKnownType);
            unknown != values.end() && widest->type().type == Type::Text) {
            const ColumnType type = (*unknown)->type();
            keys.back() = sharedTerm(mapTerm(keys.back(), type, [type](const ColumnPtr& cells, RowErrors&) {
                return relabel(*cells, type);
            }));
        }
        cells.push_back(isUntyped(*value) && !value->constant() ? keys.back() : shared);
    }
    return pickExtreme(symbol, keys, inCommonType(cells)).cell;
}

}
