#include "expressions/checker/checker.h"

#include "expressions/advice/unknown_names.h"
#include "expressions/checker/comparisons.h"
#include "expressions/checker/conversions.h"
#include "expressions/checker/currencies.h"
#include "expressions/checker/overload_choice.h"
#include "expressions/checker/to_number.h"
#include "expressions/functions/key_arrays.h"
#include "expressions/functions/time_zone.h"
#include "expressions/terms/branches.h"
#include "expressions/terms/scope.h"
#include "runtime/columns/convert.h"
#include "runtime/functions/context_reads.h"
#include "runtime/lookups/named_lookups.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"
#include "runtime/values/number_text.h"

#include <utility>

namespace rowflow {
namespace {

using Kind = Syntax::Kind;

template <class T>
TermPtr valueTerm(Type type, T value) {
    auto cell = makeColumn({type}, 1);
    cell->values<T>()[0] = value;
    return constantTerm(std::move(cell));
}

TermPtr numberTerm(std::string_view text) {
    const bool hasExponent = text.find_first_of("eE") != std::string_view::npos;
    if (Decimal exact{}; parseDecimal(text, {}, exact)) {
        const auto whole =
            hasExponent || text.find('.') != std::string_view::npos ? std::nullopt : exactInt(exact);
        return whole ? valueTerm(Type::Int, *whole) : valueTerm(Type::Decimal, exact);
    }
    if (double nearest = 0; hasExponent && parseFloat(text, {}, nearest))
        return valueTerm(Type::Float, nearest);
    throw Error("This number does not fit a decimal's {} digits.", Decimal::maxDigits);
}

TermPtr castBySyntax(const Syntax& syntax, const Terms& inputs) {
    std::vector<int64_t> modifiers;
    for (const TermPtr& modifier : std::span(inputs).subspan(1)) {
        if (!modifier->constant() || modifier->type().type != Type::Int)
            throw Error("The brackets of a type hold whole numbers.");
        modifiers.push_back(modifier->constant()->values<int64_t>()[0]);
    }
    TermPtr cast = castToNamedType(inputs.front(), syntax.text, modifiers);
    if (syntax.kind == Kind::TypedLiteral && !cast->constant()) {
        const Batch oneRow{{}, 1};
        Scope scope(oneRow);
        RowErrors errors;
        cast->evaluate(scope, errors);
        throw Error("{}", errors.inRowOrder().front().message);
    }
    return cast;
}

TermPtr choice(const Syntax& syntax, Terms parts) {
    TermPtr subject;
    if (syntax.kind == Kind::CaseOf) {
        subject = sharedTerm(parts.front());
        parts.erase(parts.begin());
    }
    Terms results;
    for (size_t i = 0; i + 1 < parts.size(); i += 2) {
        parts[i] = subject ? compareTerm("=", subject, parts[i]) : convertTerm(parts[i], Type::Bool);
        results.push_back(parts[i + 1]);
    }
    results.push_back(parts.back());
    results = inCommonType(results);
    for (size_t i = 0; i < results.size(); ++i)
        parts[std::min(2 * i + 1, parts.size() - 1)] = results[i];
    return caseTerm(parts);
}

/// As in comparisons, an instant meets a constant without a zone on its own clock, and no column without one.
TermPtr asTimeBeside(const TermPtr& time, const TermPtr& other) {
    const auto isInstant = [](const TermPtr& term) { return term->type().type == Type::Instant; };
    const auto isLocalConstant = [&](const TermPtr& term) {
        return term->constant() && !isInstant(term) && conversionCost(*term, Type::Timestamp) &&
               convertTerm(term, Type::Timestamp)->constant();
    };
    if (isInstant(time))
        return isLocalConstant(other) ? castTerm(time, Type::Timestamp) : time;
    return isInstant(other) && !time->constant() ? convertTerm(time, Type::Instant) : time;
}

bool cutsText(std::string_view name) {
    constexpr std::string_view names[] = {"SPLIT_PART", "REGEXP_EXTRACT", "SUBSTR",
                                          "SUBSTRING",  "LEFT",           "RIGHT"};
    return std::ranges::count(names, name) > 0;
}

/// A piece such as the 9 of A-9 may be a number or a time, though the whole is neither.
TermPtr asPieceOfText(const TermPtr& piece) {
    ColumnType type = piece->type();
    if (type.type != Type::Text || std::exchange(type.sample.looksOrdered, true))
        return piece;
    return mapTerm(piece, type, [type](const ColumnPtr& cells, RowErrors&) { return relabel(*cells, type); });
}

void requireCount(const Function& function, const Terms& arguments, size_t least, size_t most) {
    if (arguments.size() < least || arguments.size() > most) {
        throw Error("{} has too {} arguments. Write {}.", function.help.name,
                    arguments.size() < least ? "few" : "many", function.help.signature);
    }
}

}

TermPtr Checker::check(const Syntax& syntax, std::optional<Type> wanted) {
    return check(syntax, wanted, false);
}

TermPtr Checker::check(const Syntax& syntax, std::optional<Type> wanted, bool asArray) {
    const bool isCall = syntax.kind == Kind::Call;
    if (isCall)
        requireFunction(syntax);
    const std::optional<std::string> dotted = dottedColumn(syntax);
    Terms inputs;
    for (size_t i = 0; !dotted && i < syntax.children.size(); ++i)
        inputs.push_back(check(syntax.children[i], std::nullopt, isCall && takesKeyArrays(syntax.text)));
    try {
        const TermPtr term = dotted                              ? column(*dotted)
                             : isCall && syntax.text == "LOOKUP" ? lookUp(syntax, inputs, asArray)
                                                                 : build(syntax, inputs);
        return wanted ? convertTerm(term, *wanted) : term;
    } catch (const RunError&) {
        // The source of a named lookup has failed, and the expression is not to blame.
        throw;
    } catch (const Error& error) {
        Message problem = error.message();
        const std::string advice = syntax.kind == Kind::Column && !findColumn(schema_, syntax.text)
                                       ? adviceOnColumn(syntax.text, {text_, syntax.offset, schema_})
                                       : "";
        problem.fix += advice.empty() ? "" : ' ' + advice;
        refuseExpression(text_, syntax.offset, syntax.size, problem);
    }
}

void Checker::requireFunction(const Syntax& syntax) const {
    const Function* function = context_.functions.find(syntax.text);
    const NamePlace place{text_, syntax.offset, schema_};
    if (const std::string advice = adviceOnCount(syntax.text, syntax.children.size(), place);
        !advice.empty()) {
        refuseExpression(
            text_, syntax.offset, syntax.size,
            fmt::format("{} does not take {} arguments. {}", syntax.text, syntax.children.size(), advice));
    }
    if (function && (function->window || (function->aggregate && syntax.clause("OVER")))) {
        refuseExpression(
            text_, syntax.offset, syntax.size,
            fmt::format("{} looks at other rows, which only Compute, Filter and Check can do, and "
                        "not inside another such function. Put it in a field of an earlier "
                        "Compute, and use that column.",
                        syntax.text));
    }
    if (function && function->aggregate) {
        refuseExpression(text_, syntax.offset, syntax.size,
                         fmt::format("{0} sums up a group, so it works only in the fields of an Aggregate "
                                     "node, and not inside another such function. To keep each row, write "
                                     "{0}(…) OVER (PARTITION BY …) in a Compute.",
                                     syntax.text));
    }
    if (function && !syntax.clauses.empty()) {
        const Syntax& clause = syntax.clauses.front();
        refuseExpression(text_, clause.offset, clause.size,
                         fmt::format("{} works on one row, so it takes no {}.", syntax.text, clause.text));
    }
    if (function && !function->isOperator())
        return;
    const std::string_view written = text_.substr(std::min(syntax.offset, text_.size()), syntax.size);
    refuseExpression(
        text_, syntax.offset, syntax.size,
        fmt::format("There is no function {}. {}", inQuotes(written),
                    adviceOnFunction(written.empty() ? syntax.text : written, context_.functions, place)));
}

/// Flattened exports have columns such as address.city, which need no quotes unless `address` is one too.
std::optional<std::string> Checker::dottedColumn(const Syntax& syntax) const {
    if (syntax.kind != Kind::Member)
        return std::nullopt;
    std::string name;
    const Syntax* base = &syntax;
    for (; base->kind == Kind::Member; base = &base->children.front())
        name.insert(0, '.' + base->text);
    if (base->kind != Kind::Column || findColumn(schema_, base->text))
        return std::nullopt;
    name.insert(0, base->text);
    return findColumn(schema_, name) ? std::optional(name) : std::nullopt;
}

TermPtr Checker::build(const Syntax& syntax, const Terms& inputs) {
    switch (syntax.kind) {
    case Kind::Null:
        return nullTerm({Type::Text});
    case Kind::Bool:
        return valueTerm(Type::Bool, syntax.text == "true");
    case Kind::Number:
        return numberTerm(syntax.text);
    case Kind::String:
        return constantTerm(textCell(syntax.text));
    case Kind::Column:
        return column(syntax.text);
    case Kind::Call:
        return call(syntax, inputs);
    case Kind::Operator:
        refuseTwoCurrencies(syntax, schema_);
        return operation(syntax.text, inputs);
    case Kind::Member:
        // It would be NULL in every row.
        if (isTime(inputs.front()->type().type))
            throw Error("A date or time has no keys. For a part of it, use YEAR(…), MONTH(…), DAY(…) or "
                        "EXTRACT(HOUR FROM …).");
        return operation("->", {inputs.front(), constantTerm(textCell(syntax.text))});
    case Kind::Cast:
    case Kind::TypedLiteral:
        return castBySyntax(syntax, inputs);
    case Kind::Case:
    case Kind::CaseOf:
        return choice(syntax, inputs);
    case Kind::Star:
    case Kind::Clause:
        break;
    }
    throw Error("This function needs a value in place of *.");
}

TermPtr Checker::column(std::string_view name) {
    const std::optional<size_t> found = findColumn(schema_, name);
    if (!found)
        refuseColumn(schema_, name, "There is");
    const size_t position = *found;
    TermPtr& term = columns_[position];
    if (!term)
        term = columnTerm(position, schema_[position].name, schema_[position].type);
    return term;
}

TermPtr Checker::call(const Syntax& syntax, const Terms& arguments) {
    const std::string& name = syntax.text;
    const Function& function = *context_.functions.find(name);
    if (syntax.distinct)
        throw Error("{} does not take DISTINCT.", name);
    // The days that are written in cells with offsets start at no one instant.
    if (name == "DATE_TRUNC" && arguments.size() == 2 && arguments[1]->type().spelling.hasOffsets)
        return callFunction(function, {arguments[0], castTerm(arguments[1], Type::Timestamp)});
    if (name == "DATE_DIFF" && arguments.size() == 3)
        return callFunction(function, {arguments[0], asTimeBeside(arguments[1], arguments[2]),
                                       asTimeBeside(arguments[2], arguments[1])});
    if (cutsText(name))
        return asPieceOfText(callFunction(function, arguments));
    if (!function.overloads.empty())
        return callFunction(function, arguments);
    if (name == "TO_NUMBER") {
        requireCount(function, arguments, 1, 2);
        return toNumberTerm(arguments);
    }
    if (name == "TRY") {
        requireCount(function, arguments, 1, 1);
        return tryTerm(arguments.front());
    }
    if (name == "IF") {
        requireCount(function, arguments, 2, 3);
        return choice(syntax, {arguments[0], arguments[1],
                               arguments.size() > 2 ? arguments[2] : nullTerm({Type::Text})});
    }
    if (name == "IFNULL") {
        requireCount(function, arguments, 2, 2);
        return coalesceTerm(inCommonType(arguments));
    }
    if (name == "NULLIF") {
        requireCount(function, arguments, 2, 2);
        const TermPtr value = sharedTerm(arguments[0]);
        return caseTerm({compareTerm("=", value, arguments[1]), nullTerm(value->type()), value});
    }
    if (name == "COALESCE" || name == "GREATEST" || name == "LEAST") {
        requireCount(function, arguments, 1, SIZE_MAX);
        return name == "COALESCE" ? coalesceTerm(inCommonType(arguments))
                                  : extremeTerm(name == "LEAST" ? "<" : ">", arguments);
    }
    const size_t count = name == "PARAM" ? 1 : 0;
    requireCount(function, arguments, count, count);
    return fromContext(syntax, arguments);
}

TermPtr Checker::fromContext(const Syntax& syntax, const Terms& arguments) {
    usesContext_ = true;
    if (context_.reads)
        (syntax.text == "PARAM" ? context_.reads->parameters : context_.reads->clock) = true;
    if (syntax.text == "NOW" || syntax.text == "CURRENT_TIMESTAMP")
        return valueTerm(Type::Instant, context_.now);
    if (syntax.text == "CURRENT_DATE")
        return valueTerm(Type::Date, dateOf(context_.now.micros));
    if (syntax.text != "PARAM")
        throw Error("{} cannot be used here.", syntax.text);
    if (!arguments.front()->constant())
        throw Error("PARAM needs the parameter's name in single quotes.");
    const std::string name = spell(*arguments.front()->constant(), 0);
    if (const auto found = context_.parameters.find(name); found != context_.parameters.end())
        return constantTerm(textCell(found->second));
    std::vector<std::string> names;
    for (const auto& parameter : context_.parameters)
        names.push_back(parameter.first);
    throw Error("There is no parameter {}. {}", inQuotes(name), suggestName(name, names));
}

namespace {

/// Hides that a key is constant, since the value of a lookup that changes is not.
class UnfoldedTerm : public Term {
public:
    explicit UnfoldedTerm(TermPtr term) : Term(term->type()), term_(std::move(term)) {}

