#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rowflow {

struct Token {
    enum class Kind : uint8_t {
        /// A keyword, or the name of a function or column.
        Word,
        /// A name in double quotes.
        QuotedName,
        String,
        Number,
        /// An operator, bracket, comma or dot.
        Symbol,
        Comment,
        /// A character that has no place in an expression.
        Unknown,
        End,
    };

    Kind kind;
    /// In bytes.
    size_t offset;
    /// As it is written, with its quotes. Points into the expression.
    std::string_view text;
    /// A string, quoted name or comment that the expression ends in the middle of.
    bool unfinished = false;
};

/// Never fails, so that half-typed text can be highlighted. Skips white space. The last token is End.
std::vector<Token> tokenize(std::string_view expression);

/// The content of a String or QuotedName.
std::string unquote(const Token& token);

/// In capitals.
std::span<const std::string_view> expressionKeywords();
bool isKeyword(std::string_view word);

}
