#include "runtime/columns/short_decimals.h"

#include <algorithm>
#include <bit>

// Highway compiles this file once for each instruction set, and picks the best at run time.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/columns/short_decimals.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rowflow::HWY_NAMESPACE {

static_assert(std::endian::native == std::endian::little && sizeof(Decimal) == 4 * sizeof(uint64_t));

// Each lane holds up to eight characters of one cell.
namespace hn = hwy::HWY_NAMESPACE;
using WordTag = hn::CappedTag<uint64_t, 8>;
using Words = hn::Vec<WordTag>;

constexpr uint64_t everyByte = 0x0101010101010101;

HWY_INLINE Words all(uint64_t word) {
    return hn::Set(WordTag(), word);
}

/// Of the lower half of each.
HWY_INLINE Words times(Words words, uint64_t factor) {
#if HWY_TARGET == HWY_SCALAR
    return all(static_cast<uint32_t>(hn::GetLane(words)) * factor);
#else
    const hn::Repartition<uint32_t, WordTag> halves;
    return hn::MulEven(hn::BitCast(halves, words), hn::BitCast(halves, all(factor)));
#endif
}

struct DigitWords {
    Words units;
    /// The digits after the mark.
    Words scale;
    /// All ones where there is a mark.
    Words hasMark;
    /// Not zero where a character is neither a digit nor the one mark.
    Words faults;
};

