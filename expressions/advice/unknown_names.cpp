#include "expressions/advice/unknown_names.h"

#include "expressions/advice/call_rewriting.h"
#include "expressions/advice/translation.h"
#include "expressions/expression.h"
#include "expressions/syntax/lexer.h"
#include "runtime/text/ascii.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

std::string_view textFrom(const NamePlace& place) {
    return place.expression.substr(std::min(place.offset, place.expression.size()));
}

/// For a column such as unit-price or Price (EUR), whose first word was taken for the whole name.
std::string adviceOnLongerName(std::string_view name, const NamePlace& place) {
    for (const Field& column : place.columns) {
        if (column.name.size() > name.size() &&
            equalIgnoringAsciiCase(textFrom(place).substr(0, column.name.size()), column.name))
            return fmt::format("The column's name needs double quotes: {}.", quoteName(column.name));
    }
    return {};
}

}

std::string adviceOnFunction(std::string_view name, const FunctionRegistry& functions) {
    if (std::string advice = generalAdviceOn(name); !advice.empty())
        return advice;
    std::vector<std::string> names;
    for (const FunctionHelp& help : functions.help())
        names.push_back(help.name);
    if (const std::optional<std::string> nearest = nearestName(name, names);
        nearest && isNearlyEqual(name, *nearest))
        return suggestName(name, names);
    return "The command \"flowrun functions\" lists all that there are.";
}

std::string adviceOnFunction(std::string_view name, const FunctionRegistry& functions,
                             const NamePlace& place) {
    std::string advice = adviceOnLongerName(name, place);
    if (advice.empty() && !generalAdviceOn(name).empty())
        advice = translateExpression(place.expression, &place.columns).advice();
    return advice.empty() ? adviceOnFunction(name, functions) : advice;
}

std::string adviceOnCount(std::string_view name, size_t count, const NamePlace& place) {
    // This runs for every call that is checked.
    for (const FamiliarCall& call : familiarCalls()) {
        if (call.kind == FamiliarCall::OtherCount && call.names == name &&
            replacementFor(call, std::vector<std::string>(count, "x")))
            return translateExpression(place.expression, &place.columns).advice();
    }
    return {};
}

std::string adviceOnColumn(std::string_view name, const NamePlace& place) {
    const std::vector<Token> tokens = tokenize(textFrom(place));
    if (tokens[0].kind == Token::Kind::QuotedName) {
        return name.empty()
                   ? fmt::format("Empty text is ''. {}", noteOnEmptyText)
                   : fmt::format("If it is text, write it in single quotes: {}.", inSingleQuotes(name));
    }
    if (std::string advice = adviceOnLongerName(name, place); !advice.empty())
        return advice;
    // Such as df['price'], Table1[price] or t.price.
    if (tokens.size() > 3 && (tokens[1].text == "[" || tokens[1].text == ".")) {
        const std::string inner =
            tokens[2].kind == Token::Kind::Word ? std::string(tokens[2].text) : unquote(tokens[2]);
        if (const std::optional<size_t> column = findColumn(place.columns, inner))
            return fmt::format("A column is written by its name alone: {}.",
                               quoteName(place.columns[*column].name));
    }
    if (const std::optional<size_t> position = columnOfCell(name)) {
        return *position < place.columns.size()
                   ? fmt::format("{} In a sheet, {} would be in the column {}.", noteOnCells, name,
                                 inQuotes(place.columns[*position].name))
                   : std::string(noteOnCells);
    }
    const std::string before = lowerAscii(trimAscii(place.expression.substr(0, place.offset)));
    if (before.ends_with("date_diff(") || before.ends_with("date_trunc(") || before.ends_with("date_part("))
        return fmt::format("A unit is written in single quotes: {}.", inSingleQuotes(name));
    const FamiliarWord* value = familiarValue(name);
    return value ? std::string(value->note) : "";
}

}
