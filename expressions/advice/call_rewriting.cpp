#include "expressions/advice/call_rewriting.h"

#include "expressions/syntax/lexer.h"
#include "runtime/text/ascii.h"

#include <fmt/format.h>

#include <map>

namespace rowflow {
namespace {

using Arguments = std::map<std::string, std::string, std::less<>>;

std::vector<std::string> piecesOf(std::string_view list, std::string_view separator) {
    std::vector<std::string> pieces;
    for (size_t start = 0; start < list.size();) {
        const size_t end = std::min(list.find(separator, start), list.size());
        pieces.emplace_back(list.substr(start, end - start));
        start = end + separator.size();
    }
    return pieces;
}

bool isParameterLetter(char c) {
    return (c >= 'a' && c <= 'z') || c == '_';
}

std::string withoutQuotes(std::string_view argument) {
    const std::vector<Token> tokens = tokenize(argument);
    const bool isQuoted = tokens[0].kind == Token::Kind::String || tokens[0].kind == Token::Kind::QuotedName;
    return isQuoted && tokens.size() == 2 ? unquote(tokens[0]) : std::string(argument);
}

std::string unitNamedBy(std::string_view argument) {
    const std::string word = withoutQuotes(argument);
    const FamiliarWord* unit = familiarUnit(word);
    return unit ? std::string(unit->replacement) : word;
}

/// The operator and value of a criterion such as '>5', 'North', 'N*' or '>' || limit.
std::string testFor(const std::string& criterion) {
    const std::vector<Token> tokens = tokenize(criterion);
    // Double quotes are Excel's own here.
    if (tokens[0].kind != Token::Kind::String && tokens[0].kind != Token::Kind::QuotedName)
        return "= " + fittedBetween("=", criterion, "");
    const std::string content = unquote(tokens[0]);
    const size_t start = std::min(content.find_first_not_of("<>="), content.size());
    const std::string symbol = start == 0 ? "=" : content.substr(0, start);
    std::string value = content.substr(start);
    if (tokens.size() > 2)
        return symbol + ' ' + (start > 0 && value.empty() ? criterion.substr(tokens[2].offset) : criterion);
    if (value.empty())
        return symbol == "=" ? "IS NULL" : "IS NOT NULL";
    if (value.find_first_of("*?") == std::string::npos) {
        const bool isNumber = value.find_first_not_of("-.0123456789") == std::string::npos &&
                              value.find('-', 1) == std::string::npos;
        return symbol + ' ' + (isNumber ? value : inSingleQuotes(value));
    }
    std::ranges::replace(value, '*', '%');
    std::ranges::replace(value, '?', '_');
    return (symbol == "=" ? "ILIKE " : "NOT ILIKE ") + inSingleQuotes(value);
}

/// Appends the part of `whole` from `at` to `end`, with the arguments in place of the parameters.
void appendFilled(std::string& out, std::string_view whole, size_t at, size_t end,
                  const Arguments& arguments) {
    for (bool isQuoted = false; at < end;) {
        const size_t wordEnd =
            std::find_if_not(whole.begin() + at, whole.end(), isParameterLetter) - whole.begin();
        const std::string_view piece = whole.substr(at, std::max<size_t>(wordEnd - at, 1));
        at += piece.size();
        isQuoted ^= piece == "'";
        const auto found = arguments.find(piece);
        std::string after(whole.substr(at));
        std::erase_if(after, [](char c) { return c == '{' || c == '}'; });
        // The name of a type follows AS.
        if (found == arguments.end() || (out.ends_with(" AS ") && piece != "type"))
            out += piece;
        else if (isQuoted)
            out += unitNamedBy(found->second);
        else if (piece.ends_with("criterion"))
            out.replace(out.size() - 2, 2, testFor(found->second));
        else
            out += fittedBetween(out, found->second, after);
    }
}

bool isCompound(std::string_view expression) {
    int depth = 0;
    for (const Token& token : tokenize(expression)) {
        const std::string_view text = token.text;
        if (text == "(" || text == "[" || text == "CASE")
            ++depth;
        else if (text == ")" || text == "]" || text == "END")
            --depth;
        else if (depth == 0 && text != "." && text != "::" &&
                 (token.kind == Token::Kind::Symbol || token.kind == Token::Kind::Unknown ||
                  (isKeyword(text) && token.offset > 0) || equalIgnoringAsciiCase(text, "NOT")))
            return true;
    }
    return false;
}

}

std::vector<const FamiliarCall*> familiarCallsNamed(std::string_view name) {
    std::vector<const FamiliarCall*> found;
    for (const FamiliarCall& call : familiarCalls()) {
        if (std::ranges::any_of(piecesOf(call.names, " "),
                                [&](const std::string& own) { return equalIgnoringAsciiCase(own, name); }))
            found.push_back(&call);
    }
    return found;
}

std::vector<std::string> parametersOf(const FamiliarCall& call) {
    return piecesOf(call.parameters, ", ");
}

std::optional<std::string> replacementFor(const FamiliarCall& call,
                                          const std::vector<std::string>& arguments) {
    const std::string_view whole = call.replacement;
    std::vector<std::string> parameters = parametersOf(call);
    const size_t groupEnd = std::ranges::find(parameters, "…") - parameters.begin();
    std::erase(parameters, "…");
    const size_t brace = whole.find('{');
    const std::string_view repeated = whole.substr(std::min(brace, whole.size()), whole.find('}') - brace);
    const std::vector<Token> repeatedTokens = tokenize(repeated);
    const size_t groupSize = std::ranges::count_if(parameters, [&](const std::string& parameter) {
        return std::ranges::find(repeatedTokens, parameter, &Token::text) != repeatedTokens.end();
    });
    const size_t extra = arguments.size() - parameters.size();
    if (whole.empty() || arguments.size() < parameters.size() ||
        (groupSize == 0 ? extra : extra % groupSize) != 0)
        return std::nullopt;

    // One set for each time that the group is given.
    std::vector<Arguments> sets(groupSize == 0 ? 1 : 1 + extra / groupSize);
    for (size_t set = 0; set < sets.size(); ++set) {
        for (size_t i = 0; i < parameters.size(); ++i) {
            const std::string& given = arguments[i + (i >= groupEnd               ? extra
                                                      : i + groupSize >= groupEnd ? set * groupSize
                                                                                  : 0)];
            const bool fits =
                isParameterLetter(parameters[i][0])
                    ? sets[set].emplace(parameters[i], given).first->second == given
                    : equalIgnoringAsciiCase(withoutQuotes(parameters[i]), withoutQuotes(given));
            if (!fits)
                return std::nullopt;
        }
    }
    std::string out;
    for (size_t at = 0; at < whole.size();) {
        const size_t end = std::min(whole.find_first_of("{}", at), whole.size());
        const bool repeats = whole.substr(end).starts_with('}');
        for (const Arguments& set : std::span(sets).first(repeats ? sets.size() : 1))
            appendFilled(out, whole, at, end, set);
        at = end + 1;
    }
    return out;
}

std::string notesOn(const FamiliarCall& call) {
    if (call.kind == FamiliarCall::Aggregate)
        return "Rows are summed up in an Aggregate node, or in a Compute with OVER (PARTITION BY …) after "
               "the call.";
    return std::string(call.note);
}

std::string generalAdviceOn(std::string_view name) {
    const std::vector<const FamiliarCall*> calls = familiarCallsNamed(name);
    if (calls.empty() || calls.back()->kind == FamiliarCall::OtherCount)
        return {};
    const FamiliarCall& call = *calls.back();
    std::vector<std::string> parameters = parametersOf(call);
    std::erase(parameters, "…");
    const std::optional<std::string> replacement = replacementFor(call, parameters);
    std::string notes = notesOn(call);
    if (!replacement)
        return notes;
    const bool isMethod = name.starts_with('.');
    return fmt::format("For {}{}({}), write {}.{}{}", isMethod ? parameters.front() : "", name,
                       fmt::join(std::span(parameters).subspan(isMethod ? 1 : 0), ", "), *replacement,
                       notes.empty() ? "" : " ", notes);
}

std::string fittedBetween(std::string_view before, std::string_view expression, std::string_view after) {
    const auto parts = [](const Token& token) {
        constexpr std::string_view words[] = {"",     "(",   ")",  ",",  "CASE", "WHEN",    "THEN",
                                              "ELSE", "END", "AS", "BY", "FROM", "DISTINCT"};
        return std::ranges::any_of(
            words, [&](std::string_view word) { return equalIgnoringAsciiCase(word, token.text); });
    };
    const std::vector<Token> left = tokenize(before);
    const bool standsAlone =
        parts(left[left.size() > 1 ? left.size() - 2 : 0]) && parts(tokenize(after).front());
    return standsAlone || !isCompound(expression) ? std::string(expression) : fmt::format("({})", expression);
}

std::string inSingleQuotes(std::string_view text) {
    std::string quoted = "'";
    for (const char c : text)
        quoted.append(c == '\'' ? 2 : 1, c);
    return quoted + '\'';
}

}
