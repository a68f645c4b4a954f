#include "expressions/advice/translation.h"

#include "expressions/advice/call_rewriting.h"
#include "expressions/expression.h"
#include "expressions/syntax/lexer.h"
#include "expressions/syntax/parse_fault.h"
#include "runtime/text/ascii.h"
#include "runtime/text/names.h"

#include <re2/re2.h>

#include <set>

namespace rowflow {
namespace {

/// Each step reads all of the text again. Nobody would read a longer one in a message.
constexpr size_t longestTranslated = 2000;
constexpr int mostSteps = 200;

constexpr std::string_view noteOnText = "Text is written in single quotes.";
constexpr std::string_view noteOnLogic = "Conditions are joined with AND and OR.";

bool isInWord(char c) {
    return isAsciiLetter(c) || isDigit(c) || c == '_' || (c & 0x80) != 0;
}

/// Mends the place at which the parser stops until it gets through, and then replaces the familiar calls. So
/// it changes nothing that has a meaning here, such as the brackets of tags[0].
class Translator {
public:
    Translator(std::string_view text, const Schema* columns) : text_(text), columns_(columns) {}

    Translation translate() {
        const std::string original = text_;
        bool isDone = false;
        for (int step = 0; !isDone && step < mostSteps && text_.size() <= longestTranslated; ++step) {
            tokens_ = tokenize(text_);
            const std::optional<size_t> fault = parseFaultIn(text_);
            if (!fault)
                isDone = !quoteText() && !replaceFirstCall();
            else if (!mend(std::ranges::lower_bound(tokens_, *fault, {}, &Token::offset) - tokens_.begin()))
                break;
        }
        tokens_ = tokenize(text_);
        const bool namesCells =
            isFormula_ && any([&](Index at) { return isWord(at) && columnOfCell(token(at).text); });
        if (namesCells)
            note(noteOnCells);
        // What is left of the calls has no replacement, or was not reached.
        const bool hasCallsLeft = (isDone || !notes_.empty()) && any([&](Index at) {
                                      return isCall(at) && note(generalAdviceOn(token(at).text));
                                  });
        const bool isWhole = isDone && !hasCallsLeft && !namesCells && text_ != original;
        return {std::move(notes_), isWhole ? std::string(trimAscii(text_)) : ""};
    }

private:
    /// Of a token. Any outside the text gives the End.
    using Index = ptrdiff_t;

    const Token& token(Index at) const {
        return at >= 0 && at < std::ssize(tokens_) ? tokens_[at] : tokens_.back();
    }
    size_t endOf(Index at) const { return token(at).offset + token(at).text.size(); }
    bool is(Index at, std::string_view text) const { return equalIgnoringAsciiCase(token(at).text, text); }
    bool isAnyOf(Index at, std::initializer_list<std::string_view> texts) const {
        return std::ranges::any_of(texts, [&](std::string_view text) { return is(at, text); });
    }
    bool isWord(Index at) const { return token(at).kind == Token::Kind::Word; }
    bool isName(Index at) const { return isWord(at) && !isKeyword(token(at).text); }
    bool isNumber(Index at) const { return token(at).kind == Token::Kind::Number; }
    bool touchesNext(Index at) const { return at >= 0 && endOf(at) == token(at + 1).offset; }
    /// Not a clause such as FILTER (…), or a type such as char(3).
    bool isCall(Index at) const {
        return isName(at) && is(at + 1, "(") && !isAnyOf(at - 1, {")", "AS", "::", "."});
    }
    int nestingOf(Index at) const { return isAnyOf(at, {"(", "["}) ? 1 : isAnyOf(at, {")", "]"}) ? -1 : 0; }

    /// Tries every token, even after one has passed.
    template <class Test>
    bool any(Test test) const {
        bool found = false;
        for (Index at = 0; at < std::ssize(tokens_); ++at)
            found = test(at) || found;
        return found;
    }

    /// The bracket that closes or opens this one.
    std::optional<Index> partnerOf(Index bracket) const {
        int depth = 0;
        for (Index at = bracket; token(at).kind != Token::Kind::End; at += nestingOf(bracket)) {
            if ((depth += nestingOf(at)) == 0)
                return at;
        }
        return std::nullopt;
    }