/// The first `sizes` characters, from none to eight.
HWY_INLINE DigitWords readDigits(Words text, Words sizes, char decimalMark) {
    const Words unused = hn::ShiftLeft<2>(hn::Sub(all(8), sizes));
    Words digits = hn::Shl(hn::Shl(hn::Xor(text, all(everyByte * '0')), unused), unused);
    const Words others =
        hn::And(hn::Or(hn::Add(digits, all(everyByte * (0x80 - 10))), digits), all(everyByte * 0x80));
    const Words markPlace = hn::ShiftRight<7>(others);
    const Words markBytes = hn::Sub(hn::ShiftLeft<8>(markPlace), markPlace);
    digits = hn::Xor(digits, hn::And(markBytes, all(everyByte * static_cast<uint8_t>(decimalMark ^ '0'))));
    const Words hasMark = hn::VecFromMask(WordTag(), hn::Ne(others, all(0)));
    const Words faults = hn::Or(hn::And(others, hn::Sub(others, all(1))),
                                decimalMark == 0 ? others : hn::And(digits, markBytes));

    // The digits before the mark move up into its place.
    const Words before = hn::Sub(markPlace, all(1));
    const Words moved = hn::And(digits, hn::And(before, hasMark));
    digits = hn::Add(hn::Sub(digits, moved), hn::ShiftLeft<8>(moved));
    const Words bytesAfter = hn::AndNot(hn::Or(before, markBytes), all(everyByte));
    const Words scale =
        hn::And(hn::ShiftRight<24>(times(hn::Add(bytesAfter, hn::ShiftRight<32>(bytesAfter)), 0x01010101)),
                all(0xFF));

    // Neighbours are joined into pairs, fours and then all eight.
    digits = hn::Add(hn::Add(hn::ShiftLeft<3>(digits), hn::ShiftLeft<1>(digits)), hn::ShiftRight<8>(digits));
    digits = hn::And(digits, all(0x00FF00FF00FF00FF));
    const auto four = [](Words pairs) HWY_ATTR {
        return hn::And(hn::ShiftRight<16>(times(pairs, 1 + (100 << 16))), all(0xFFFF));
    };
    return {hn::Add(times(four(digits), 10'000), four(hn::ShiftRight<32>(digits))), scale, hasMark, faults};
}

/// `first` and `last` are the first and the last eight characters. Gives the lanes that are no such numbers.
HWY_INLINE hn::Mask<WordTag> readNumbers(Words first, Words last, Words sizes, char decimalMark,
                                         Decimal* values) {
    const WordTag tag;
    const hn::RebindToSigned<WordTag> signedTag;
    const auto isAbove = [&](Words words, uint64_t bound) HWY_ATTR {
        return hn::RebindMask(tag, hn::Gt(hn::BitCast(signedTag, words), hn::BitCast(signedTag, all(bound))));
    };
    const auto isNegative = hn::Eq(hn::And(first, all(0xFF)), all('-'));
    const Words negative = hn::VecFromMask(tag, isNegative);
    const auto isLong = isAbove(sizes, 8);
    first = hn::IfThenElse(isNegative, hn::ShiftRight<8>(first), first);
    sizes = hn::Add(sizes, negative);

    const Words start = hn::And(first, all(0xF0FF));
    const auto startsLikeCode = hn::And(hn::Eq(start, all(0x3030)), isAbove(sizes, 1));
    DigitWords number = readDigits(first, hn::IfThenElse(isLong, hn::Sub(sizes, all(8)), sizes), decimalMark);
    Words faults = hn::Or(number.faults, hn::VecFromMask(tag, startsLikeCode));
    // It needs a digit.
    faults = hn::Or(faults, hn::VecFromMask(tag, hn::Eq(hn::Add(sizes, number.hasMark), all(0))));
    if (!hn::AllFalse(tag, isLong)) {
        const DigitWords low = readDigits(last, hn::IfThenElseZero(isLong, all(8)), decimalMark);
        const Words shifted = hn::IfThenElse(hn::MaskFromVec(low.hasMark), times(number.units, 10'000'000),
                                             times(number.units, 100'000'000));
        number.units = hn::IfThenElse(isLong, hn::Add(shifted, low.units), number.units);
        number.scale = hn::Add(hn::Add(number.scale, low.scale),
                               hn::IfThenElseZero(isLong, hn::And(number.hasMark, all(8))));
        faults = hn::Or(faults, hn::Or(low.faults, hn::And(number.hasMark, low.hasMark)));
    }
    const Words units = hn::Sub(hn::Xor(number.units, negative), negative);
    const Words signs = hn::BitCast(tag, hn::BroadcastSignBit(hn::BitCast(signedTag, units)));
    hn::StoreInterleaved4(units, signs, number.scale, all(0), tag, reinterpret_cast<uint64_t*>(values));
    return hn::Ne(faults, all(0));
}

void parseDecimalCells(const Column& text, Decimal* values, RowList& others) {
    constexpr size_t rowsTogether = 128;
    const WordTag tag;
    const size_t lanes = hn::Lanes(tag);
    const std::string_view* cells = text.texts();
    const bool* nulls = text.nulls();
    const char decimalMark = text.type().spelling.decimalMark;
    HWY_ALIGN uint64_t firsts[rowsTogether]{};
    HWY_ALIGN uint64_t lasts[rowsTogether]{};
    HWY_ALIGN uint64_t sizes[rowsTogether]{};

    for (size_t start = 0; start < text.size(); start += rowsTogether) {
        const size_t count = std::min(rowsTogether, text.size() - start);
        for (size_t index = 0; index < count; ++index) {
            const std::string_view cell = cells[start + index];
            if (HWY_UNLIKELY(nulls[start + index] || cell.size() - 1 >= 16)) {
                firsts[index] = '0';
                sizes[index] = nulls[start + index] ? 1 : 0;
                continue;
            }
            sizes[index] = cell.size();
            std::memcpy(firsts + index, cell.data(), 8);
            std::memcpy(lasts + index, cell.data() + std::max<size_t>(cell.size(), 8) - 8, 8);
        }
        for (size_t index = 0; index < count; index += lanes) {
            Decimal room[8];
            const bool isWhole = index + lanes <= count;
            const auto faulty = readNumbers(hn::Load(tag, firsts + index), hn::Load(tag, lasts + index),
                                            hn::Load(tag, sizes + index), decimalMark,
                                            isWhole ? values + start + index : room);
            if (!isWhole)
                std::copy_n(room, count - index, values + start + index);
            uint64_t bits = 0;
            hn::StoreMaskBits(tag, faulty, reinterpret_cast<uint8_t*>(&bits));
            for (; bits != 0 && index + std::countr_zero(bits) < count; bits &= bits - 1)
                others.push_back(static_cast<uint32_t>(start + index + std::countr_zero(bits)));
        }
    }
}

}
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rowflow {

HWY_EXPORT(parseDecimalCells);

RowList parseShortDecimals(const Column& text, Decimal* values) {
    RowList others;
    HWY_DYNAMIC_DISPATCH(parseDecimalCells)(text, values, others);
    return others;
}

}
#endif
