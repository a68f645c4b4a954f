#include "connections/sql/sql_text.h"

#include "runtime/diagnostics/errors.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

bool isWordPart(char c) {
    return isAsciiLetter(c) || isDigit(c) || c == '_' || static_cast<unsigned char>(c) >= 0x80;
}

size_t endOf(std::string_view sql, std::string_view closing, size_t from) {
    const size_t found = sql.find(closing, from);
    return found == std::string_view::npos ? sql.size() : found + closing.size();
}

size_t endOfQuoted(std::string_view sql, size_t opening, bool hasEscapes) {
    for (size_t at = opening + 1; at < sql.size(); ++at) {
        if (sql[at] == sql[opening] && !sql.substr(at + 1).starts_with(sql[opening]))
            return at + 1;
        if (sql[at] == sql[opening] || (hasEscapes && sql[at] == '\\'))
            ++at;
    }
    return sql.size();
}

/// The size of the comment that starts the text, or 0.
size_t commentSize(std::string_view sql, const SqlSyntax& syntax) {
    if ((sql.starts_with("--") && (!syntax.dashesNeedSpace || sql.size() == 2 || isAsciiSpace(sql[2]))) ||
        (syntax.hasHashComments && sql[0] == '#'))
        return endOf(sql, "\n", 0);
    if (!sql.starts_with("/*"))
        return 0;
    size_t at = 2;
    for (int depth = 1; depth > 0 && at < sql.size();) {
        const std::string_view pair = sql.substr(at, 2);
        const int step = pair == "*/" ? -1 : pair == "/*" && syntax.nestsComments ? 1 : 0;
        depth += step;
        at += step == 0 ? 1 : 2;
    }
    return at;
}

/// The size of the word, string, quoted name or sign that starts the text.
size_t tokenSize(std::string_view sql, const SqlSyntax& syntax) {
    if (sql[0] == '\'' || sql[0] == '"' || (sql[0] == '`' && syntax.hasBacktickNames))
        return endOfQuoted(sql, 0, syntax.hasBackslashEscapes && sql[0] != '`');
    if (syntax.hasBracketNames && sql[0] == '[')
        return endOf(sql, "]", 0);
    if (syntax.escapesMarks && sql.starts_with("??"))
        return 2;
    if (syntax.hasEscapeStrings && equalIgnoringAsciiCase(sql.substr(0, 2), "e'"))
        return endOfQuoted(sql, 1, true);
    if (syntax.hasDollarQuotes && sql[0] == '$') {
        const size_t tagEnd = std::find_if_not(sql.begin() + 1, sql.end(), isWordPart) - sql.begin();
        if (sql.substr(tagEnd).starts_with('$'))
            return endOf(sql, sql.substr(0, tagEnd + 1), tagEnd + 1);
    }
    if (!isWordPart(sql[0]))
        return 1;
    return std::ranges::find_if_not(sql, [](char c) { return isWordPart(c) || c == '$'; }) - sql.begin();
}

bool isSelfContained(const std::vector<std::string_view>& tokens) {
    int depth = 0;
    for (const std::string_view token : tokens) {
        depth += token == "(" ? 1 : token == ")" ? -1 : 0;
        if (depth < 0 || token == ";")
            return false;
    }
    return depth == 0 && !tokens.empty();
}

}

std::vector<std::string_view> tokensOf(std::string_view sql, const Dialect& dialect) {
    std::vector<std::string_view> tokens;
    while (!sql.empty()) {
        size_t size = isAsciiSpace(sql[0]) ? 1 : commentSize(sql, dialect.syntax);
        if (size == 0)
            tokens.push_back(sql.substr(0, size = tokenSize(sql, dialect.syntax)));
        sql.remove_prefix(size);
    }
    return tokens;
}

std::vector<size_t> findMarks(std::string_view sql, const Dialect& dialect) {
    std::vector<size_t> marks;
    for (const std::string_view token : tokensOf(sql, dialect)) {
        if (token == "?")
            marks.push_back(token.data() - sql.data());
    }
    return marks;
}

std::string withNumberedMarks(std::string_view sql, const Dialect& dialect) {
    std::string numbered;
    const char* copied = sql.begin();
    size_t number = 0;
    for (const std::string_view token : tokensOf(sql, dialect)) {
        if (!token.starts_with('?'))
            continue;
        numbered.append(copied, token.begin()).append(token == "?" ? fmt::format(" ${} ", ++number) : "?");
        copied = token.end();
    }
    return numbered.append(copied, sql.end());
}

std::string singleQuery(std::string_view sql, const Dialect& dialect) {
    std::vector<std::string_view> tokens = tokensOf(sql, dialect);
    while (!tokens.empty() && tokens.back() == ";")
        tokens.pop_back();
    const auto first = std::ranges::find_if(tokens, [](std::string_view token) { return token != "("; });
    const std::string verb = first == tokens.end() ? "" : lowerAscii(*first);
    if ((verb != "select" && verb != "with" && verb != "values" && verb != "table") ||
        std::ranges::count(tokens, ";") > 0)
        throw FlowError("it must be a single statement that only reads rows, such as a SELECT.");
    return {sql.begin(), tokens.back().end()};
}

std::string bracketed(std::string_view sql, const Dialect& dialect) {
    if (!isSelfContained(tokensOf(sql, dialect)))
        throw FlowError("{} must be one SQL expression, with paired brackets and no semicolon.",
                        inQuotes(sql));
    // The line end closes a comment.
    return fmt::format("({}\n)", sql);
}

bool isAmong(std::string_view token, std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(
        words, [token](std::string_view word) { return equalIgnoringAsciiCase(token, word); });
}

bool hasWord(std::string_view sql, std::string_view word, const Dialect& dialect) {
    return std::ranges::any_of(tokensOf(sql, dialect),
                               [&](std::string_view token) { return equalIgnoringAsciiCase(token, word); });
}

std::string repeatedList(std::string_view text, size_t count) {
    return fmt::to_string(fmt::join(std::vector(count, text), ","));
}

}
