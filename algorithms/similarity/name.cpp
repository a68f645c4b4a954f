#include "algorithms/similarity/name.h"

#include "algorithms/similarity/common_words.h"
#include "algorithms/similarity/word_signs.h"
#include "expressions/functions/characters.h"
#include "expressions/functions/unicode.h"
#include "runtime/text/ascii.h"

#include <utf8proc.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

enum class Sort : uint8_t { Separator, Letter, Digit, Unspaced, Sign };

bool isUnspaced(char32_t code) {
    // Thai and Lao, Myanmar, Khmer, kana, Han, Hangul and more Han.
    constexpr std::pair<char32_t, char32_t> ranges[] = {{0xE00, 0xEFF},   {0x1000, 0x109F},  {0x1780, 0x17FF},
                                                        {0x3005, 0x30FF}, {0x3400, 0x9FFF},  {0xAC00, 0xD7A3},
                                                        {0xF900, 0xFAFF}, {0x20000, 0x3FFFF}};
    return std::ranges::any_of(
        ranges, [&](const auto& range) { return code >= range.first && code <= range.second; });
}

Sort sortOf(char32_t code) {
    if (code < 0x80)
        return code >= 'a' && code <= 'z'   ? Sort::Letter
               : code >= '0' && code <= '9' ? Sort::Digit
               : code == '+'                ? Sort::Sign
                                            : Sort::Separator;
    const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(code));
    if (category == UTF8PROC_CATEGORY_ND)
        return Sort::Digit;
    if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO)
        return isUnspaced(code) ? Sort::Unspaced : Sort::Letter;
    return Sort::Separator;
}

/// Han numerals become digits, and katakana hiragana.
char32_t standardCharacter(char32_t code) {
    constexpr std::u32string_view numerals = U"〇一二三四五六七八九";
    if (const size_t digit = code < 0x3000 ? numerals.npos : numerals.find(code); digit != numerals.npos)
        return static_cast<char32_t>('0' + digit);
    return code >= 0x30A1 && code <= 0x30F6 ? code - 0x60 : code;
}

void decode(std::string_view text, std::u32string& codes) {
    codes.clear();
    std::string folded;
    if (!std::ranges::all_of(text, [](char c) { return isAscii(c); }))
        text = folded = withoutCaseAndAccents(text);
    while (!text.empty() && codes.size() < mostNameBytes) {
        const char32_t code = codePointOf(takeCharacter(text));
        if (code != '\'' && code != '`')
            codes += code >= 'A' && code <= 'Z' ? code + ('a' - 'A') : standardCharacter(code);
    }
}

/// Never 0.
uint16_t marksFrom(uint64_t hash) {
    return static_cast<uint16_t>(hash % UINT16_MAX + 1);
}

/// Cuts one part of a name into words.
class WordCutter {
public:
    WordCutter(std::u32string_view text, uint8_t part, size_t nameStart, std::u32string& letters,
               std::vector<Word>& words)
        : text_(text), part_(part), nameStart_(nameStart), letters_(letters), words_(words) {}

    void cut() {
        while (at_ < text_.size() && letters_.size() - nameStart_ < mostNameBytes) {
            wordStart_ = letters_.size();
            textStart_ = at_;
            const Sort sort = sortAt(at_);
            const size_t legalForm =
                sort == Sort::Unspaced || text_[at_] == '(' ? unspacedLegalFormAt(text_.substr(at_)) : 0;
            if (legalForm > 0) {
                at_ += legalForm;
                add(U"co", WordKind::LegalForm);
            } else if (sort == Sort::Letter) {
                cutLetters();
            } else if (sort == Sort::Digit) {
                cutNumber();
            } else if (sort == Sort::Separator) {
                passSeparator();
            } else {
                add(text_.substr(at_++, 1), sort == Sort::Sign ? WordKind::Code : WordKind::Character);
            }
        }
    }

private:
    Sort sortAt(size_t at) const { return at < text_.size() ? sortOf(text_[at]) : Sort::Separator; }
    bool has(size_t at, char32_t code) const { return at < text_.size() && text_[at] == code; }
    std::u32string_view word() const { return std::u32string_view(letters_).substr(wordStart_); }

    bool followsNumber() const {
        const size_t before = textStart_ == 0 ? text_.npos : text_.find_last_not_of(U" -", textStart_ - 1);
        return sortAt(before) == Sort::Digit;
    }

    size_t endOfRun(size_t at, Sort sort) const {
        while (sortAt(at) == sort)
            ++at;
        return at;
    }

    void takeRun(Sort sort) {
        const size_t end = endOfRun(at_, sort);
        letters_ += text_.substr(at_, end - at_);
        at_ = end;
    }

    void passSeparator() {
        const char32_t code = text_[at_++];
        isAttached_ = isAttached_ && (code == '-' || code == '/' || code == '_');
        if (code == '(' || code == '[')
            ++brackets_;
        else if ((code == ')' || code == ']') && brackets_ > 0)
            --brackets_;
        else if (code == '&')
            add(U"and", WordKind::Filler);
        else if (code == '#' && at_ > 1 && sortAt(at_ - 2) == Sort::Letter && sortAt(at_) != Sort::Digit)
            add(U"#", WordKind::Code);
    }

