#include "expressions/checker/conversions.h"

#include "expressions/functions/casts.h"
#include "expressions/functions/written_times.h"
#include "runtime/columns/comparison.h"
#include "runtime/columns/convert.h"
#include "runtime/diagnostics/errors.h"
#include "runtime/text/ascii.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <utility>

namespace rowflow {
namespace {

constexpr int costOfText = 20;

/// Text is read as the type that loses least: a decimal before an int, a timestamp before a date.
int costOfReading(Type target) {
    constexpr Type preferred[] = {Type::Decimal, Type::Float, Type::Timestamp, Type::Date,
                                  Type::Instant, Type::Int,   Type::Time,      Type::Interval,
                                  Type::Bool,    Type::Json,  Type::Bytes};
    return 5 + static_cast<int>(std::ranges::find(preferred, target) - std::begin(preferred));
}

/// Exact numbers stay exact where they can, and a float stays a float.
int costBetweenNumbers(Type from, Type target) {
    if (target > from)
        return target == Type::Decimal ? 1 : 2;
    return target == Type::Decimal ? 8 : 9;
}

TermPtr callCast(const Overload& overload, const TermPtr& term) {
    return callTerm(overload, {argumentTerm(term, overload.parameters.front())});
}

using TimeReading = ColumnPtr (*)(const ColumnPtr&, Type, RowErrors&, std::string_view);

/// `read` gives cells of `type`, and `target` is what errors name.
TermPtr readTimes(const TermPtr& term, TimeReading read, Type type, Type target) {
    return mapTerm(
        term, {type},
        [read, target, name = std::string(term->columnName())](const ColumnPtr& column, RowErrors& errors) {
            return read(column, target, errors, name);
        });
}

/// The text of a cell remembers how to read it, and that it was a number or a time.
ColumnType textTypeOf(const ColumnType& from) {
    ColumnType text{.spelling = from.spelling};
    text.sample.looksOrdered =
        from.sample.isGuess || from.type == Type::Json || from.spelling.textCells != TextCells::None;
    text.spelling.textCells = TextCells::None;
    return text;
}

ColumnPtr asTextOfType(const ColumnPtr& column, const ColumnType& type) {
    const bool isText = column->type().storage() == Type::Text && !column->hasNulls();
    const ColumnPtr text = isText ? column : asText(column);
    return text->type() == type ? text : relabel(*text, type);
}

/// Text that is asked for is ordered as text.
TermPtr castToText(const TermPtr& term) {
    TermPtr text = convertTerm(term, Type::Text);
    ColumnType type = text->type();
    if (!std::exchange(type.sample.looksOrdered, false))
        return text;
    return mapTerm(text, type,
                   [type](const ColumnPtr& column, RowErrors&) { return relabel(*column, type); });
}

bool isTextConstant(const Term& term) {
    return term.constant() && term.type().type == Type::Text;
}

/// A literal takes the type of its neighbours where that does not change what it says.
TermPtr adopted(const TermPtr& literal, Type type) {
    if (type == Type::Text || type == Type::Json || !conversionCost(*literal, type))
        return literal;
    const TermPtr value = convertTerm(literal, type);
    if (!value->constant())
        return type == Type::Int ? adopted(literal, Type::Decimal) : literal;
    const bool respelled = isNumber(type) && spell(*value->constant(), 0) != spell(*literal->constant(), 0);
    return respelled ? literal : value;
}

ColumnType commonResultType(const ColumnType& a, const ColumnType& b) {
    const auto either = [&](Type type) { return a.type == type || b.type == type; };
    const auto isJsonScalar = [](const ColumnType& type) {
        return isNumber(type.type) || type.type == Type::Bool;
    };
    if (either(Type::Json) && (isJsonScalar(a) || isJsonScalar(b)))
        return {Type::Json};
    if (either(Type::Float) && isNumber(a.storage()) && isNumber(b.storage()))
        return {Type::Float};
    return commonType(a, b);
}

TermPtr widenTerm(const TermPtr& term, const ColumnType& common) {
    return mapTerm(term, common, [common](const ColumnPtr& column, RowErrors&) -> ColumnPtr {
        // Text keeps its file's spelling, which must not depend on the branches that a batch takes.
        const ColumnPtr wide = widen(column, common);
        return wide->type() == common ? wide : relabel(*wide, common);
    });
}

struct TypeAlias {
    std::string_view name;
    Type type;
};

constexpr TypeAlias typeAliases[] = {{"varchar", Type::Text},       {"string", Type::Text},
                                     {"boolean", Type::Bool},       {"integer", Type::Int},
                                     {"bigint", Type::Int},         {"smallint", Type::Int},
                                     {"int2", Type::Int},           {"int4", Type::Int},
                                     {"int8", Type::Int},           {"numeric", Type::Decimal},
                                     {"double", Type::Float},       {"real", Type::Float},
                                     {"float4", Type::Float},       {"float8", Type::Float},
                                     {"datetime", Type::Timestamp}, {"timestamptz", Type::Instant},
                                     {"jsonb", Type::Json},         {"bytea", Type::Bytes},
                                     {"interval", Type::Interval}};

Type sqlTypeNamed(std::string_view name) {
    if (const auto own = typeNamed(name))
        return *own;
    std::vector<std::string> names = columnTypeNames();
    for (const TypeAlias& alias : typeAliases) {
        if (alias.name == name)
            return alias.type;
        names.emplace_back(alias.name);
    }
    throw Error("There is no type {}. {}", inQuotes(name), suggestName(name, names));
}

}

bool isUntypedNull(const Term& term) {
    return isTextConstant(term) && term.constant()->isNull(0);
}

bool isUntyped(const Term& term) {
    return term.type().type == Type::Text || term.type().type == Type::Json;
}

std::optional<int> conversionCost(const Term& term, Type target, Conversion conversion) {
    const Type from = term.type().type;
    if (from == target || isUntypedNull(term) || conversion == Conversion::Encode)
        return 0;
    if (target == Type::Text)
        return from == Type::Json ? 1 : costOfText;
    const bool takesAnyTime = conversion == Conversion::AsUtc || conversion == Conversion::AsWritten;
    if (isUntyped(term))
        return costOfReading(takesAnyTime ? Type::Timestamp : target);
    if (isNumber(from) && isNumber(target))
        return costBetweenNumbers(from, target);
    if (from == Type::Date && target == Type::Timestamp)
        return 2;
    if (isTime(from) && target == Type::Instant && (term.constant() || takesAnyTime))
        return 3;
    if (from == Type::Time && target == Type::Interval)
        return 4;
    return mayBeFlag(term.type(), target) || target == Type::Json ? std::optional(costOfText) : std::nullopt;
}

TermPtr convertTerm(const TermPtr& term, Type target) {
    const ColumnType& from = term->type();
    if (from.type == target && from.encoding == Encoding::Value)
        return term;
    if (isUntypedNull(*term))
        return nullTerm({target});
    if (!conversionCost(*term, target)) {
        throw Error("A value of type {} is needed here, but this is {}.{}", typeName(target),
                    typeName(from.type), adviceOnTypes({term, nullTerm({target})}));
    }
    if (target == Type::Instant && term->constant())
        return readTimes(term, instantsOf, target, target);
    const ColumnType type = target == Type::Text ? textTypeOf(from) : ColumnType{target};
    const auto exactly = [type, name = std::string(term->columnName())](const ColumnPtr& column,
                                                                        RowErrors& errors) {
        return type.type == Type::Text ? asTextOfType(column, type)
                                       : convert(column, type.type, errors, name);
    };
    const TermPtr conversion = mapTerm(term, type, exactly);
    return term->columnName().empty() ? conversion : sharedConversion(conversion, term);
}

TermPtr castTerm(const TermPtr& term, Type target) {
    const Type from = term->type().type;
    if (target == Type::Text)
        return castToText(term);
    if (from == target || isUntypedNull(*term))
        return convertTerm(term, target);
    if ((isTime(target) && (isTime(from) || isUntyped(*term))) || (target == Type::Time && isTime(from))) {
        if (target == Type::Instant)
            return readTimes(term, instantsOf, target, target);
        const TermPtr clock =
            readTimes(term, timestampsAsWritten, Type::Timestamp, isTime(target) ? target : from);
        // Only an instant has no other conversion to a timestamp, with which this could be confused.
        const TermPtr shared =
            from == Type::Instant && !term->columnName().empty() ? sharedConversion(clock, term) : clock;
        return target == Type::Timestamp ? shared
                                         : callTerm(*castOverload(Type::Timestamp, target), {shared});
    }
    if (from == Type::Interval && target == Type::Time)
        return convertTerm(convertTerm(term, Type::Text), target);
    if (const Overload* overload =
            castOverload(from == Type::Json && target == Type::Int ? Type::Decimal : from, target))
        return callCast(*overload, term);
    if (!conversionCost(*term, target))
        throw Error("A value of type {} cannot be cast to {}.", typeName(from), typeName(target));
    return convertTerm(term, target);
}

TermPtr castToNamedType(const TermPtr& term, std::string_view name, std::span<const int64_t> modifiers) {
    const Type target = sqlTypeNamed(name);
    TermPtr cast = castTerm(term, target);
    if (modifiers.empty())
        return cast;
    if (target == Type::Text && modifiers.size() == 1 && modifiers[0] > 0)
        return callTerm(cutToLength(modifiers[0]), {cast});
    if (target != Type::Decimal || modifiers.size() > 2)
        throw Error(
            "Only numeric(precision, scale) and varchar(length) take numbers, and a length is at least 1.");
    const int64_t scale = modifiers.size() > 1 ? modifiers[1] : 0;
    if (modifiers[0] < 1 || modifiers[0] > Decimal::maxDigits || scale < -Decimal::maxDigits ||
        scale > Decimal::maxDigits)
        throw Error("A decimal has a precision from 1 to {0} and a scale of at most {0}.",
                    Decimal::maxDigits);
    return callTerm(roundToPrecision(modifiers[0], scale), {cast});
}

TermPtr argumentTerm(const TermPtr& term, const Parameter& parameter) {
    if (parameter.conversion == Conversion::Encode)
        return mapTerm(term, {Type::Json},
                       [](const ColumnPtr& column, RowErrors&) { return asJson(column); });
    if (parameter.conversion == Conversion::Exact)
        return convertTerm(term, parameter.type);
    const Type target = isTime(term->type().type) ? term->type().type : Type::Date;
    return parameter.conversion == Conversion::AsUtc
               ? readTimes(term, instantsOf, Type::Instant, target)
               : readTimes(term, clocksWithOffsets, Type::Interval, target);
}

Terms inCommonType(const Terms& terms) {
    const auto commonOf = [](const Terms& all, bool (*ignored)(const Term&)) {
        std::optional<ColumnType> common;
        for (const TermPtr& term : all) {
            if (!ignored(*term))
                common = common ? commonResultType(*common, term->type()) : term->type();
        }
        return common.value_or(ColumnType{});
    };
    const bool hasInstant =
        std::ranges::any_of(terms, [](const TermPtr& term) { return term->type().type == Type::Instant; });
    const ColumnType others = commonOf(terms, isTextConstant);
    const Type neighbours = hasInstant ? Type::Instant : others.type;
    Terms results = terms;
    for (TermPtr& term : results) {
        if (!isUntypedNull(*term) && (isTextConstant(*term) || (hasInstant && term->constant())))
            term = adopted(term, neighbours);
        // A word such as 'none' has no spelling of its own to put that of its neighbours in doubt.
        if (others.storage() == Type::Text && others.encoding == Encoding::Value && isTextConstant(*term) &&
            !isUntypedNull(*term) && std::ranges::none_of(term->constant()->texts()[0], isDigit))
            term = widenTerm(term, others);
    }
    const ColumnType common = commonOf(results, isUntypedNull);
    for (TermPtr& term : results) {
        if (isUntypedNull(*term))
            term = nullTerm(common);
        else if (term->type() != common)
            term = widenTerm(term, common);
    }
    return results;
}

std::string_view adviceOnTypes(const Terms& terms) {
    const auto has = [&](Type type) {
        return std::ranges::any_of(terms, [&](const TermPtr& term) { return term->type().type == type; });
    };
    if (has(Type::Instant) && (has(Type::Date) || has(Type::Timestamp)))
        return " An instant has a time zone and the other has none: convert one with AT TIME ZONE, or with "
               "CAST for UTC.";
    if ((has(Type::Timestamp) || has(Type::Instant)) && (has(Type::Int) || has(Type::Decimal)))
        return " To move a time, use an interval such as n * INTERVAL '1 day'.";
    return {};
}

}
