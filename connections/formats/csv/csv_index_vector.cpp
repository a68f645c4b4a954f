// Highway compiles this file once for each instruction set, and picks the best at run time.

#include "connections/formats/csv/csv_index.h"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "connections/formats/csv/csv_index_vector.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "connections/formats/byte_bits.h"

HWY_BEFORE_NAMESPACE();
namespace rowflow::HWY_NAMESPACE {

/// Moves each bit to the following byte, with `carry` linking one word to the next.
HWY_INLINE uint64_t following(uint64_t bits, uint64_t& carry) {
    const uint64_t moved = bits << 1 | carry;
    carry = bits >> 63;
    return moved;
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
/// Writes up to a vector past the last.
HWY_INLINE void writeOffsets(uint64_t bits, int32_t base, int32_t* out) {
    const hn::ScalableTag<int32_t> tag;
    constexpr int lanes = hn::MaxLanes(tag);
    auto offsets = hn::Add(hn::Iota(tag, 0), hn::Set(tag, base));
    HWY_UNROLL(4)
    for (int first = 0; first < 64; first += lanes, bits >>= lanes) {
        const uint64_t own = bits & ((1U << lanes) - 1);
        hn::StoreU(hn::Compress(offsets, hn::LoadMaskBits(tag, reinterpret_cast<const uint8_t*>(&own))), tag,
                   out);
        out += std::popcount(own);
        offsets = hn::Add(offsets, hn::Set(tag, lanes));
    }
}
#else
/// Writes eight at a time, since a loop of the exact length would be mispredicted at almost every word.
/// Volatile keeps the compiler from gathering them into a vector, which is slower.
HWY_INLINE void writeOffsets(uint64_t bits, int32_t base, volatile int32_t* out) {
    do {
        HWY_UNROLL(8)
        for (int i = 0; i < 8; ++i) {
            out[i] = base + __builtin_ctzll(bits | uint64_t{1} << 63);
            bits &= bits - 1;
        }
        out += 8;
    } while (bits != 0);
}
#endif

/// Follows the quotes from word to word.
struct Quoting {
    uint64_t wasInside = 0;
    uint64_t closeCarry = 0;
    uint64_t returnCarry = 0;

    bool isIdle() const { return (wasInside | closeCarry | returnCarry) == 0; }
};

bool indexInto(std::string_view text, const CsvSyntax& syntax, CsvIndex& index) {
    const char separator = syntax.separator;
    const char lineEnd = syntax.lineEnd;
    const char quote = syntax.quote;
    int32_t* const cellEnds = index.cellEnds.get();
    const std::unique_ptr<uint32_t[]> rowEndsFound(new uint32_t[text.size() + 2]);
    uint32_t* nextRowEnd = rowEndsFound.get();
    uint32_t cells = 0;
    uint64_t quotedLines = 0;
    uint64_t anyQuotes = 0;
    uint64_t endCarry = 1;
    Quoting quoting;
    for (size_t at = 0; at < text.size(); at += 64) {
        const char* bytes = text.data() + at;
        const uint64_t present = firstBits(text.size() - at);
        const uint64_t quotes = bitsOf(bytes, quote) & present;
        uint64_t rowEnds = bitsOf(bytes, lineEnd) & present;
        uint64_t ends = (bitsOf(bytes, separator) & present) | rowEnds;
        if (const bool isAllQuoted = (~quoting.wasInside | quotes) == 0; isAllQuoted) {
            quotedLines += std::popcount(rowEnds);
            continue;
        }
        if (quotes != 0 || !quoting.isIdle()) {
            anyQuotes |= quotes;
            const uint64_t inside = prefixXor(quotes) ^ quoting.wasInside;
            quoting.wasInside = uint64_t{0} - (inside >> 63);
            quotedLines += std::popcount(rowEnds & inside);
            ends &= ~inside;
            rowEnds &= ~inside;
            const uint64_t opening = quotes & inside;
            const uint64_t afterClosing = following(quotes & ~inside, quoting.closeCarry);
            const uint64_t returns = afterClosing & bitsOf(bytes, '\r') & ~ends;
            const uint64_t misplaced = (opening & ~(ends << 1 | endCarry | afterClosing)) |
                                       (afterClosing & ~(ends | opening | returns)) |
                                       (following(returns, quoting.returnCarry) & ~rowEnds);
            if ((misplaced & present) != 0)
                return false;
            for (uint64_t doubled = opening & afterClosing; doubled != 0; doubled &= doubled - 1)
                index.oddQuotes.push_back(static_cast<uint32_t>(at) + std::countr_zero(doubled));
        }
        endCarry = ends >> 63;

        // Two are written even if there is none, since a loop of the exact length would be mispredicted.
        do {
            HWY_UNROLL(2)
            for (int i = 0; i < 2; ++i) {
                *nextRowEnd = cells + std::popcount(ends & (rowEnds ^ (rowEnds - 1)));
                nextRowEnd += rowEnds != 0 ? 1 : 0;
                rowEnds &= rowEnds - 1;
            }
        } while (rowEnds != 0);
        writeOffsets(ends, static_cast<int32_t>(at), cellEnds + cells + 1);
        cells += std::popcount(ends);
    }
    if (quoting.wasInside != 0)
        index.openQuote = cellEnds[cells] + 1;
    index.mayHaveQuotes = anyQuotes != 0;
    index.rowEnds.assign(rowEndsFound.get(), nextRowEnd);
    index.lines = index.rowEnds.size() + quotedLines;
    return true;
}

}
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rowflow {

HWY_EXPORT(indexInto);

std::optional<CsvIndex> indexCsvQuickly(std::string_view text, const CsvSyntax& syntax) {
    // Where there is no quote, a zero byte would be taken for one.
    if ((syntax.escape != 0 && text.find(syntax.escape) != std::string_view::npos) ||
        (syntax.quote == 0 && text.find('\0') != std::string_view::npos))
        return std::nullopt;
    CsvIndex index;
    index.cellEnds.reset(new int32_t[text.size() + 32]);
    index.cellEnds[0] = -1;
    if (!HWY_DYNAMIC_DISPATCH(indexInto)(text, syntax, index))
        return std::nullopt;
    index.lines -= std::ranges::count(text.substr(index.size()), syntax.lineEnd);
    return index;
}

}
#endif
