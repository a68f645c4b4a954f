#include "algorithms/similarity/word_signs.h"

#include <utf8proc.h>

#include <algorithm>

namespace rowflow {
namespace {

bool isAmong(char32_t code, std::u32string_view codes) {
    return codes.find(code) != codes.npos;
}

bool isMinus(char32_t code) {
    return code == '-' || code == U'−' || code == U'–';
}

bool isCurrency(char32_t code) {
    return utf8proc_category(static_cast<utf8proc_int32_t>(code)) == UTF8PROC_CATEGORY_SC;
}

bool partsWords(char32_t code) {
    return isAmong(code, U" \t()[],;:=<>≤≥") || isCurrency(code);
}

/// A space beyond either end.
char32_t codeAt(std::u32string_view text, size_t at) {
    return at < text.size() ? text[at] : ' ';
}

void addSignsOfNumber(std::u32string_view text, size_t begin, size_t end, std::u32string& signs) {
    for (size_t at = begin; at-- > 0;) {
        const char32_t code = text[at];
        if (isCurrency(code) || isAmong(code, U"<>≤≥"))
            signs += code;
        else if (code == '=' && isAmong(codeAt(text, at - 1), U"<>"))
            signs += text[--at] == '<' ? U'≤' : U'≥';
        else if (isMinus(code) && partsWords(codeAt(text, at - 1)) && (at == 0 || text[at + 1] != ' '))
            signs += '-';
        else if (code != ' ')
            break;
    }
    if (const char32_t next = codeAt(text, text.find_first_not_of(' ', end));
        isCurrency(next) || isAmong(next, U"%‰"))
        signs += next;
    // Accounts put a negative amount in brackets. A year in brackets has no point.
    if (codeAt(text, begin - 1) == '(' && codeAt(text, end) == ')' &&
        isAmong('.', text.substr(begin, end - begin)))
        signs += '-';
}

}

std::u32string signsAround(std::u32string_view text, size_t begin, size_t end, WordKind kind) {
    constexpr size_t longestGrade = 3;
    std::u32string signs;
    if (kind == WordKind::Number)
        addSignsOfNumber(text, begin, end, signs);
    const char32_t next = codeAt(text, end);
    const bool isNegative = isMinus(next) && (kind == WordKind::Number || end - begin <= longestGrade);
    if (const char32_t after = codeAt(text, end + 1);
        (isNegative || next == '+') && (partsWords(after) || after == '+'))
        signs += isNegative ? '-' : '+';
    std::ranges::sort(signs);
    return signs;
}

}
