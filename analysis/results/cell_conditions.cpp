#include "analysis/results/cell_conditions.h"

#include "algorithms/matching/sameness.h"
#include "expressions/expression.h"
#include "expressions/syntax/lookup_names.h"
#include "runtime/columns/convert.h"
#include "runtime/text/ascii.h"
#include "runtime/values/number_text.h"

#include <algorithm>

namespace rowflow {
namespace {

std::string textOf(const Field& column) {
    return column.type.type == Type::Text ? quoteName(column.name)
                                          : fmt::format("CAST({} AS text)", quoteName(column.name));
}

bool hasOr(std::string_view condition) {
    return std::ranges::any_of(tokenize(condition), [](const Token& token) {
        return token.kind == Token::Kind::Comment ||
               (token.kind == Token::Kind::Word && equalIgnoringAsciiCase(token.text, "or"));
    });
}

}

bool goesBySpelling(const ColumnType& type) {
    return isStoredAsView(type.type) || type.sample.hasStrays || (mayHoldCodes(type) && !type.sample.isWhole);
}

std::string literalFor(const Field& column, const std::string& typed) {
    const Type type = column.type.type;
    return (isNumber(type) && isJsonNumber(typed)) || (type == Type::Bool && isBoolWord(typed))
               ? typed
               : quoteString(typed);
}

std::string hasValue(const Field& column, const ColumnPtr& cells, size_t row, bool isNegated) {
    const auto at = static_cast<uint32_t>(row);
    const ColumnPtr cell = take(*cells, {&at, 1});
    const ColumnPtr text = asText(cell);
    const std::string name = quoteName(column.name);
    if (text->isNull(0))
        return (cell->isNull(0) ? name : textOf(column)) + (isNegated ? " IS NOT NULL" : " IS NULL");
    const char* test = isNegated ? "IS DISTINCT FROM" : "=";
    RowErrors stray = RowErrors::withoutMessages();
    const ColumnPtr value = goesBySpelling(column.type) ? nullptr : convert(cell, column.type.type, stray);
    if (value && stray.empty())
        return fmt::format("{} {} {}", name, test, literalFor(column, spell(*value, 0)));
    return fmt::format("{} {} {}", textOf(column), test, quoteString(text->texts()[0]));
}

std::string valueOrNull(const Field& column) {
    return column.type.sample.hasStrays
               ? fmt::format("TRY_CAST({} AS {})", quoteName(column.name), typeName(column.type.type))
               : quoteName(column.name);
}

std::string containsText(const Field& column, std::string_view text) {
    std::string pattern = "%";
    for (const char c : text)
        pattern.append(c == '%' || c == '_' || c == '\\' ? 1 : 0, '\\').push_back(c);
    return fmt::format("{} ILIKE {}", textOf(column), quoteString(pattern + '%'));
}

std::string containsAnywhere(const Schema& columns, std::string_view text) {
    std::vector<std::string> tests;
    tests.reserve(columns.size());
    for (const Field& column : columns)
        tests.push_back(containsText(column, text));
    return fmt::to_string(fmt::join(tests, " OR "));
}

std::string allOf(const std::vector<std::string>& conditions) {
    std::vector<std::string> parts = conditions;
    for (std::string& part : parts) {
        if (parts.size() > 1 && hasOr(part))
            part = fmt::format("({}{})", part, part.find("--") == std::string::npos ? "" : "\n");
    }
    return fmt::to_string(fmt::join(parts, " AND "));
}

}
