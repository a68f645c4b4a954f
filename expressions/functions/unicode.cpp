#include "expressions/functions/unicode.h"

#include "expressions/functions/families.h"
#include "expressions/functions/letter_case.h"
#include "runtime/diagnostics/errors.h"
#include "runtime/functions/row_body.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

#include <utf8proc.h>

namespace rowflow {
namespace {

constexpr char32_t firstAccent = 0x300;

char* writeCodePoint(char* out, utf8proc_int32_t code) {
    return out + utf8proc_encode_char(code, reinterpret_cast<uint8_t*>(out));
}

bool isInWord(utf8proc_int32_t code) {
    const utf8proc_category_t category = utf8proc_category(code);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ND;
}

struct NormalForm {
    explicit NormalForm(Text name) {
        const std::string form = lowerAscii(name);
        if (form != "nfc" && form != "nfd" && form != "nfkc" && form != "nfkd")
            throw Error("{} is not a normal form. Choose from NFC, NFD, NFKC and NFKD.", inQuotes(name));
        options = (form.back() == 'c' ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE) |
                  (form.size() == 4 ? UTF8PROC_COMPAT : 0) | UTF8PROC_STABLE;
    }

    int options;
};

/// The result lasts until this thread's next call.
Text normalize(Text text, int options) {
    thread_local std::vector<utf8proc_int32_t> codes(64);
    const auto flags = static_cast<utf8proc_option_t>(options);
    for (;;) {
        const auto count = utf8proc_decompose(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text),
                                              codes.data(), std::ssize(codes), flags);
        if (count < 0)
            return text;
        if (count < std::ssize(codes)) {
            const auto size = static_cast<size_t>(utf8proc_reencode(codes.data(), count, flags));
            return {reinterpret_cast<const char*>(codes.data()), size};
        }
        codes.resize(count + 1);
    }
}

/// Letters and signs that Unicode does not take apart, each followed by its plain spelling.
constexpr Text plainSpellings =
    "ß ss ẞ SS æ ae Æ AE œ oe Œ OE ø o Ø O đ d Đ D ð d Ð D þ th Þ TH ł l Ł L ħ h Ħ H "
    "ı i ŧ t Ŧ T ŋ n Ŋ N ŀ l Ŀ L ĳ ij Ĳ IJ ſ s ﬀ ff ﬁ fi ﬂ fl ﬃ ffi ﬄ ffl "
    "‘ ' ’ ' “ \" ” \" – - — - … ... ";

/// The result lasts until this thread's next call.
Text withoutAccent(Text character) {
    const char32_t code = codePointOf(character);
    if (const size_t found = plainSpellings.find(character); found != Text::npos) {
        const Text rest = plainSpellings.substr(found + character.size() + 1);
        return rest.substr(0, rest.find(' '));
    }
    // In other scripts marks are part of the spelling, as they are in the Cyrillic й.
    const bool isLatinOrGreek = code < 0x400 || (code >= 0x1E00 && code < 0x2000);
    const bool isYo = code == 0x401 || code == 0x451;
    return isLatinOrGreek || isYo ? normalize(character, UTF8PROC_DECOMPOSE | UTF8PROC_STRIPMARK) : character;
}

void appendUnaccented(std::string& plain, Text text) {
    constexpr char32_t firstBeyondAscii = 0x80;
    static const auto commonest = [] {
        std::array<std::string, firstAccent - firstBeyondAscii> all;
        char character[4];
        for (size_t i = 0; i < all.size(); ++i)
            all[i] = withoutAccent(
                {character, writeCodePoint(character, static_cast<int32_t>(firstBeyondAscii + i))});
        return all;
    }();
    while (!text.empty()) {
        const Text character = takeCharacter(text);
        const char32_t code = codePointOf(character);
        if (code < firstBeyondAscii)
            plain += character[0];
        else
            plain += code < firstAccent ? commonest[code - firstBeyondAscii] : withoutAccent(character);
    }
}

Text unaccent(Call& call, Text text) {
    std::string& plain = call.scratch();
    appendUnaccented(plain, text);
    return call.keepText(plain);
}

/// Whether NFC leaves the character alone, whatever comes before it. False for some that it does.
bool isSettledInNfc(char32_t code) {
    // Greek, Cyrillic, more Latin, punctuation, the euro sign, kana, Han and Hangul.
    constexpr std::pair<char32_t, char32_t> ranges[] = {{0x388, 0x482},   {0x1E00, 0x1EFF}, {0x2010, 0x2027},
                                                        {0x20AC, 0x20AC}, {0x3041, 0x3096}, {0x309B, 0x9FFF},
                                                        {0xAC00, 0xD7A3}};
    return code < firstAccent || std::ranges::any_of(ranges, [&](const auto& range) {
               return code >= range.first && code <= range.second;
           });
}

bool isPlainlyIn(const NormalForm& form, Text text) {
    if (isAsciiCell(text))
        return true;
    bool isSettled = form.options == (UTF8PROC_COMPOSE | UTF8PROC_STABLE);
    while (isSettled && !text.empty())
        isSettled = isSettledInNfc(codePointOf(takeCharacter(text)));
    return isSettled;
}

utf8proc_int32_t inCase(utf8proc_int32_t code, bool raises) {
    // utf8proc raises ß to ẞ, which Unicode's own mapping does not.
    constexpr utf8proc_int32_t sharpS = 0xDF;
    return !raises ? utf8proc_tolower(code) : code == sharpS ? code : utf8proc_toupper(code);
}

/// The bytes of each character of one or two bytes, in one case.
struct CaseTable {
    struct Entry {
        char bytes[3];
        uint8_t size;
    };

