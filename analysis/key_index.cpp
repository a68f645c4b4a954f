#include "analysis/key_index.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace rowflow {

std::vector<KeyPrint> printsOf(const Keys& keys) {
    constexpr uint64_t otherSeed = 0x9E3779B97F4A7C15;
    std::vector<KeyPrint> prints(keys.hashes.size());
    const std::string_view* texts = keys.bytes->texts();
    const bool* nulls = keys.bytes->nulls();
    for (size_t row = 0; row < prints.size(); ++row) {
        const std::string_view key = keys.spellings ? withoutSpellings(texts[row]) : texts[row];
        const uint64_t check = XXH3_64bits_withSeed(key.data(), key.size(), otherSeed);
        prints[row] = {keys.hashes[row], static_cast<uint32_t>(check), nulls[row]};
    }
    return prints;
}

template <class Visit>
RowList KeyIndex::probe(std::span<const KeyPrint> keys, Visit visit) const {
    struct Prober {
        HashIndex own;
        const KeyPrint* keys;
        uint32_t* numbers;
        Visit numberOf;

        uint32_t hash(size_t row) const { return indexBitsOf(keys[row].hash); }
        const HashIndex& index(size_t) const { return own; }
        bool matches(size_t row, const char* bytes) const {
            const auto* entry = reinterpret_cast<const Entry*>(bytes);
            return entry->hash == keys[row].hash && entry->check == keys[row].check;
        }
        [[gnu::always_inline]] static void prefetch(size_t, const char* entry) { __builtin_prefetch(entry); }
        void visit(size_t row, HashSlot& slot) const {
            numbers[row] = keys[row].isNull ? noRow : numberOf(slot, keys[row]);
        }
    };
    RowList numbers(keys.size());
    probeAll(keys.size(), size() < entriesInCache,
             Prober{index_.index(), keys.data(), numbers.data(), visit});
    return numbers;
}

RowList KeyIndex::add(std::span<const KeyPrint> keys) {
    index_.reserve(keys.size());
    return probe(keys, [this](HashSlot& slot, const KeyPrint& key) {
        if (!slot) {
            Entry& entry = entries_.emplace_back(Entry{key.hash, key.check, static_cast<uint32_t>(size())});
            index_.add(slot, reinterpret_cast<char*>(&entry), key.hash);
        }
        return reinterpret_cast<const Entry*>(slot.entry())->number;
    });
}

RowList KeyIndex::find(std::span<const KeyPrint> keys) const {
    return probe(keys, [](const HashSlot& slot, const KeyPrint&) {
        return slot ? reinterpret_cast<const Entry*>(slot.entry())->number : noRow;
    });
}

}
