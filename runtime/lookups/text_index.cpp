#include "runtime/lookups/text_index.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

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
    return std::bit_ceil(std::max(rows * 2, std::clamp<size_t>(rows * 16, 16, 32'768)));
}

/// Keys may come from other people, who must not be able to choose ones that collide.
uint64_t processSeed() {
    static const uint64_t seed = [] {
        std::random_device device;
        return std::uniform_int_distribution<uint64_t>()(device);
    }();
    return seed;
}

}

inline uint64_t TextIndex::hashOf(std::string_view text) const {
    if (text.size() > shortSize)
        return XXH3_64bits_withSeed(text.data(), text.size(), seed_);
    const ShortText words = wordsOf(text);
    const auto product = static_cast<unsigned __int128>(words[0] ^ seed_) * (words[1] ^ std::rotl(seed_, 29));
    constexpr uint64_t goldenRatio = 0x9E3779B97F4A7C15;
    return (static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64)) * goldenRatio;
}

inline size_t TextIndex::slotOf(std::string_view text, uint64_t hash) const {
    for (size_t at = hash >> shift_;; at = (at + 1) & (slots_.size() - 1)) {
        const Slot slot = slots_[at];
        if (slot.row == noRow ||
            (slot.tag == static_cast<uint32_t>(hash) && isSameText(text, texts_->texts()[slot.row])))
            return at;
    }
}

TextIndex::TextIndex(ColumnPtr texts, const std::function<void(uint32_t, uint32_t)>& repeated)
    : texts_(std::move(texts)), slots_(slotCountFor(texts_->size())),
      shift_(64 - std::countr_zero(slots_.size())), seed_(processSeed()) {
    for (uint32_t row = 0; row < texts_->size(); ++row) {
        if (texts_->isNull(row))
            continue;
        const std::string_view text = texts_->texts()[row];
        const uint64_t hash = hashOf(text);
        Slot& slot = slots_[slotOf(text, hash)];
        if (slot.row == noRow)
            slot = {static_cast<uint32_t>(hash), row};
        else
            repeated(slot.row, row);
    }
}

RowList TextIndex::find(const Column& wanted) const {
    constexpr size_t stride = 128;
    RowList rows(wanted.size());
    std::array<uint64_t, stride> hashes;
    for (size_t first = 0; first < rows.size(); first += stride) {
        const size_t count = std::min(stride, rows.size() - first);
        const std::string_view* texts = wanted.texts() + first;
        for (size_t i = 0; i < count; ++i) {
            hashes[i] = hashOf(texts[i]);
            __builtin_prefetch(&slots_[hashes[i] >> shift_]);
        }
        for (size_t i = 0; i < count; ++i)
            rows[first + i] = wanted.isNull(first + i) ? noRow : slots_[slotOf(texts[i], hashes[i])].row;
    }
    return rows;
}

}
