#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace rowflow {

/// Tells for certain that a hash was never added. At its stated size it is wrong about 2% of the others.
/// All the bits of a hash lie in one word, so a test is one cache miss.
class BloomFilter {
public:
    static constexpr size_t bitsPerKey = 10;

    explicit BloomFilter(size_t expectedKeys) : words_(expectedKeys * bitsPerKey / 64 + 1) {}

    void add(uint64_t hash) { words_[wordOf(hash)] |= bitsOf(hash); }
    bool mayContain(uint64_t hash) const { return (words_[wordOf(hash)] & bitsOf(hash)) == bitsOf(hash); }

private:
    size_t wordOf(uint64_t hash) const {
        return static_cast<size_t>((static_cast<unsigned __int128>(hash) * words_.size()) >> 64);
    }

    static uint64_t bitsOf(uint64_t hash) {
        uint64_t bits = 0;
        for (int i = 0; i < 5; ++i, hash >>= 6)
            bits |= uint64_t{1} << (hash & 63);
        return bits;
    }

    std::vector<uint64_t> words_;
};

}
