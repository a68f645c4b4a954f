#include "analysis/key_index.h"

#include "algorithms/memory/arena.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <utility>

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

KeyIndex::Slot* KeyIndex::home(uint64_t hash) const {
    return slots_.data() + static_cast<size_t>((static_cast<unsigned __int128>(hash) * slots_.size()) >> 64);
}

inline KeyIndex::Slot* KeyIndex::slotOf(uint64_t hash, uint32_t check) const {
    Slot* slot = home(hash);
    while (slot->entry != 0 && (slot->hash != hash || slot->check != check))
        slot = slot == &slots_.back() ? slots_.data() : slot + 1;
    return slot;
}

template <class Visit>
RowList KeyIndex::forEachSlot(std::span<const KeyPrint> keys, Visit visit) const {
    constexpr size_t ahead = 24;
    RowList numbers(keys.size());
    for (size_t row = 0; row < keys.size(); ++row) {
        __builtin_prefetch(home(keys[std::min(row + ahead, keys.size() - 1)].hash));
        const KeyPrint& key = keys[row];
        numbers[row] = key.isNull ? noRow : visit(*slotOf(key.hash, key.check), key);
    }
    return numbers;
}

RowList KeyIndex::add(std::span<const KeyPrint> keys) {
    if (const size_t most = size_ + keys.size(); most * 4 >= slots_.size() * 3)
        resize(most * 4);
    return forEachSlot(keys, [this](Slot& slot, const KeyPrint& key) {
        if (slot.entry == 0)
            slot = {key.hash, key.check, ++size_};
        return slot.entry - 1;
    });
}

RowList KeyIndex::find(std::span<const KeyPrint> keys) const {
    static_assert(uint32_t{0} - 1 == noRow);
    return forEachSlot(keys, [](const Slot& slot, const KeyPrint&) { return slot.entry - 1; });
}

void KeyIndex::resize(size_t room) {
    const std::shared_ptr<char[]> oldMemory = std::exchange(memory_, allocateLarge(room * sizeof(Slot)));
    for (const Slot& slot : std::exchange(slots_, {reinterpret_cast<Slot*>(memory_.get()), room})) {
        if (slot.entry != 0)
            *slotOf(slot.hash, slot.check) = slot;
    }
}

}
