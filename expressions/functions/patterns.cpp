#include "expressions/functions/families.h"
#include "expressions/functions/letter_case.h"
#include "expressions/functions/like_pattern.h"
#include "expressions/functions/regex.h"
#include "expressions/functions/text_limit.h"
#include "runtime/functions/row_body.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

std::string inSmallLetters(Text text) {
    std::string small(changedCaseRoom(text.size()), 0);
    small.resize(writeInCase(small.data(), text, LetterCase::Lower) - small.data());
    return small;
}

struct CaselessLikePattern : LikePattern {
    explicit CaselessLikePattern(Text pattern) : LikePattern(inSmallLetters(pattern)) {}
};

/// The same LIKE pattern with a backslash as its escape character.
Text withStandardEscape(Call& call, Text pattern, Text escape) {
    if (characterCount(escape) > 1)
        return call.fail("ESCAPE takes one character, not {}.", inQuotes(escape));
    std::string& standard = call.scratch();
    for (bool escaped = false; !pattern.empty();) {
        const Text character = takeCharacter(pattern);
        const bool escapes = !escaped && character == escape;
        standard += escapes ? "\\" : character == "\\" && !escaped ? "\\\\" : character;
        escaped = escapes;
    }
    return call.keepText(standard);
}

/// The matches from the character `start` on. Nothing, after failing the row, for a start below 1.
std::optional<RegexMatches> matchesFrom(Call& call, const CompiledRegex& regex, Text text, int64_t start,
                                        int lastGroup) {
    if (start < 1) {
        call.fail("A search cannot start at {}. Positions count from 1.", start);
        return std::nullopt;
    }
    const bool isPastEnd = start > 1 && start - 1 > characterCount(text);
    // RE2 could not tell an empty match from none in a text that has no address.
    return RegexMatches(regex, text.empty() ? Text("") : text,
                        isPastEnd ? text.size() + 1 : firstCharacters(text, start - 1).size(), lastGroup);
}

int lastGroupIn(Text replacement) {
    int last = 0;
    for (size_t at = replacement.find('\\'); at < replacement.size() - 1 && at != Text::npos;
         at = replacement.find('\\', at + 2))
        last = std::max(last, isDigit(replacement[at + 1]) ? replacement[at + 1] - '0' : 0);
    return last;
}

void appendReplacement(std::string& out, Text replacement, const RegexMatches& match) {
    for (size_t at = 0; at < replacement.size(); ++at) {
        const char code = replacement[at] == '\\' && at + 1 < replacement.size() ? replacement[at + 1] : '\0';
        const bool isGroup = code == '&' || (code >= '1' && code <= '9');
        out += isGroup ? match.group(code == '&' ? 0 : code - '0') : replacement.substr(at, 1);
        at += isGroup || code == '\\' ? 1 : 0;
    }
}

/// Replaces match number `occurrence`, or all of them for 0.
Text replaceMatches(Call& call, Text text, const CompiledRegex& regex, Text replacement, int64_t start,
                    int64_t occurrence) {
    if (occurrence < 0)
        return call.fail("There is no match number {}. Count from 1, or give 0 for all.", occurrence);
    auto matches = matchesFrom(call, regex, text, start, lastGroupIn(replacement));
    std::string& out = call.scratch();
    size_t copied = 0;
    for (int64_t number = 1; matches && (occurrence == 0 || number <= occurrence) && matches->next();
         ++number) {
        if (number < occurrence)
            continue;
        const size_t found = text.empty() ? 0 : matches->group(0).data() - text.data();
        out += text.substr(copied, found - copied);
        appendReplacement(out, replacement, *matches);
        copied = found + matches->group(0).size();
        if (out.size() > text.size() + maxGrownTextSize)
            return failAsTooLong(call, text);
    }
    return copied == 0 && out.empty() ? text : call.keepText(out.append(text.substr(copied)));
}

Text findMatch(Call& call, Text text, const CompiledRegex& regex, int64_t start, int64_t occurrence,
               int64_t group) {
    if (occurrence < 1 || group < 0 || group > RegexMatches::maxGroup)
        return call.fail("There is no group {} of match {}. Matches count from 1, and groups from 0 to 9.",
                         group, occurrence);
    // Without groups, the whole match counts as the first.
    const int wanted =
        group == 1 && regex.plain().NumberOfCapturingGroups() == 0 ? 0 : static_cast<int>(group);
    auto matches = matchesFrom(call, regex, text, start, wanted);
    for (; occurrence > 0; --occurrence) {
        if (!matches || !matches->next())
            return call.null();
    }
    if (!matches->group(wanted).data())
        return call.null();
    return text.empty() ? text : matches->group(wanted);
}