    explicit CaseTable(bool raises) {
        for (utf8proc_int32_t code = 0; Entry & entry : entries)
            entry.size =
                static_cast<uint8_t>(writeCodePoint(entry.bytes, inCase(code++, raises)) - entry.bytes);
    }

    std::array<Entry, 0x800> entries{};
};

template <LetterCase Wanted>
Overload changeCase() {
    return rowBody([](Call& call, Text text) {
        return call.finishText(writeCellInCase<Wanted>(call.startText(changedCaseRoom(text.size())), text));
    });
}

}

char* writeMixedCellInCase(char* out, std::string_view cell, bool raises) {
    static const CaseTable tables[] = {CaseTable(false), CaseTable(true)};
    const CaseTable::Entry* entries = tables[raises].entries.data();
    for (size_t at = 0; at < cell.size();) {
        const auto lead = static_cast<uint8_t>(cell[at]);
        if (lead >= 0xE0) {
            const std::string_view character = cell.substr(at, afterCharacter(cell, at) - at);
            out = writeCodePoint(out, inCase(static_cast<utf8proc_int32_t>(codePointOf(character)), raises));
            at += character.size();
            continue;
        }
        // Without a branch, since words and spaces alternate between one byte and two.
        const unsigned isPair = lead >> 7;
        const unsigned pair = (lead & 0x1FU) << 6 | (cell.data()[at + 1] & 0x3FU);
        const CaseTable::Entry entry = entries[lead ^ ((lead ^ pair) & (0U - isPair))];
        std::memcpy(out, &entry, sizeof entry);
        out += entry.size;
        at += 1 + isPair;
    }
    return out;
}

char* writeInCase(char* out, std::string_view text, LetterCase wanted) {
    bool inWord = false;
    while (!text.empty()) {
        const bool raises = wanted == LetterCase::Upper || (wanted == LetterCase::Title && !inWord);
        const Text character = takeCharacter(text);
        if (character.size() == 1) {
            const char c = character[0];
            *out++ = raises && isAsciiLetter(c) ? static_cast<char>(c & ~32) : lowerAscii(c);
            inWord = isAsciiLetter(c) || isDigit(c);
            continue;
        }
        const auto code = static_cast<utf8proc_int32_t>(codePointOf(character));
        out = writeCodePoint(out, inCase(code, raises));
        inWord = wanted == LetterCase::Title && isInWord(code);
    }
    return out;
}

void addUnicodeFunctions(FunctionRegistry& functions) {
    const auto family = functions.family("Text");
    family.add({"LOWER(text)", "The text in small letters.", "LOWER('Émile')", "émile"},
               {changeCase<LetterCase::Lower>()});
    family.add({"UPPER(text)", "The text in capitals.", "UPPER('Zoë')", "ZOË"},
               {changeCase<LetterCase::Upper>()});
    family.add({"INITCAP(text)", "Each word with a capital first letter and the rest small.",
                "INITCAP('jean-luc PICARD')", "Jean-Luc Picard"},
               {rowBody([](Call& call, Text text) {
                   return call.finishText(
                       writeInCase(call.startText(changedCaseRoom(text.size())), text, LetterCase::Title));
               })});
    family.add({"NORMALIZE(text [, form])",
                "The text in a Unicode normal form: NFC (the default), NFD, NFKC or NFKD.",
                "NORMALIZE('ﬁ²', NFKC)", "fi2"},
               {rowBody([](Call& call, Text text, const NormalForm& form) {
                    return isPlainlyIn(form, text) ? text : call.keepText(normalize(text, form.options));
                }).withDefaults({"NFC"})});
    family.add(
        {"UNACCENT(text)", "The text without accents on its Latin and Greek letters.",
         "UNACCENT('Łódź Straße')", "Lodz Strasse"},
        {rowBody([](Call& call, Text text) { return isAsciiCell(text) ? text : unaccent(call, text); })});
    family.add(
        {"ASCII(text)", "The code point of the first character; 0 for empty text.", "ASCII('€')", "8364"},
        {rowBody([](Text text) -> int64_t { return text.empty() ? 0 : codePointOf(takeCharacter(text)); })});
    family.add({"CHR(code)", "The character with this code point.", "CHR(233)", "é"},
               {rowBody([](Call& call, int64_t code) -> Text {
                   if (code < 1 || code > 0x10FFFF || !utf8proc_codepoint_valid(static_cast<int32_t>(code)))
                       return call.fail("{} is not the code point of a character.", code);
                   return call.finishText(writeCodePoint(call.startText(4), static_cast<int32_t>(code)));
               })});
}

std::string withoutCaseAndAccents(std::string_view text) {
    const std::string folded(normalize(text, UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD |
                                                 UTF8PROC_IGNORE | UTF8PROC_STABLE));
    std::string plain;
    appendUnaccented(plain, folded);
    return plain;
}

}