    ColumnPtr evaluate(Scope& scope, RowErrors& errors) const override {
        return term_->evaluate(scope, errors);
    }
    std::string_view columnName() const override { return term_->columnName(); }

private:
    TermPtr term_;
};

}

TermPtr Checker::lookUp(const Syntax& syntax, const Terms& arguments, bool asArray) {
    requireCount(*context_.functions.find(syntax.text), arguments, 2, 3);
    if (syntax.distinct)
        throw Error("LOOKUP does not take DISTINCT.");
    usesContext_ = true;
    const ColumnPtr name = arguments[1]->constant();
    if (!name || name->isNull(0))
        throw Error("LOOKUP needs the lookup's name in single quotes, after the key: LOOKUP(code, 'name').");
    if (!context_.lookups)
        throw Error("There are no named lookups here.");
    const NamedLookup lookup = context_.lookups->get(spell(*name, 0));
    const TermPtr keys = lookup.live ? std::make_shared<UnfoldedTerm>(arguments[0]) : arguments[0];
    if (asArray)
        return lookUpEachTerm(operation(keyArrayOperator, {keys}), lookup,
                              arguments.size() == 2 ? nullTerm({Type::Text})
                                                    : convertTerm(arguments[2], Type::Text));
    const TermPtr value =
        mapTerm(convertTerm(keys, Type::Text), {Type::Text},
                [lookup](const ColumnPtr& cells, RowErrors&) { return lookup.current()->lookUp(*cells); });
    return arguments.size() == 2 ? value : coalesceTerm(inCommonType({value, arguments[2]}));
}

TermPtr Checker::operation(std::string_view symbol, const Terms& operands) const {
    const TermPtr& first = operands.front();
    if (isComparison(symbol))
        return compareTerm(symbol, first, operands[1]);
    if (symbol == "AND" || symbol == "OR") {
        Terms truths;
        for (const TermPtr& operand : operands)
            truths.push_back(convertTerm(operand, Type::Bool));
        return logicTerm(symbol == "OR", truths);
    }
    if (symbol == "BETWEEN") {
        const TermPtr subject = sharedTerm(first);
        return logicTerm(false,
                         {compareTerm(">=", subject, operands[1]), compareTerm("<=", subject, operands[2])});
    }
    if (symbol == "->>")
        return convertTerm(operation("->", operands), Type::Text);
    if (symbol == "IN")
        return inTerm(first, std::span(operands).subspan(1));
    if (symbol == "IS NULL")
        return isNullTerm(first);
    if (symbol == "IS DISTINCT FROM")
        return isDistinctTerm(first, operands[1]);
    // It would otherwise pass as a duration.
    if (symbol == "AT TIME ZONE" && operands[1]->constant() && operands[1]->type().type == Type::Text)
        refuseBareOffset(operands[1]->constant()->texts()[0]);
    const Function* function = context_.functions.find(symbol);
    if (!function)
        throw Error("The operator {} is not available.", symbol);
    return callFunction(*function, operands);
}

}