    std::string textOf(Index first, Index last) const {
        return text_.substr(token(first).offset, endOf(last) - token(first).offset);
    }

    /// False for none.
    bool note(std::string_view sentence) {
        if (!sentence.empty() && std::ranges::find(notes_, sentence) == notes_.end())
            notes_.emplace_back(sentence);
        return !sentence.empty();
    }

    /// Ends a step, since the tokens no longer fit the text.
    bool replaceBytes(size_t begin, size_t end, std::string replacement, std::string_view why) {
        if (!replacement.empty() && isInWord(replacement.back()) && isInWord(text_[end]))
            replacement += ' ';
        if (!replacement.empty() && isInWord(replacement.front()) && begin > 0 && isInWord(text_[begin - 1]))
            replacement.insert(0, 1, ' ');
        note(why);
        text_.replace(begin, end - begin, replacement);
        return true;
    }

    bool replace(Index first, Index last, std::string_view replacement, std::string_view why) {
        return replaceBytes(token(first).offset, endOf(last), std::string(replacement), why);
    }

    std::string column(std::string_view name) { return quoteName(*columnNames_.emplace(name).first); }

    bool mend(Index at) {
        if (is(0, "=")) {
            isFormula_ = quotesAreText_ = true;
            return replace(0, 0, "", "An expression does not start with =.");
        }
        if (is(0, "WHERE"))
            return replace(0, 0, "", "A condition is written without WHERE.");
        if (is(0, "EACH") && !isName(1))
            return replace(0, 0, "", "An expression works on each row without \"each\".");
        if (is(0, "SELECT") || is(at, "AS")) {
            note("Give just the expression, with no SELECT or AS. The name is a setting of its own.");
            return false;
        }
        if (is(at, "$") || (isAnyOf(at, {":", "!"}) && touchesNext(at - 1) &&
                            (isWord(at + 1) || is(at + 1, "$")) && !isKeyword(token(at - 1).text))) {
            note(noteOnCells);
            return false;
        }
        return mendSemicolons() || mendIfThen() || mendQuotes(at) || mendBrackets(at) || mendCall(at) ||
               mendOperator(at) || mendName(at);
    }

    /// Where semicolons part the arguments, a comma between digits is a decimal mark.
    bool mendSemicolons() {
        if (!any([&](Index at) { return is(at, ";"); }))
            return false;
        if (const Index last = std::ssize(tokens_) - 2; is(last, ";"))
            return replace(last, last, "", "An expression does not end with a semicolon.");
        std::string mended = text_;
        for (Index at = std::ssize(tokens_) - 1; at >= 0; --at) {
            if (is(at, ";"))
                mended.replace(token(at).offset, 1, touchesNext(at) ? ", " : ",");
            else if (is(at, ",") && isNumber(at - 1) && isNumber(at + 1) && touchesNext(at - 1) &&
                     touchesNext(at))
                mended[token(at).offset] = '.';
        }
        return replaceBytes(0, text_.size(), mended,
                            "Commas go between arguments, and numbers have a decimal point.");
    }

    /// The IF … THEN … ELSEIF … ENDIF of Alteryx, and that of Power Query, which has no end.
    bool mendIfThen() {
        if (!any([&](Index at) { return is(at, "THEN"); }) || !any([&](Index at) { return is(at, "IF"); }) ||
            any([&](Index at) { return is(at, "WHEN"); }))
            return false;
        const bool hasEnds = any([&](Index at) { return is(at, "ENDIF"); });
        std::string mended = hasEnds ? text_ : text_ + " END";
        for (Index at = std::ssize(tokens_) - 1; at >= 0; --at) {
            const Index first = is(at, "IF") && is(at - 1, "ELSE") && !hasEnds ? at - 1 : at;
            const std::string_view word = first < at || is(at, "ELSEIF") ? "WHEN"
                                          : is(at, "IF")                 ? "CASE WHEN"
                                          : is(at, "ENDIF")              ? "END"
                                          : is(at, "THEN")               ? "THEN"
                                          : is(at, "ELSE")               ? "ELSE"
                                                                         : "";
            if (!word.empty())
                mended.replace(token(first).offset, endOf(at) - token(first).offset, word);
            at = first;
        }
        return replaceBytes(0, text_.size(), mended,
                            "A choice is CASE WHEN … THEN … ELSE … END, or IF(…, …, …).");
    }

