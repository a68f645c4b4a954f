#include "algorithms/sorting/row_order.h"

#include "algorithms/matching/group_keys.h"
#include "expressions/syntax/lexer.h"
#include "expressions/syntax/syntax.h"
#include "runtime/columns/convert.h"
#include "runtime/text/ascii.h"

#include <algorithm>

namespace rowflow {
namespace {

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

ExpressionPtr compileOrderable(const Syntax& value, std::string_view text, const Schema& columns,
                               const ExpressionContext& context) {
    const ExpressionPtr cells = compileExpression(value, text, columns, context);
    if (cells->type().type == Type::Json)
        refuseExpression(
            text, value.offset, value.size,
            fmt::format("JSON values may be of any kind. Say how to order them, as in CAST({0} AS "
                        "decimal), or timestamp or text.",
                        value.textIn(text)));
    const std::optional<size_t> column = cells->plainColumn();
    return orderable(cells, column ? columns[*column].name : std::string(value.textIn(text)));
}

RowOrder::RowOrder(const ExpressionContext& context, const std::string& setting, const Schema& columns) {
    if (trimAscii(setting).empty())
        return;
    for (std::string_view text : splitTerms(setting)) {
        std::vector<Token> tokens = tokenize(text);
        tokens.pop_back();
        const auto removeEnding = [&](std::initializer_list<std::string_view> words) {
            const auto isWord = [](std::string_view word, const Token& token) {
                return token.kind == Token::Kind::Word && equalIgnoringAsciiCase(word, token.text);
            };
            if (tokens.size() <= words.size() ||
                !std::equal(words.begin(), words.end(), tokens.end() - std::ssize(words), isWord))
                return false;
            text = trimAscii(text.substr(0, tokens[tokens.size() - words.size()].offset));
            tokens.resize(tokens.size() - words.size());
            return true;
        };
        const bool nullsFirst = !removeEnding({"NULLS", "LAST"}) && removeEnding({"NULLS", "FIRST"});
        const bool descending = !removeEnding({"ASC"}) && removeEnding({"DESC"});
        const bool isName =
            tokens.size() == 1 && tokens.front().kind != Token::Kind::Word && findColumn(columns, text);
        terms_.push_back({orderable(compileSetting(context, "orderBy",
                                                   isName ? quoteName(text) : std::string(text), columns),
                                    std::string(text)),
                          std::string(text), descending, nullsFirst});
        // In SQL a number means a column's position. As an expression it would quietly sort by nothing.
        requireColumnIn(*terms_.back().expression, "orderBy", text);
    }
}

RowOrder::RowOrder(const Syntax* clause, std::string_view text, const Schema& columns,
                   const ExpressionContext& context) {
    for (const Syntax& term : clause ? std::span(clause->children) : std::span<const Syntax>()) {
        const Syntax& value = term.children.front();
        terms_.push_back({compileOrderable(value, text, columns, context), std::string(value.textIn(text)),
                          term.text.starts_with("DESC"), term.text.ends_with("FIRST")});
        if (value.kind == Syntax::Kind::Number || value.kind == Syntax::Kind::String)
            refuseExpression(text, value.offset, value.size,
                             "This is the same for every row. Name a column, in double quotes if need be.");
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

bool RowOrder::checksMixtures() const {
    return std::ranges::any_of(terms_,
                               [](const Term& term) { return term.expression->type().type == Type::Json; });
}

std::vector<std::string> RowOrder::explanation() const {
    std::vector<std::string> lines;
    lines.reserve(terms_.size());
    for (const Term& term : terms_)
        lines.push_back(fmt::format("orders by {} as {}, {}", term.text,
                                    typeName(term.expression->type().type),
                                    term.descending ? "descending" : "ascending"));
    return lines;
}

void RowOrder::check(const Mixtures& mixtures) const {
    for (size_t index = 0; index < terms_.size(); ++index)
        mixtures[index].check(terms_[index].text);
}

ColumnPtr RowOrder::keys(const Batch& rows, RowErrors& errors, Mixtures& mixtures) const {
    const std::vector<SortTerm> terms = evaluate(rows, errors);
    for (size_t index = 0; index < terms.size(); ++index)
        mixtures[index].add(*terms[index].values);
    return sortKeys(terms, rows.rows);
}

std::vector<SortTerm> RowOrder::evaluate(const Batch& rows, RowErrors& errors) const {
    std::vector<SortTerm> terms;
    terms.reserve(terms_.size());
    for (const Term& term : terms_)
        terms.push_back({term.expression->evaluate(rows, errors), term.descending, term.nullsFirst});
    return terms;
}

ColumnPtr RowOrder::ranks(const Batch& rows, std::span<const ColumnPtr> tieBreakers,
                          RowErrors& errors) const {
    std::vector<SortTerm> terms = evaluate(rows, errors);
    for (const ColumnPtr& column : tieBreakers) {
        // By value, and then by spelling, so that only rows that read the same are left tied.
        RowErrors strays = RowErrors::withoutMessages();
        terms.push_back({convert(column, column->type().type, strays)});
        if (column->type().encoding != Encoding::Value || column->type().sample.looksOrdered)
            terms.push_back({relabel(*column, {Type::Text})});
    }
    return sortKeys(terms, rows.rows);
}

}
