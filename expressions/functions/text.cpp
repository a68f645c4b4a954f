#include "expressions/functions/characters.h"
#include "expressions/functions/families.h"
#include "expressions/functions/seeking.h"
#include "expressions/functions/text_limit.h"
#include "expressions/functions/trimming.h"
#include "runtime/functions/row_body.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

#include <unordered_map>

namespace rowflow {
namespace {

using Family = FunctionRegistry::Family;

Overload trimSpace(TrimmedEnds ends) {
    return rowBody([ends](Text text) { return withoutWhiteSpace(text, ends); });
}

Overload trimCharacters(TrimmedEnds ends) {
    return seeking(rowBody([ends](Text text, Text characters) {
        return trim(text, ends, [&](Text character) { return characters.find(character) != Text::npos; });
    }));
}

char* writeRepeated(char* out, Text text, int64_t count) {
    for (; count > 0; --count)
        out = copyCell(out, text);
    return out;
}

Overload pad(bool onLeft) {
    return rowBody([onLeft](Call& call, Text text, int64_t length, Text fill) -> Text {
               const int64_t missing = std::max<int64_t>(length, 0) - characterCount(text);
               if (missing <= 0 || fill.empty())
                   return firstCharacters(text, length);
               const int64_t fillLength = characterCount(fill);
               const int64_t copies = missing / fillLength;
               if (static_cast<size_t>(copies) > maxGrownTextSize / fill.size())
                   return failAsTooLong(call, text);
               char* out = call.startText(text.size() + (copies + 1) * fill.size());
               out = writeRepeated(onLeft ? out : copyCell(out, text), fill, copies);
               out = copyCell(out, firstCharacters(fill, missing % fillLength));
               return call.finishText(onLeft ? copyCell(out, text) : out);
           })
        .withDefaults({" "});
}

Text join(Call& call, Text separator, const Rest<Text>& parts) {
    size_t size = 0;
    for (size_t i = 0; i < parts.size(); ++i)
        size += parts[i].value_or(Text()).size() + separator.size();
    char* out = call.startText(size);
    Text before;
    for (size_t i = 0; i < parts.size(); ++i) {
        if (const auto part = parts[i]) {
            out = copyCell(copyCell(out, before), *part);
            before = separator;
        }
    }
    return call.finishText(out);
}

size_t occurrences(Text text, Text part) {
    size_t count = 0;
    for (size_t at = 0; (at = findIn(text, part)) != Text::npos; ++count)
        text.remove_prefix(at + part.size());
    return count;
}

Text splitPart(Text text, Text separator, int64_t number) {
    if (separator.empty())
        return number == 1 || number == -1 ? text : Text();
    if (number < 0)
        number += static_cast<int64_t>(occurrences(text, separator)) + 2;
    for (; number > 1; --number) {
        const size_t found = findIn(text, separator);
        if (found == Text::npos)
            return {};
        text.remove_prefix(found + separator.size());
    }
    return number == 1 ? text.substr(0, findIn(text, separator)) : Text();
}

Text replace(Call& call, Text text, Text from, Text to) {
    size_t found = from.empty() ? Text::npos : findIn(text, from);
    if (found == Text::npos)
        return text;
    const size_t growth = to.size() > from.size() ? occurrences(text, from) * (to.size() - from.size()) : 0;
    if (growth > maxGrownTextSize)
        return failAsTooLong(call, text);
    char* out = call.startText(text.size() + growth);
    for (; found != Text::npos; found = findIn(text, from)) {
        out = copyCell(copyCell(out, text.substr(0, found)), to);
        text.remove_prefix(found + from.size());
    }
    return call.finishText(copyCell(out, text));
}

/// One of the two lists of TRANSLATE.
struct CharacterList {
    explicit CharacterList(Text list) : text(std::string(list).append(textPadding, '\0')) {
        asciiPositions.fill(absent);
        for (Text rest(text.data(), list.size()); !rest.empty();) {
            const Text character = takeCharacter(rest);
            if (!isAscii(character[0]))
                otherPositions.emplace(character, characters.size());
            else if (size_t& position = asciiPositions[character[0]]; position == absent)
                position = characters.size();
            characters.push_back(character);
        }
    }
    CharacterList(const CharacterList&) = delete;

    size_t positionOf(Text character) const {
        if (isAscii(character[0]))
            return asciiPositions[character[0]];
        const auto found = otherPositions.find(character);
        return found == otherPositions.end() ? absent : found->second;
    }