    bool mendQuotes(Index at) {
        if (is(at, "#") && token(at + 1).kind == Token::Kind::QuotedName)
            return replace(at, at + 1, column(unquote(token(at + 1))), noteOnColumns);
        const std::string_view close = is(at, "`")   ? "`"
                                       : is(at, "“") ? "”"
                                       : is(at, "‘") ? "’"
                                       : is(at, "„") ? "“"
                                                     : "";
        const size_t found = close.empty() ? std::string::npos : text_.find(close, endOf(at));
        if (found == std::string::npos)
            return false;
        const std::string content = text_.substr(endOf(at), found - endOf(at));
        if (close == "`")
            return replaceBytes(token(at).offset, found + 1, column(content), noteOnColumns);
        const char quote = close == "’" ? '\'' : '"';
        return replaceBytes(token(at).offset, found + close.size(), quote + content + quote,
                            "Quotes are straight: single for text, and double for a column.");
    }

    /// [Name], [@Name], [@[Unit Price]], Table1[@Name], and Alteryx's [Row-1:Name].
    bool mendBrackets(Index at) {
        if (is(at, "[") && is(at - 1, "IN")) {
            const std::optional<Index> close = partnerOf(at);
            return close &&
                   replace(at, *close, '(' + textOf(at + 1, *close - 1) + ')', "IN takes round brackets.");
        }
        // A quote within the name, as in [Owner's name], stops the parser before it reads anything.
        Index open = at;
        while (open >= 0 && !is(open, "[") && (open == at || !is(open, "]")))
            --open;
        if (!is(open, "[") || is(open - 1, "ARRAY"))
            return false;
        static const RE2 pattern(R"(\[@?\[([^\[\]]+)\]\]|\[@?(?:(?i:Row)([-+])(\d+):)?([^\[\]]+)\])");
        re2::StringPiece rest(text_);
        rest.remove_prefix(token(open).offset);
        std::string inner, sign, rows, name;
        if (!RE2::Consume(&rest, pattern, &inner, &sign, &rows, &name) ||
            text_.size() - rest.size() <= token(at).offset)
            return false;
        const bool hasTable = isName(open - 1) && touchesNext(open - 1);
        // Anything else after a value is a subscript with a mistake in it.
        if (open != at && !is(open + 1, "@") && !(token(at).unfinished && !hasTable) &&
            !(hasTable && isName(at - 1) && isWord(at)))
            return false;
        quotesAreText_ = true;
        std::string value = column(inner + name);
        if (!sign.empty())
            value =
                fmt::format("{}({}{})", sign == "-" ? "LAG" : "LEAD", value, rows == "1" ? "" : ", " + rows);
        return replaceBytes(token(hasTable ? open - 1 : open).offset, text_.size() - rest.size(), value,
                            noteOnColumns);
    }

    /// Calls at which the parser stops: AND(…), TRUE(), Text.Upper(…) and name.str.upper().
    bool mendCall(Index at) {
        if (isAnyOf(at, {"AND", "OR"}) && is(at + 1, "("))
            return replaceCall(at, at + 1, textOf(at, at));
        if (!is(at, "("))
            return false;
        if (isAnyOf(at - 1, {"TRUE", "FALSE", "NULL"}) && is(at + 1, ")"))
            return replace(at, at + 1, "", "TRUE, FALSE and NULL take no brackets.");
        if (!is(at - 2, "."))
            return false;
        if (const std::string dotted = textOf(at - 3, at - 1);
            !is(at - 4, ".") && !familiarCallsNamed(dotted).empty())
            return replaceCall(at - 3, at, dotted);
        const Index last = is(at - 4, ".") && isAnyOf(at - 3, {"str", "dt"}) ? at - 5 : at - 3;
        Index first = last;
        while (first > 0) {
            const std::optional<Index> open = nestingOf(first) < 0 ? partnerOf(first) : std::nullopt;
            if (open)
                first = *open - (isName(*open - 1) || nestingOf(*open - 1) < 0 ? 1 : 0);
            else if (is(first - 1, "."))
                first -= 2;
            else
                break;
            if (open == first)
                break;
        }
        const std::string method = textOf(at - 2, at - 1);
        if (familiarCallsNamed(method).empty())
            note("A function is written before its value, as in UPPER(name), and has no dot in its name.");
        return first >= 0 && replaceCall(first, at, method, {textOf(first, last)});
    }