    void cutLetters() {
        const bool followsDigit = at_ > 0 && sortAt(at_ - 1) == Sort::Digit;
        takeRun(Sort::Letter);
        // "S.A." and "L.L.C." are one word each.
        for (const bool isLetter = word().size() == 1;
             isLetter && has(at_, '.') && endOfRun(at_ + 1, Sort::Letter) == at_ + 2; at_ += 2)
            letters_ += text_[at_ + 1];
        constexpr std::u32string_view ordinalEndings[] = {U"st", U"nd", U"rd", U"th"};
        constexpr size_t longestCode = 4;
        if (followsDigit && std::ranges::count(ordinalEndings, word()) > 0) {
            letters_.resize(wordStart_);
        } else if (const std::u32string_view unit = followsNumber() ? standardUnit(word()) : U"";
                   !unit.empty()) {
            letters_.resize(wordStart_);
            add(unit, WordKind::Code);
        } else if ((followsDigit || sortAt(at_) == Sort::Digit) && word().size() <= longestCode) {
            finish(WordKind::Code);
        } else if (const CommonWord* common = findCommonWord(word())) {
            letters_.resize(wordStart_);
            add(common->standard, common->kind);
        } else {
            finish(WordKind::Plain);
        }
    }

    /// 2.5 and 2,5 are one number, and so are 1,000 and 1000.
    void cutNumber() {
        takeRun(Sort::Digit);
        while ((has(at_, '.') || has(at_, ',')) && sortAt(at_ + 1) == Sort::Digit) {
            if (has(at_, '.') || endOfRun(at_ + 1, Sort::Digit) != at_ + 4)
                letters_ += '.';
            ++at_;
            takeRun(Sort::Digit);
        }
        finish(WordKind::Number);
    }

    void add(std::u32string_view letters, WordKind kind) {
        letters_ += letters;
        finish(kind);
    }

    void finish(WordKind kind) {
        std::u32string_view compared = word();
        while (kind == WordKind::Number && compared.size() > 1 && compared.front() == '0')
            compared.remove_prefix(1);
        const uint32_t hash = hashOfLetters(compared);
        const std::u32string signs = signsAround(text_, textStart_, at_, kind);
        const uint16_t marks = signs.empty() ? 0 : marksFrom(hash ^ hashOfLetters(signs));
        words_.push_back(Word{hash, static_cast<uint16_t>(wordStart_ - nameStart_),
                              static_cast<uint16_t>(word().size()), marks, kind, part_, brackets_ > 0,
                              has(at_, '.'), std::exchange(isAttached_, true)});
    }

    std::u32string_view text_;
    uint8_t part_;
    size_t nameStart_;
    std::u32string& letters_;
    std::vector<Word>& words_;
    size_t at_ = 0;
    /// Of the word being cut, in `text_` and in `letters_`.
    size_t textStart_ = 0;
    size_t wordStart_ = 0;
    unsigned brackets_ = 0;
    bool isAttached_ = false;
};

bool hasAddress(std::string_view text) {
    const size_t at = text.find('@');
    const bool hasEmail =
        at != text.npos && at > 0 && text[at - 1] != ' ' && text.find('.', at) < text.find(' ', at);
    return hasEmail || text.find("://") != text.npos || equalIgnoringAsciiCase(text.substr(0, 4), "www.");
}

void markIfVerbatim(std::string_view text, const Name& part) {
    const bool isAddress = hasAddress(trimAscii(text));
    if (!isAddress && !isPlaceholder(part.lettersOf(0, part.words.size() - 1)))
        return;
    const std::string compared = isAddress ? lowerAscii(trimAscii(text)) : std::string(text);
    const uint16_t marks = marksFrom(XXH3_64bits(compared.data(), compared.size()));
    for (Word& word : part.words) {
        word.isVerbatim = true;
        word.marks = marks;
    }
}

}

uint32_t hashOfLetters(std::u32string_view letters) {
    uint64_t hash = letters.size();
    for (const char32_t letter : letters)
        hash = (std::rotl(hash, 23) ^ letter) * 0x2545F4914F6CDD1D;
    return mixedBits(hash);
}

Name Name::part(size_t part) const {
    const auto partOf = [](const Word& word) -> size_t { return word.part; };
    return {letters,
            {std::ranges::lower_bound(words, part, {}, partOf),
             std::ranges::upper_bound(words, part, {}, partOf)}};
}

uint64_t Name::hash() const {
    uint64_t hash = 0;
    for (const Word& word : words)
        hash = XXH3_64bits_withSeed(letters + word.begin, word.size * sizeof(char32_t),
                                    hash + word.part + (uint64_t{word.marks} << 8));
    return hash;
}

void foldName(std::span<const std::string_view> parts, std::u32string& letters, std::vector<Word>& words) {
    thread_local std::u32string codes;
    const size_t start = letters.size();
    for (size_t part = 0; part < parts.size(); ++part) {
        const size_t firstWord = words.size();
        decode(parts[part], codes);
        WordCutter(codes, static_cast<uint8_t>(part), start, letters, words).cut();
        const Name own{letters.data() + start, std::span(words).subspan(firstWord)};
        if (own.words.empty())
            continue;
        markIfVerbatim(parts[part], own);
        // "The The" and "AG" have nothing else to go by.
        if (std::ranges::all_of(own.words, &Word::isMinor)) {
            for (Word& word : own.words)
                word.kind = WordKind::Plain;
        }
    }
}

}