    static constexpr size_t absent = SIZE_MAX;
    std::string text;
    std::vector<Text> characters;
    std::array<size_t, 128> asciiPositions{};
    std::unordered_map<Text, size_t> otherPositions;
};

Text translate(Call& call, Text text, const CharacterList& from, const CharacterList& to) {
    char* out = call.startText(text.size() * 4);
    while (!text.empty()) {
        const Text character = takeCharacter(text);
        const size_t position = from.positionOf(character);
        const Text written = position == CharacterList::absent ? character
                             : position < to.characters.size() ? to.characters[position]
                                                               : Text();
        if (written.size() == 1)
            *out++ = written[0];
        else
            out = copyCell(out, written);
    }
    return call.finishText(out);
}

void addTrimming(const Family& family) {
    family.add({"TRIM(text [, characters])",
                "The text without white space of any kind, or without these characters, at its ends. Also "
                "TRIM(LEADING | TRAILING | BOTH characters FROM text).",
                "TRIM('  a b ')", "a b"},
               {trimSpace({true, true}), trimCharacters({true, true})});
    family.addAlias({"BTRIM(text [, characters])", "The same as TRIM.", "BTRIM('[a]', '[]')", "a"}, "TRIM");
    family.add({"LTRIM(text [, characters])", "As TRIM, at the start only.", "LTRIM('00420', '0')", "420"},
               {trimSpace({true, false}), trimCharacters({true, false})});
    family.add({"RTRIM(text [, characters])", "As TRIM, at the end only.", "RTRIM('/a/b//', '/')", "/a/b"},
               {trimSpace({false, true}), trimCharacters({false, true})});
}

void addParts(const Family& family) {
    family.add({"SUBSTR(text, start [, count])", "The characters from a position, counting from 1.",
                "SUBSTR('Rowflow', 4, 2)", "fl"},
               {rowBody([](Text text, int64_t start) {
                    return afterCharacters(text, std::max<int64_t>(start, 1) - 1);
                }),
                rowBody([](Call& call, Text text, int64_t start, int64_t count) -> Text {
                    if (count < 0)
                        return call.fail("A substring cannot have the negative length {}.", count);
                    if (start < 1)
                        return firstCharacters(text, std::max<int64_t>(start + count, 1) - 1);
                    return firstCharacters(afterCharacters(text, start - 1), count);
                })});
    family.addAlias({"SUBSTRING(text FROM start [FOR count])", "The same as SUBSTR; commas work too.",
                     "SUBSTRING('Rowflow' FROM 4)", "flow"},
                    "SUBSTR");
    family.add({"LEFT(text, count)", "The first characters; with a negative count, all but the last.",
                "LEFT('Rowflow', 3)", "Row"},
               {rowBody([](Text text, int64_t count) {
                   return firstCharacters(text, count < 0 ? characterCount(text) + count : count);
               })});
    family.add({"RIGHT(text, count)", "The last characters; with a negative count, all but the first.",
                "RIGHT('Rowflow', 4)", "flow"},
               {rowBody([](Text text, int64_t count) {
                   return afterCharacters(text, count < 0 ? -std::max(count, -INT64_MAX)
                                                          : characterCount(text) - count);
               })});
    family.add({"SPLIT_PART(text, separator, number)",
                "One of the parts between separators, counting from 1, or from -1 at the end.",
                "SPLIT_PART('a/b/c', '/', 2)", "b"},
               {seeking(rowBody([](Call& call, Text text, Text separator, int64_t number) -> Text {
                   if (number == 0)
                       return call.fail("SPLIT_PART has no part 0. Count from 1, or from -1 at the end.");
                   return splitPart(text, separator, number);
               }))});
}

void addMeasures(const Family& family) {
    family.add({"LENGTH(text)", "The count of characters.", "LENGTH('Köln')", "4"},
               {rowBody([](Text text) { return characterCount(text); }),
                rowBody([](Bytes value) -> int64_t { return std::ssize(value.bytes); })});
    family.addAlias({"CHAR_LENGTH(text)", "The same as LENGTH.", "CHAR_LENGTH('Köln')", "4"}, "LENGTH");
    family.add({"OCTET_LENGTH(text)", "The count of bytes in UTF-8.", "OCTET_LENGTH('Köln')", "5"},
               {rowBody([](Text text) -> int64_t { return std::ssize(text); }),
                rowBody([](Bytes value) -> int64_t { return std::ssize(value.bytes); })});
    family.add({"STRPOS(text, part)", "Where the part first occurs, counting from 1; 0 if it does not.",
                "STRPOS('Rowflow', 'ow')", "2"},
               {rowBody([](Text text, Text part) -> int64_t {
                   const size_t found = findIn(text, part);
                   return found == Text::npos ? 0 : characterCount(text.substr(0, found)) + 1;
               })});
    family.addAlias({"POSITION(part IN text)", "The same as STRPOS.", "POSITION('f' IN 'Rowflow')", "4"},
                    "STRPOS");
    family.add({"STARTS_WITH(text, start)", "Whether the text begins with this.",
                "STARTS_WITH('DE-123', 'DE')", "true"},
               {rowBody([](Text text, Text start) { return text.starts_with(start); })});
    family.add(
        {"ENDS_WITH(text, end)", "Whether the text ends with this.", "ENDS_WITH('a.csv', '.json')", "false"},
        {rowBody([](Text text, Text end) { return text.ends_with(end); })});
    family.add(
        {"CONTAINS(text, part)", "Whether the part occurs in the text.", "CONTAINS('50% off', '%')", "true"},
        {rowBody([](Text text, Text part) { return findIn(text, part) != Text::npos; })});
}

void addTextBuilding(const Family& family) {
    family.add({"CONCAT(value, …)", "The values joined as text. NULLs are left out, unlike with ||.",
                "CONCAT('No. ', NULL, 5)", "No. 5"},
               {rowBody([](Call& call, Rest<Text> parts) { return join(call, {}, parts); })});
    family.add(
        {"CONCAT_WS(separator, value, …)", "The values that are not NULL, with the separator between them.",
         "CONCAT_WS(', ', 'Oslo', NULL, 'Norway')", "Oslo, Norway"},
        {rowBody([](Call& call, Text separator, Rest<Text> parts) { return join(call, separator, parts); })});
    family.add({"LPAD(text, length [, fill])", "The text filled at its start, or cut, to this length.",
                "LPAD('42', 5, '0')", "00042"},
               {pad(true)});
    family.add({"RPAD(text, length [, fill])", "The text filled at its end, or cut, to this length.",
                "RPAD('ab', 5, '.')", "ab..."},
               {pad(false)});
    family.add({"REPEAT(text, count)", "The text several times over.", "REPEAT('ab', 3)", "ababab"},
               {rowBody([](Call& call, Text text, int64_t count) -> Text {
                   if (count <= 0 || text.empty())
                       return {};
                   if (static_cast<size_t>(count) > maxGrownTextSize / text.size())
                       return failAsTooLong(call, text);
                   return call.finishText(writeRepeated(call.startText(text.size() * count), text, count));
               })});
    family.add({"REPLACE(text, from, to)", "The text with every occurrence of one part replaced by another.",
                "REPLACE('1 000 000', ' ', '')", "1000000"},
               {seeking(rowBody([](Call& call, Text text, Text from, Text to) {
                   return replace(call, text, from, to);
               }))});
    family.add(
        {"TRANSLATE(text, from, to)",
         "Replaces each character of `from` by the one at its place in `to`, or removes it if there is none.",
         "TRANSLATE('1.234,5', ',.', '.')", "1234.5"},
        {rowBody([](Call& call, Text text, const CharacterList& from, const CharacterList& to) {
            return translate(call, text, from, to);
        })});
    family.add({"REVERSE(text)", "The characters in the opposite order.", "REVERSE('año')", "oña"},
               {rowBody([](Call& call, Text text) {
                   char* out = call.startText(text.size());
                   if (isAsciiCell(text))
                       return call.finishText(std::reverse_copy(text.begin(), text.end(), out));
                   for (size_t end = text.size(), start = 0; end > 0; end = start) {
                       start = beforeCharacter(text, end);
                       out = copyCell(out, text.substr(start, end - start));
                   }
                   return call.finishText(out);
               })});
}

Text concatenate(Call& call, Text a, Text b) {
    return call.finishText(copyCell(copyCell(call.startText(a.size() + b.size()), a), b));
}

}

void addTextFunctions(FunctionRegistry& functions) {
    const Family family = functions.family("Text");
    addTrimming(family);
    addParts(family);
    addMeasures(family);
    addTextBuilding(family);
    functions.addOperator("||",
                          {rowBody([](Call& call, Text a, Text b) { return concatenate(call, a, b); })});
}
}
