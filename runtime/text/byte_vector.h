#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace rowflow {

using ByteVector = signed char __attribute__((vector_size(16)));

inline ByteVector bytesAt(const char* start) {
    ByteVector bytes;
    std::memcpy(&bytes, start, sizeof bytes);
    return bytes;
}

/// A bit for each byte whose top bit is set.
inline uint32_t highBitsOf(ByteVector bytes) {
#ifdef __SSE2__
    return _mm_movemask_epi8(std::bit_cast<__m128i>(bytes));
#else
    uint32_t bits = 0;
    for (int at = 0; at < 16; ++at)
        bits |= static_cast<uint32_t>(bytes[at] < 0) << at;
    return bits;
#endif
}

}