void addOperators(FunctionRegistry& functions, const Overload& regexLike) {
    functions.addOperator(
        "LIKE", {rowBody([](Text text, const LikePattern& pattern) { return pattern.matches(text); })});
    functions.addOperator(
        "ILIKE", {rowBody([](Call& call, Text text, const CaselessLikePattern& pattern) {
            // The room is never claimed, so each row uses it again.
            char* small = call.startText(changedCaseRoom(text.size()));
            return pattern.matches({small, writeCellInCase<LetterCase::Lower>(small, text)});
        })});
    functions.addOperator("ESCAPE", {rowBody([](Call& call, Text pattern, Text escape) {
                              return withStandardEscape(call, pattern, escape);
                          })});
    functions.addOperator("~", {regexLike});
    functions.addOperator("~*", {regexLike.withDefaults({"i"})});
}

}

void addPatternFunctions(FunctionRegistry& functions) {
    const auto family = functions.family("Patterns");
    const Overload regexLike = rowBody([](Text text, const Regex& regex, const RegexFlags& flags) {
                                   return regex.with(flags).isFoundIn(text);
                               }).withDefaults({""});
    addOperators(functions, regexLike);
    family.add({"REGEXP_LIKE(text, pattern [, flags])",
                "Whether the regular expression matches anywhere in the text. Also text ~ pattern.",
                "REGEXP_LIKE('de-123', '^[A-Z]{2}-', 'i')", "true"},
               {regexLike});
    family.add(
        {"REGEXP_REPLACE(text, pattern, replacement [, start [, number]] [, flags])",
         R"(Replaces the first match, or all with the flag g. In the replacement, \1 is a group and \& the match.)",
         R"(REGEXP_REPLACE('+47 22-33', '\D', '', 'g'))", "472233"},
        {rowBody([](Call& call, Text text, const Regex& regex, Text replacement, const RegexFlags& flags) {
             return replaceMatches(call, text, regex.with(flags), replacement, 1, flags.global ? 0 : 1);
         }).withDefaults({""}),
         rowBody([](Call& call, Text text, const Regex& regex, Text replacement, int64_t start,
                    int64_t occurrence, const RegexFlags& flags) {
             return replaceMatches(call, text, regex.with(flags), replacement, start, occurrence);
         }).withDefaults({"1", ""})});
    family.add({"REGEXP_SUBSTR(text, pattern [, start [, number [, flags [, group]]]])",
                "The first match, or the one with this number; NULL if there is none.",
                "REGEXP_SUBSTR('12 of 345', '[0-9]+', 1, 2)", "345"},
               {rowBody([](Call& call, Text text, const Regex& regex, int64_t start, int64_t occurrence,
                           const RegexFlags& flags, int64_t group) {
                    return findMatch(call, text, regex.with(flags), start, occurrence, group);
                }).withDefaults({"1", "1", "", "0"})});
    family.add({"REGEXP_EXTRACT(text, pattern [, group])",
                "The first group of the first match, or all of it where the pattern has no group. Also "
                "SUBSTRING(text FROM 'pattern').",
                "REGEXP_EXTRACT('ana@example.com', '@(.+)')", "example.com"},
               {rowBody([flags = RegexFlags("")](Call& call, Text text, const Regex& regex, int64_t group) {
                    return findMatch(call, text, regex.with(flags), 1, 1, group);
                }).withDefaults({"1"})});
    family.add(
        {"REGEXP_COUNT(text, pattern [, start [, flags]])", "How many times the regular expression matches.",
         "REGEXP_COUNT('banana', 'an')", "2"},
        {rowBody([](Call& call, Text text, const Regex& regex, int64_t start, const RegexFlags& flags) {
             int64_t count = 0;
             for (auto matches = matchesFrom(call, regex.with(flags), text, start, 0);
                  matches && matches->next();)
                 ++count;
             return count;
         }).withDefaults({"1", ""})});
}

}
