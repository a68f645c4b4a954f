// Included after <hwy/foreach_target.h>, and so read once for each instruction set.
#if defined(ROWFLOW_BYTE_BITS) == defined(HWY_TARGET_TOGGLE)
#ifdef ROWFLOW_BYTE_BITS
#undef ROWFLOW_BYTE_BITS
#else
#define ROWFLOW_BYTE_BITS
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rowflow::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// A bit for each of 64 bytes, set where the mask that `test(tag, vector)` gives is true.
template <class Test>
HWY_INLINE uint64_t bitsWhere(const char* bytes, Test test) {
    const hn::CappedTag<uint8_t, 64> tag;
    uint64_t all = 0;
    HWY_UNROLL(4)
    for (size_t at = 0; at < 64; at += hn::Lanes(tag)) {
        const auto vector = hn::LoadU(tag, reinterpret_cast<const uint8_t*>(bytes) + at);
        uint64_t bits = 0;
        hn::StoreMaskBits(tag, test(tag, vector), reinterpret_cast<uint8_t*>(&bits));
        all |= bits << at;
    }
    return all;
}

/// A bit for each of 64 bytes that equals `wanted`.
HWY_INLINE uint64_t bitsOf(const char* bytes, char wanted) {
    return bitsWhere(bytes, [wanted](auto tag, auto vector)
                                HWY_ATTR { return hn::Eq(vector, hn::Set(tag, wanted)); });
}

/// Which bytes are a quote, a backslash or a control character.
template <class Tag>
HWY_INLINE hn::Mask<Tag> needsJsonEscape(Tag tag, hn::Vec<Tag> bytes) {
    return hn::Or(hn::Or(hn::Eq(bytes, hn::Set(tag, '"')), hn::Eq(bytes, hn::Set(tag, '\\'))),
                  hn::Lt(bytes, hn::Set(tag, ' ')));
}

/// The lowest `count` bits, or all 64.
HWY_INLINE uint64_t firstBits(size_t count) {
    return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

/// Sets the bits from each odd-numbered set bit up to, but without, the next.
HWY_INLINE uint64_t prefixXor(uint64_t bits) {
    bits ^= bits << 1;
    bits ^= bits << 2;
    bits ^= bits << 4;
    bits ^= bits << 8;
    bits ^= bits << 16;
    return bits ^ (bits << 32);
}

}
HWY_AFTER_NAMESPACE();

#endif
