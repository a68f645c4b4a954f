#pragma once

#include "expressions/functions/characters.h"
#include "runtime/text/ascii.h"

namespace rowflow {

inline bool isWhiteSpace(std::string_view character) {
    if (character.size() == 1)
        return isAsciiSpace(character[0]);
    const char32_t code = codePointOf(character);
    return code == 0x85 || code == 0xA0 || code == 0x1680 || (code >= 0x2000 && code <= 0x200A) ||
           code == 0x2028 || code == 0x2029 || code == 0x202F || code == 0x205F || code == 0x3000;
}

struct TrimmedEnds {
    bool left;
    bool right;
};

template <class Predicate>
std::string_view trim(std::string_view text, TrimmedEnds ends, Predicate isTrimmed) {
    for (std::string_view rest = text; ends.left && !rest.empty() && isTrimmed(takeCharacter(rest));)
        text = rest;
    while (ends.right && !text.empty()) {
        const size_t last = beforeCharacter(text, text.size());
        if (!isTrimmed(text.substr(last)))
            break;
        text = text.substr(0, last);
    }
    return text;
}

inline std::string_view withoutWhiteSpace(std::string_view text, TrimmedEnds ends = {true, true}) {
    const auto isVisibleAscii = [](char c) { return static_cast<signed char>(c) > ' '; };
    const bool isTrim = text.empty() || (isVisibleAscii(text.front()) && isVisibleAscii(text.back()));
    return isTrim ? text : trim(text, ends, isWhiteSpace);
}

}
