#include "expressions/syntax/lexer.h"

#include "runtime/text/ascii.h"

#include <utf8proc.h>

namespace rowflow {
namespace {

constexpr std::string_view keywords[] = {
    "AND",      "ARRAY", "AS",   "AT",     "BETWEEN", "CASE", "CAST", "CURRENT_DATE", "CURRENT_TIMESTAMP",
    "DISTINCT", "ELSE",  "END",  "ESCAPE", "FALSE",   "FOR",  "FROM", "ILIKE",        "IN",
    "INTERVAL", "IS",    "LIKE", "NOT",    "NULL",    "OR",   "THEN", "TRUE",         "WHEN",
    "ZONE"};

struct Character {
    size_t size = 1;
    utf8proc_category_t category = UTF8PROC_CATEGORY_CN;

    bool isLetter() const { return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO; }
    bool isLetterMarkOrDigit() const {
        return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
    }
};

Character firstCharacter(std::string_view text) {
    utf8proc_int32_t code = 0;
    const auto size =
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);
    return size > 0 ? Character{static_cast<size_t>(size), utf8proc_category(code)} : Character{};
}

size_t wordSize(std::string_view text) {
    size_t size = 0;
    while (size < text.size()) {
        const Character next = firstCharacter(text.substr(size));
        if (!next.isLetterMarkOrDigit() && text[size] != '_' && text[size] != '$')
            break;
        size += next.size;
    }
    return size;
}

size_t numberSize(std::string_view text) {
    const auto afterDigits = [&](size_t from) {
        return std::min(text.find_first_not_of("0123456789", from), text.size());
    };
    size_t size = afterDigits(0);
    if (text.substr(size).starts_with('.'))
        size = afterDigits(size + 1);
    if (size + 1 < text.size() && lowerAscii(text[size]) == 'e') {
        const size_t exponent = size + (text[size + 1] == '+' || text[size + 1] == '-' ? 2 : 1);
        if (afterDigits(exponent) > exponent)
            size = afterDigits(exponent);
    }
    return size;
}

/// Just past the closing quote, or npos.
size_t quotedSize(std::string_view text) {
    size_t close = text.find(text[0], 1);
    while (close < text.size() - 1 && text[close + 1] == text[0])
        close = text.find(text[0], close + 2);
    return close == std::string_view::npos ? close : close + 1;
}

/// Just past the end of a block comment and those nested in it, or npos.
size_t blockCommentSize(std::string_view text) {
    size_t depth = 0;
    for (size_t at = 0; at + 1 < text.size(); ++at) {
        const std::string_view pair = text.substr(at, 2);
        if (pair != "/*" && pair != "*/")
            continue;
        ++at;
        if (pair == "/*")
            ++depth;
        else if (--depth == 0)
            return at + 1;
    }
    return std::string_view::npos;
}

Token readToken(std::string_view rest, size_t offset) {
    const auto token = [&](Token::Kind kind, size_t size) {
        return Token{kind, offset, rest.substr(0, size), size == std::string_view::npos};
    };
    const Character first = firstCharacter(rest);
    if (first.isLetter() || rest[0] == '_')
        return token(Token::Kind::Word, wordSize(rest));
    if (isDigit(rest[0]) || (rest.size() > 1 && rest[0] == '.' && isDigit(rest[1])))
        return token(Token::Kind::Number, numberSize(rest));
    if (rest[0] == '\'' || rest[0] == '"')
        return token(rest[0] == '"' ? Token::Kind::QuotedName : Token::Kind::String, quotedSize(rest));
    if (rest.starts_with("--"))
        return token(Token::Kind::Comment, std::min(rest.find('\n'), rest.size()));
    if (rest.starts_with("/*"))
        return token(Token::Kind::Comment, blockCommentSize(rest));
    for (const std::string_view symbol :
         {"!~*", "->>", "!~", "~*", "->", "<=", ">=", "<>", "!=", "||", "::"}) {
        if (rest.starts_with(symbol))
            return token(Token::Kind::Symbol, symbol.size());
    }
    const bool isSymbol = std::string_view("+-*/%^~=<>()[],.").find(rest[0]) != std::string_view::npos;
    return token(isSymbol ? Token::Kind::Symbol : Token::Kind::Unknown, first.size);
}

}

std::vector<Token> tokenize(std::string_view expression) {
    std::vector<Token> tokens;
    for (size_t at = 0; at < expression.size();) {
        const std::string_view rest = expression.substr(at);
        const Character first = firstCharacter(rest);
        if (isAsciiSpace(rest[0]) || first.category == UTF8PROC_CATEGORY_ZS)
            at += first.size;
        else
            at += tokens.emplace_back(readToken(rest, at)).text.size();
    }
    tokens.push_back({Token::Kind::End, expression.size(), {}});
    return tokens;
}

std::string unquote(const Token& token) {
    std::string content;
    const size_t end = token.text.size() - (token.unfinished ? 0 : 1);
    for (size_t at = 1; at < end; at += token.text[at] == token.text[0] ? 2 : 1)
        content += token.text[at];
    return content;
}

std::span<const std::string_view> expressionKeywords() {
    return keywords;
}

bool isKeyword(std::string_view word) {
    return std::ranges::any_of(
        keywords, [&](std::string_view keyword) { return equalIgnoringAsciiCase(keyword, word); });
}

}