    /// Whether a comparison stands on both sides of the operator, so that it can only join conditions.
    bool joinsConditions(Index at) const {
        const auto compares = [&](Index step) {
            int depth = 0;
            for (Index next = at + step; token(next).kind != Token::Kind::End; next += step) {
                depth += nestingOf(next) * static_cast<int>(step);
                if (depth < 0 || (depth == 0 && isAnyOf(next, {",", "AND", "OR", "WHEN", "THEN", "ELSE"})))
                    return false;
                if (depth == 0 && isAnyOf(next, {"=", "<", ">", "<=", ">=", "<>", "!="}))
                    return true;
            }
            return false;
        };
        return compares(-1) && compares(1);
    }

    bool mendOperator(Index at) {
        for (const auto& [first, last] : {std::pair(at - 1, at + 1), {at - 1, at}, {at, at + 1}, {at, at}}) {
            const bool isThere = first >= 0 && token(last).kind != Token::Kind::End;
            if (const FamiliarWord* word = isThere ? familiarOperator(textOf(first, last)) : nullptr)
                return replace(first, last, word->replacement, word->note);
        }
        if (is(at, "&")) {
            const std::optional<Index> open = is(at - 1, ")") ? partnerOf(at - 1) : std::nullopt;
            const bool joinsBrackets = open && !isName(*open - 1) && isAnyOf(at + 1, {"(", "~"});
            if (!isFormula_ && (joinsBrackets || joinsConditions(at)))
                return replace(at, at, "AND", noteOnLogic);
            return replace(at, at, "||",
                           "Texts are joined with ||, which gives NULL if one is NULL, or with CONCAT, which "
                           "skips NULLs.");
        }
        for (Index before = at - 1; before >= 0 && isAnyOf(at, {"=", "<", ">", "<=", ">=", "<>", "!="});
             --before) {
            if (is(before, "||") && joinsConditions(before))
                return replace(before, before, "OR", noteOnLogic);
        }
        if (is(at - 1, "%") && isNumber(at - 2))
            return replace(at - 2, at - 1, fmt::format("({} / 100)", token(at - 2).text),
                           "% gives a remainder, and is no percent sign.");
        const FamiliarWord* value = familiarValue(token(at).text);
        return value && isAnyOf(at - 1, {"IS", "NOT"}) && replace(at, at, value->replacement, value->note);
    }

    bool mendName(Index at) {
        const auto continuesName = [&](Index next) {
            return isNumber(next) || (isName(next) && !is(next + 1, "BY") && !is(next + 1, "(") &&
                                      token(next + 1).kind != Token::Kind::String &&
                                      !isAnyOf(next, {"ASC", "DESC", "NULLS", "ROWS", "RANGE"}));
        };
        // END is a keyword only after a value.
        if (!(isName(at - 1) ||
              (is(at - 1, "END") && (at == 1 || token(at - 2).kind == Token::Kind::Symbol))) ||
            !continuesName(at))
            return false;
        Index last = at;
        while (continuesName(last + 1))
            ++last;
        return replace(at - 1, last, column(textOf(at - 1, last)),
                       "A column name with a space in it needs double quotes.");
    }

    bool meansText(Index at) const {
        const std::string name = unquote(token(at));
        if (columnNames_.contains(name) || (columns_ && findColumn(*columns_, name)))
            return false;
        // What an aggregate takes is not among the columns that its result meets.
        if (columns_ && !sumsUp_ && !is(at - 1, "(") && !nearestName(name, namesOf(*columns_)))
            return true;
        return std::ranges::none_of(name, isInWord) || (quotesAreText_ && !hadSingleQuotes_);
    }

