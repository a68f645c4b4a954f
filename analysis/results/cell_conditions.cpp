#include "analysis/results/cell_conditions.h"

#include "algorithms/matching/sameness.h"
#include "analysis/results/shown_numbers.h"
#include "expressions/expression.h"
#include "expressions/syntax/lookup_names.h"
#include "runtime/columns/convert.h"
#include "runtime/diagnostics/errors.h"
#include "runtime/text/ascii.h"
#include "runtime/values/amount_text.h"
#include "runtime/values/number_text.h"
#include "runtime/values/time_text.h"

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

std::string literalFor(const Field& column, const std::string& spelled) {
    const Type type = column.type.type;
    return (isNumber(type) && isJsonNumber(spelled)) || (type == Type::Bool && isBoolWord(spelled))
               ? spelled
               : quoteString(spelled);
}

/// Null if the text is no value of `target`.
ColumnPtr readAsShown(const Field& column, std::string text, Type target) {
    ColumnType type = column.type;
    type.encoding = Encoding::Spelled;
    type.spelling.textCells = TextCells::None;
    type.spelling.decimalMark = shownDecimalMark(column);
    type.spelling.grouped = true;
    if (type.spelling.units == "%" && text.find('%') == std::string::npos)
        text += '%';
    RowErrors unread = RowErrors::withoutMessages();
    const ColumnPtr value = convert(relabel(*textCell(text), type), target, unread);
    return value->isNull(0) ? nullptr : value;
}

/// The type as which a typed value meets the column.
Type typeOfTyped(const ColumnType& column, std::string_view text) {
    if (column.type != Type::Timestamp && column.type != Type::Instant)
        return column.type == Type::Int ? Type::Decimal : column.type;
    const std::optional<ParsedTime> time = parseTime(text, column.spelling);
    return time && !time->hasTime ? Type::Date : time && !time->hasZone ? Type::Timestamp : column.type;
}

std::string_view whatToType(const Field& column) {
    const Type type = column.type.type;
    if (isNumber(type))
        return shownDecimalMark(column) == ',' ? "a number as the column has them, such as 1.234,5"
                                               : "a number as the column has them, such as 1,234.5";
    if (isTime(type))
        return type == Type::Date ? "a date, such as 2026-03-14"
                                  : "a day or a time, such as 2026-03-14 09:30";
    return type == Type::Bool ? "true or false" : "a time, such as 9:30:00";
}

}

bool goesBySpelling(const ColumnType& type) {
    return isStoredAsView(type.type) || type.sample.hasStrays || (mayHoldCodes(type) && !type.sample.isWhole);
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

std::string comparedWithTyped(const Field& column, std::string_view test, const std::string& typed) {
    const ColumnType& type = column.type;
    const std::string name = quoteName(column.name);
    if (isStoredAsView(type.type))
        return fmt::format("{} {} {}", name, test, quoteString(typed));
    const std::string text(trimAscii(typed));
    const Type target = typeOfTyped(type, text);
    if (const ColumnPtr value = readAsShown(column, text, target)) {
        const bool isWholeDay = target == Type::Date && type.type != Type::Date;
        return fmt::format("{} {} {}", isWholeDay ? fmt::format("CAST({} AS date)", name) : name, test,
                           literalFor(column, spell(*value, 0)));
    }
    // A cell that has no value can still be found by its spelling.
    const bool mayBeCell = type.sample.hasStrays || areSeveralUnits(type.spelling.units) ||
                           (mayHoldCodes(type) && isDigitCode(text));
    if (mayBeCell && !text.empty() && test.find_first_of("<>") == std::string_view::npos)
        return fmt::format("{} {} {}", textOf(column), test, quoteString(typed));
    throw FlowError("Type {}.", whatToType(column));
}

std::string containsText(const Field& column, std::string_view text) {
    std::string pattern = "%";
    for (const char c : text)
        pattern.append(c == '%' || c == '_' || c == '\\' ? 1 : 0, '\\').push_back(c);
    const std::string asWritten = fmt::format("{} ILIKE {}", textOf(column), quoteString(pattern + '%'));
    const auto ungrouped = isShownWithThousands(column) ? patternWithoutThousands(text) : std::nullopt;
    return ungrouped ? fmt::format("{} OR {} ~ {}", asWritten, textOf(column), quoteString(*ungrouped))
                     : asWritten;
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
