#include "nodes/matching/row_order.h"

#include "expressions/functions/json_scan.h"
#include "expressions/syntax/lexer.h"
#include "runtime/columns/convert.h"
#include "runtime/text/ascii.h"
#include "runtime/values/decimal_math.h"
#include "runtime/values/float_order.h"

namespace rowflow {
namespace {

/// Below 0 if row `a` comes first. Neither cell is NULL.
int compareCells(const Column& column, size_t a, size_t b) {
    return visitStorage(column.type().storage(), [&]<class T>(std::type_identity<T>) -> int {
        const T& first = column.values<T>()[a];
        const T& second = column.values<T>()[b];
        if constexpr (std::is_same_v<T, std::string_view>)
            return column.type().type == Type::Json ? compareJson(first, second) : first.compare(second);
        else if constexpr (std::is_same_v<T, Decimal>)
            return decimals::compare(first, second);
        else if constexpr (std::is_same_v<T, double>)
            return compareFloats(first, second);
        else if constexpr (std::is_same_v<T, Interval>)
            return 0;
        else
            return (second < first) - (first < second);
    });
}

/// The pieces of the text between the commas that are outside any brackets.
std::vector<std::string_view> splitTerms(std::string_view text) {
    std::vector<std::string_view> terms;
    size_t start = 0;
    int depth = 0;
    for (const Token& token : tokenize(text)) {
        const bool isSymbol = token.kind == Token::Kind::Symbol;
        depth += !isSymbol                                ? 0
                 : token.text == "(" || token.text == "[" ? 1
                 : token.text == ")" || token.text == "]" ? -1
                                                          : 0;
        if (token.kind == Token::Kind::End || (isSymbol && token.text == "," && depth == 0)) {
            terms.push_back(trimAscii(text.substr(start, token.offset - start)));
            start = token.offset + 1;
        }
    }
    return terms;
}

}

RowOrder::RowOrder(const ExpressionContext& context, const std::string& setting, const Schema& columns) {
    if (trimAscii(setting).empty())
        return;
    for (std::string_view text : splitTerms(setting)) {
        const std::vector<Token> tokens = tokenize(text);
        const Token& last = tokens[tokens.size() < 3 ? tokens.size() - 1 : tokens.size() - 2];
        const bool descending = equalIgnoringAsciiCase(last.text, "DESC");
        if (descending || equalIgnoringAsciiCase(last.text, "ASC"))
            text = trimAscii(text.substr(0, last.offset));
        terms_.push_back(
            {compileSetting(context, "orderBy", std::string(text), columns), std::string(text), descending});
    }
}

std::vector<size_t> RowOrder::columnsUsed() const {
    std::vector<size_t> columns;
    for (const Term& term : terms_)
        std::ranges::copy(term.expression->columnsUsed(), std::back_inserter(columns));
    return columns;
}

bool RowOrder::usesContext() const {
    return std::ranges::any_of(terms_, [](const Term& term) { return term.expression->usesContext(); });
}

RowList RowOrder::sorted(const Batch& rows, std::span<const ColumnPtr> tieBreakers, RowErrors& errors) const {
    std::vector<std::pair<ColumnPtr, bool>> keys;
    for (const Term& term : terms_)
        keys.emplace_back(
            convert(term.expression->evaluate(rows, errors), term.expression->type().type, errors, term.text),
            term.descending);
    for (const ColumnPtr& column : tieBreakers) {
        // By value, and then by spelling, so that only rows that read the same are left tied.
        RowErrors strays;
        keys.emplace_back(convert(column, column->type().type, strays), false);
        if (column->type().form != Form::Value)
            keys.emplace_back(column, false);
    }
    RowList order = allRows(rows.rows);
    std::ranges::stable_sort(order, [&](uint32_t a, uint32_t b) {
        for (const auto& [column, descending] : keys) {
            if (column->isNull(a) != column->isNull(b))
                return column->isNull(b);
            if (const int outcome = column->isNull(a) ? 0 : compareCells(*column, a, b); outcome != 0)
                return (outcome < 0) != descending;
        }
        return false;
    });
    return order;
}

}
