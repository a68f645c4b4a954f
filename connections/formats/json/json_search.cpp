// Highway compiles this file once for each instruction set, and picks the best at run time.

#include "connections/formats/json/json_search.h"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "connections/formats/json/json_search.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "connections/formats/byte_bits.h"

HWY_BEFORE_NAMESPACE();
namespace rowflow::HWY_NAMESPACE {

/// The bytes that follow an escaping backslash, with `carry` linking one word to the next.
HWY_INLINE uint64_t escapedBy(uint64_t backslashes, uint64_t& carry) {
    uint64_t escaped = carry;
    carry = 0;
    for (backslashes &= ~escaped; backslashes != 0; backslashes &= (backslashes - 1) & ~escaped) {
        const uint64_t lowest = backslashes & (0 - backslashes);
        escaped |= lowest << 1;
        carry = lowest >> 63;
    }
    return escaped;
}

JsonCut cutByWords(std::string_view text, JsonBlockSize wanted) {
    JsonCut cut;
    size_t depth = 0;
    uint64_t wasInside = 0;
    uint64_t escapeCarry = 0;
    for (size_t at = 0; at < text.size() && (at < wanted.bytes || cut.size == 0); at += 64) {
        const char* bytes = text.data() + at;
        const uint64_t quotes = bitsOf(bytes, '"') & ~escapedBy(bitsOf(bytes, '\\'), escapeCarry);
        const uint64_t inside = prefixXor(quotes) ^ wasInside;
        wasInside = uint64_t{0} - (inside >> 63);
        const uint64_t outside = ~inside & firstBits(text.size() - at);
        const uint64_t opening = (bitsOf(bytes, '{') | bitsOf(bytes, '[')) & outside;
        const uint64_t brackets = opening | ((bitsOf(bytes, '}') | bitsOf(bytes, ']')) & outside);
        if (const uint64_t commas = depth == 0 && brackets == 0 ? bitsOf(bytes, ',') & outside : 0)
            cut.size = at + 63 - std::countl_zero(commas);
        for (uint64_t rest = brackets; rest != 0; rest &= rest - 1) {
            const size_t bit = std::countr_zero(rest);
            if ((opening >> bit & 1) != 0) {
                ++depth;
            } else if (depth == 0) {
                return {at + bit, cut.records, true};
            } else if (--depth == 0) {
                cut.size = at + bit + 1;
                if (++cut.records == wanted.records)
                    return cut;
            }
        }
    }
    return cut;
}

size_t countLines(std::string_view text) {
    size_t count = 0;
    for (size_t at = 0; at < text.size(); at += 64)
        count += std::popcount(bitsOf(text.data() + at, '\n') & firstBits(text.size() - at));
    return count;
}

void markStops(const char* text, size_t words, uint64_t* stops) {
    for (size_t word = 0; word < words; ++word) {
        stops[word] = bitsWhere(text + word * 64,
                                [](auto tag, auto bytes) HWY_ATTR { return needsJsonEscape(tag, bytes); });
    }
}

}
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rowflow {
namespace {

JsonCut cutByBytes(std::string_view text, JsonBlockSize wanted) {
    JsonCut cut;
    size_t depth = 0;
    bool inString = false;
    for (size_t at = 0;
         at < text.size() && cut.records < wanted.records && (at < wanted.bytes || cut.size == 0); ++at) {
        const char c = text[at];
        if (inString || c == '"') {
            inString = inString != (c == '"');
            at += c == '\\' ? 1 : 0;
        } else if (c == '{' || c == '[') {
            ++depth;
        } else if (c == '}' || c == ']') {
            if (depth == 0)
                return {at, cut.records, true};
            if (--depth == 0)
                cut = {at + 1, cut.records + 1};
        } else if (c == ',' && depth == 0) {
            cut.size = at;
        }
    }
    return cut;
}

}

HWY_EXPORT(cutByWords);
HWY_EXPORT(countLines);
HWY_EXPORT(markStops);

JsonCut cutJsonValues(std::string_view text, JsonBlockSize wanted, bool vectorised) {
    return vectorised ? HWY_DYNAMIC_DISPATCH(cutByWords)(text, wanted) : cutByBytes(text, wanted);
}

size_t countLineFeeds(std::string_view text) {
    return HWY_DYNAMIC_DISPATCH(countLines)(text);
}

std::unique_ptr<uint64_t[]> findStringStops(std::string_view text) {
    const size_t words = text.size() / 64 + 1;
    // The spare word lets a reader load eight bytes from anywhere.
    std::unique_ptr<uint64_t[]> stops(new uint64_t[words + 1]);
    stops[words] = 0;
    HWY_DYNAMIC_DISPATCH(markStops)(text.data(), words, stops.get());
    return stops;
}

}
#endif
