#include "runtime/lookups/text_index.h"

#include "runtime/columns/hash_index.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <random>

namespace rowflow {
namespace {

/// A text of up to this size is hashed and compared as two words, with no branch on its length.
constexpr size_t shortSize = 16;
using ShortText = std::array<uint64_t, 2>;

ShortText wordsOf(std::string_view text) {
    static constexpr std::array<uint64_t, 4> ones{~uint64_t{0}, ~uint64_t{0}, 0, 0};
    const char* masks = reinterpret_cast<const char*>(ones.data());
    ShortText words;
    ShortText mask;
    // Only a text that is not empty is followed by padding.
    std::memcpy(words.data(), text.empty() ? masks : text.data(), shortSize);
    std::memcpy(mask.data(), masks + shortSize - text.size(), shortSize);
    return {words[0] & mask[0], words[1] & mask[1]};
}

bool isSameText(std::string_view a, std::string_view b) {
    if (a.size() != b.size() || a.size() > shortSize)
        return a == b;
    const ShortText first = wordsOf(a);
    const ShortText second = wordsOf(b);
    return ((first[0] ^ second[0]) | (first[1] ^ second[1])) == 0;
}

/// A table that fits the cache anyway is left emptier, since a collision costs a mispredicted branch.
size_t slotCountFor(size_t rows) {
    return std::max(HashIndex::slotsFor(rows), std::clamp<size_t>(rows * 16, 16, 32'768));
}

/// Keys may come from other people, who must not be able to choose ones that collide.
uint64_t processSeed() {
    static const uint64_t seed = [] {
        std::random_device device;
        return std::uniform_int_distribution<uint64_t>()(device);
    }();
    return seed;
}

template <class Visit>
struct TextProber {
    HashIndex own;
    const std::string_view* texts;
    const bool* nulls;
    const uint32_t* hashes;
    Visit found;

    uint32_t hash(size_t row) const { return hashes[row]; }
    const HashIndex& index(size_t) const { return own; }
    bool matches(size_t row, const char* entry) const {
        return isSameText(texts[row], *reinterpret_cast<const std::string_view*>(entry));
    }
    [[gnu::always_inline]] static void prefetch(size_t, const char* entry) { __builtin_prefetch(entry); }
    void visit(size_t row, HashSlot& slot) const {
        if (!nulls[row])
            found(static_cast<uint32_t>(row), hashes[row], slot);
    }
};

}

inline uint32_t TextIndex::hashOf(std::string_view text) const {
    if (text.size() > shortSize)
        return indexBitsOf(XXH3_64bits_withSeed(text.data(), text.size(), seed_));
    const ShortText words = wordsOf(text);
    const auto product = static_cast<unsigned __int128>(words[0] ^ seed_) * (words[1] ^ std::rotl(seed_, 29));
    constexpr uint64_t goldenRatio = 0x9E3779B97F4A7C15;
    return indexBitsOf((static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64)) * goldenRatio);
}

template <class Visit>
void TextIndex::probe(const Column& cells, Visit visit) const {
    std::vector<uint32_t> hashes(cells.size());
    std::transform(cells.texts(), cells.texts() + cells.size(), hashes.begin(),
                   [this](std::string_view text) { return hashOf(text); });
    probeAll(cells.size(), texts_->size() < entriesInCache,
             TextProber<Visit>{{slots_, slotCount_}, cells.texts(), cells.nulls(), hashes.data(), visit});
}

inline uint32_t TextIndex::rowIn(const HashSlot& slot) const {
    return slot ? static_cast<uint32_t>(reinterpret_cast<const std::string_view*>(slot.entry()) -
                                        texts_->texts())
                : noRow;
}

TextIndex::TextIndex(ColumnPtr texts, const std::function<void(uint32_t, uint32_t)>& repeated)
    : texts_(std::move(texts)),
      memory_(std::make_unique<char[]>(slotCountFor(texts_->size()) * sizeof(HashSlot))),
      slots_(reinterpret_cast<HashSlot*>(memory_.get())), slotCount_(slotCountFor(texts_->size())),
      seed_(processSeed()) {
    probe(*texts_, [&](uint32_t row, uint32_t hash, HashSlot& slot) {
        if (slot)
            repeated(rowIn(slot), row);
        else
            slot.set(reinterpret_cast<const char*>(texts_->texts() + row), hash);
    });
}

RowList TextIndex::find(const Column& wanted) const {
    RowList rows(wanted.size(), noRow);
    probe(wanted, [&](uint32_t row, uint32_t, const HashSlot& slot) { rows[row] = rowIn(slot); });
    return rows;
}

}
