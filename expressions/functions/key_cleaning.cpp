#include "expressions/functions/characters.h"
#include "expressions/functions/families.h"
#include "runtime/functions/row_body.h"
#include "runtime/text/ascii.h"
#include "runtime/values/number_text.h"

#include <utf8proc.h>

#include <array>

namespace rowflow {
namespace {

enum CharacterKind : uint8_t {
    Numeral = 1,
    Wordlike = 2,
    Blank = 4,
    Unseen = 8,
    Punctuating = 16,
    BeyondAscii = 32
};

constexpr auto kindOfByte = [] {
    std::array<uint8_t, 256> kinds{};
    for (size_t byte = 0; byte < kinds.size(); ++byte) {
        const auto c = static_cast<char>(byte);
        kinds[byte] = !isAscii(c)              ? BeyondAscii
                      : isDigit(c)             ? Numeral
                      : isAsciiLetter(c)       ? Wordlike
                      : isAsciiSpace(c)        ? Blank
                      : c < ' ' || c == '\x7F' ? Unseen
                                               : Punctuating;
    }
    return kinds;
}();

uint8_t kindsIn(Text text) {
    uint8_t kinds = 0;
    for (const char c : text)
        kinds |= kindOfByte[static_cast<uint8_t>(c)];
    return kinds;
}

uint8_t kindOfCharacter(Text character) {
    if (character.size() == 1)
        return kindOfByte[static_cast<uint8_t>(character[0])];
    constexpr char32_t nextLine = 0x85;
    const char32_t code = codePointOf(character);
    const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(code));
    if (code == nextLine || (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP))
        return Blank;
    if (category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF)
        return Unseen;
    // Currency signs say something, as letters do.
    const bool isSign = category == UTF8PROC_CATEGORY_SM || category == UTF8PROC_CATEGORY_SK;
    return isSign || (category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_PO) ? Punctuating
                                                                                            : Wordlike;
}

Text withoutKinds(Call& call, Text text, uint8_t unwanted) {
    const uint8_t kinds = kindsIn(text);
    if ((kinds & (unwanted | BeyondAscii)) == 0)
        return text;
    char* out = call.startText(text.size());
    if ((kinds & BeyondAscii) == 0) {
        for (const char c : text) {
            *out = c;
            out += (kindOfByte[static_cast<uint8_t>(c)] & unwanted) == 0 ? 1 : 0;
        }
        return call.finishText(out);
    }
    while (!text.empty()) {
        if (const Text character = takeCharacter(text); (kindOfCharacter(character) & unwanted) == 0)
            out = std::copy(character.begin(), character.end(), out);
    }
    return call.finishText(out);
}

Text withSingleSpaces(Call& call, Text text) {
    if ((kindsIn(text) & (Blank | Unseen | BeyondAscii)) == 0)
        return text;
    char* const start = call.startText(text.size());
    char* out = start;
    for (bool afterBlank = false; !text.empty();) {
        const Text character = takeCharacter(text);
        const uint8_t kind = kindOfCharacter(character);
        if (kind == Blank || kind == Unseen) {
            afterBlank = afterBlank || kind == Blank;
            continue;
        }
        if (afterBlank && out != start)
            *out++ = ' ';
        afterBlank = false;
        out = std::copy(character.begin(), character.end(), out);
    }
    return call.finishText(out);
}

/// Such as -5 or 4.2, which would be another number without its sign or point.
bool needsItsMarks(Text text) {
    const bool negative = text.starts_with('-');
    text.remove_prefix(negative || text.starts_with('+') ? 1 : 0);
    if (text.empty() || !isDigit(text[0]))
        return false;
    const size_t point = text.find('.');
    return kindsIn(text.substr(0, point)) == Numeral &&
           (point == Text::npos ? negative : kindsIn(text.substr(point + 1)) == Numeral);
}

Text withoutPunctuation(Call& call, Text text) {
    const Text rest = withoutKinds(call, text, Punctuating);
    return rest.size() == text.size() || rest.empty() || needsItsMarks(text) ? text : rest;
}

Text withoutLeadingZeros(Call& call, Text text) {
    char* const start = call.startText(text.size());
    char* out = start;
    // True within a number once a digit of it stays, and so in its fraction too.
    bool zerosCount = false;
    for (size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        const char next = at + 1 < text.size() ? text[at + 1] : '\0';
        if (c == '0' && !zerosCount && (isDigit(next) || (out == start && isAsciiLetter(next))))
            continue;
        zerosCount = isDigit(c) || (zerosCount && (c == '.' || c == ','));
        *out++ = c;
    }
    return static_cast<size_t>(out - start) == text.size() ? text : call.finishText(out);
}

Text inPlainNumberForm(Call& call, Text text) {
    static const Spelling withPoint{'.', true};
    static const Spelling withComma{',', true};
    if (text.empty() || (kindOfByte[static_cast<uint8_t>(text[0])] & (Numeral | Punctuating)) == 0)
        return text;
    const uint8_t kinds = kindsIn(text);
    Decimal number{};
    if (kinds == Numeral || (kinds & (Blank | BeyondAscii)) != 0 || isDigitCode(text) ||
        !(parseDecimal(text, withPoint, number) || parseDecimal(text, withComma, number)))
        return text;
    return call.finishText(writeValue(call.startText(maxSpelledSize), withoutTrailingZeros(number)));
}

}

void addKeyCleaningFunctions(FunctionRegistry& functions) {
    const auto family = functions.family("Text");
    family.add(
        {"NORMALIZE_SPACE(text)",
         "The trimmed text without invisible characters, and with one plain space for each run of white "
         "space.",
         "NORMALIZE_SPACE(' New   York ')", "New York"},
        {rowBody([](Call& call, Text text) { return withSingleSpaces(call, text); })});
    family.add({"REMOVE_SPACE(text)", "The text without any white space or invisible characters.",
                "REMOVE_SPACE('SW1A 1AA')", "SW1A1AA"},
               {rowBody([](Call& call, Text text) { return withoutKinds(call, text, Blank | Unseen); })});
    family.add({"REMOVE_PUNCTUATION(text)",
                "The text without punctuation and signs. A number such as -4.2, and a text of nothing but "
                "signs, stay as they are.",
                "REMOVE_PUNCTUATION('AB-12/3')", "AB123"},
               {rowBody([](Call& call, Text text) { return withoutPunctuation(call, text); })});
    family.add({"REMOVE_LEADING_ZEROS(text)", "The text without the zeros in front of each number in it.",
                "REMOVE_LEADING_ZEROS('SKU-00420')", "SKU-420"},
               {rowBody([](Call& call, Text text) { return withoutLeadingZeros(call, text); })});
    family.add({"NORMALIZE_NUMBER(text)",
                "A number in its shortest plain spelling; a comma that cannot group thousands is a decimal "
                "mark. Other text, and a code such as 007, stay as they are.",
                "NORMALIZE_NUMBER('1,200.50')", "1200.5"},
               {rowBody([](Call& call, Text text) { return inPlainNumberForm(call, text); })});
}

}