    bool quoteText() {
        for (Index at = 0; at < std::ssize(tokens_); ++at) {
            if (token(at).kind != Token::Kind::QuotedName || is(at - 1, ".") || !meansText(at))
                continue;
            note(noteOnText);
            const bool testsEmpty = is(at, R"("")") && isAnyOf(at - 1, {"=", "<>", "!="});
            if (testsEmpty && !is(at + 1, "||"))
                return replaceBytes(endOf(at - 2), endOf(at), is(at - 1, "=") ? " IS NULL" : " IS NOT NULL",
                                    noteOnEmptyText);
            return replace(at, at, inSingleQuotes(unquote(token(at))), {});
        }
        return false;
    }

    bool replaceFirstCall() {
        for (Index at = 0; at < std::ssize(tokens_); ++at) {
            if (isCall(at) && replaceCall(at, at + 1, textOf(at, at)))
                return true;
        }
        return false;
    }

    /// Its test would differ from row to row, which a FILTER does not say.
    bool takesColumnAsCriterion(const FamiliarCall& call, const std::vector<std::string>& arguments) const {
        const std::vector<std::string> parameters = parametersOf(call);
        for (size_t i = 0; i < std::min(parameters.size(), arguments.size()); ++i) {
            if (parameters[i].ends_with("criterion") &&
                std::ranges::find(columnNames_, arguments[i], quoteName) != columnNames_.end())
                return true;
        }
        return false;
    }

    /// The call starts at `first`, and its arguments follow `open` and those that are given.
    bool replaceCall(Index first, Index open, const std::string& name,
                     std::vector<std::string> arguments = {}) {
        const std::optional<Index> close = partnerOf(open);
        int depth = 0;
        for (Index at = open + 1, start = at; close && at <= *close && *close > open + 1; ++at) {
            if (at == *close || (depth == 0 && is(at, ","))) {
                arguments.push_back(start < at ? textOf(start, at - 1) : "NULL");
                start = at + 1;
            }
            depth += nestingOf(at);
        }
        for (const FamiliarCall* call : familiarCallsNamed(name)) {
            if (takesColumnAsCriterion(*call, arguments))
                continue;
            if (const std::optional<std::string> written =
                    close ? replacementFor(*call, arguments) : std::nullopt) {
                return replace(first, *close,
                               fittedBetween(text_.substr(0, token(first).offset), *written,
                                             text_.substr(endOf(*close))),
                               notesOn(*call));
            }
        }
        note(generalAdviceOn(name));
        return false;
    }

    static constexpr std::string_view noteOnColumns =
        "A column is written by its name alone, in double quotes unless that is one word.";

    std::string text_;
    const Schema* columns_;
    std::vector<Token> tokens_ = tokenize(text_);
    std::vector<std::string> notes_;
    /// Those that were written as columns in another way.
    std::set<std::string, std::less<>> columnNames_;
    /// It started with =.
    bool isFormula_ = false;
    /// It comes from a tool whose columns are not in double quotes.
    bool quotesAreText_ = false;
    bool sumsUp_ = any([&](Index at) {
        return isCall(at) &&
               std::ranges::any_of(familiarCallsNamed(token(at).text), [](const FamiliarCall* call) {
                   return call->kind == FamiliarCall::Aggregate;
               });
    });
    bool hadSingleQuotes_ =
        any([&](Index at) { return token(at).kind == Token::Kind::String && !token(at).unfinished; });
};

}

std::string Translation::advice() const {
    std::vector<std::string> sentences = notes;
    if (!expression.empty())
        sentences.push_back(fmt::format("Write {}.", expression));
    return fmt::format("{}", fmt::join(sentences, " "));
}

Translation translateExpression(std::string_view text, const Schema* columns) {
    return text.size() > longestTranslated ? Translation() : Translator(text, columns).translate();
}

std::optional<size_t> columnOfCell(std::string_view word) {
    static const RE2 pattern(R"(([A-Z]{1,2})\$?[1-9]\d*)");
    std::string letters;
    if (!RE2::FullMatch({word.data(), word.size()}, pattern, &letters))
        return std::nullopt;
    return (letters.size() == 2 ? (letters[0] - 'A' + 1) * 26 : 0) + letters.back() - 'A';
}

}
