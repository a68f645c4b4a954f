#pragma once

#include "runtime/columns/prefetch.h"

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace rowflow {

/// The half of a key's hash that a HashIndex goes by. Partitions go by the other.
constexpr uint32_t indexBitsOf(uint64_t hash) {
    return static_cast<uint32_t>(hash >> 32);
}

/// The address of an entry, a mark, and 15 bits of the entry's hash. All zero where it is empty.
class HashSlot {
public:
    explicit operator bool() const { return load() != 0; }
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    char* entry() const { return reinterpret_cast<char*>(load() & (markBit - 1)); }
    bool mayHold(uint32_t hash) const { return (load() ^ tagOf(hash)) < 2 * markBit; }
    void set(const char* entry, uint32_t hash) { word_ = tagOf(hash) | reinterpret_cast<uint64_t>(entry); }
    /// For an entry with the same key.
    void moveTo(const char* entry) { word_ = (word_ & -markBit) | reinterpret_cast<uint64_t>(entry); }

    bool isMarked() const { return (load() & markBit) != 0; }
    /// From any thread, once no entry is set any more.
    void mark() {
        if (const uint64_t word = load(); (word & markBit) == 0)
            std::atomic_ref(word_).store(word | markBit, std::memory_order_relaxed);
    }

private:
    static constexpr uint64_t markBit = uint64_t{1} << 48;
    static uint64_t tagOf(uint32_t hash) { return uint64_t{hash} << 49; }
    uint64_t load() const { return std::atomic_ref(word_).load(std::memory_order_relaxed); }

    mutable uint64_t word_;
};

/// Finds entries that lie elsewhere, by open addressing. Its owner has the slots, zeroes them, and keeps at
/// least half of them empty.
struct HashIndex {
    HashSlot* firstSlot = nullptr;
    size_t size = 0;

    static size_t slotsFor(size_t entries) { return entries * 2 + 1; }

    HashSlot* home(uint32_t hash) const { return firstSlot + (uint64_t{hash} * size >> 32); }
    HashSlot* after(HashSlot* slot) const { return slot + 1 == firstSlot + size ? firstSlot : slot + 1; }

    /// The first slot from this one on that is empty or may hold the key.
    HashSlot* likely(HashSlot* slot, uint32_t hash) const {
        while (*slot && !slot->mayHold(hash))
            slot = after(slot);
        return slot;
    }

    /// The slot of the entry that `matches`, or else the empty one where it belongs.
    template <class Matches>
    [[gnu::always_inline]] HashSlot* find(HashSlot* slot, uint32_t hash, Matches matches) const {
        for (slot = likely(slot, hash); *slot && !matches(slot->entry());)
            slot = likely(after(slot), hash);
        return slot;
    }
};

/// Gives `prober.visit(key, slot)` the slot of each of `count` keys in turn, which it may fill. The prober
/// also has `hash(key)`, `index(key)`, `matches(key, entry)`, and `prefetch(key, entry)` for a likely match.
/// That must be inlined, or GCC drops the call as having no effect.
///
/// Three steps run some keys apart, so that the memory for many keys is on its way at once: fetch the slot;
/// find the likely entry and fetch that; compare the keys.
template <class Prober>
void probeAll(size_t count, bool fitsCache, Prober prober) {
    const auto finish = [&](size_t key, HashSlot * from) __attribute__((always_inline)) {
        prober.visit(key, *prober.index(key).find(from, prober.hash(key),
                                                  [&](char* entry) { return prober.matches(key, entry); }));
    };
    if (fitsCache) {
        for (size_t key = 0; key < count; ++key)
            finish(key, prober.index(key).home(prober.hash(key)));
        return;
    }
    constexpr size_t lag = 16;
    std::array<HashSlot*, lag> likely{};
    for (size_t step = 0; step < count + 2 * lag; ++step) {
        if (step < count)
            __builtin_prefetch(prober.index(step).home(prober.hash(step)));
        if (const size_t key = step - 2 * lag; key < count)
            finish(key, likely[key % lag]);
        if (const size_t key = step - lag; key < count) {
            const HashIndex& index = prober.index(key);
            HashSlot* slot = likely[key % lag] = index.likely(index.home(prober.hash(key)), prober.hash(key));
            prober.prefetch(key, slot->entry());
        }
    }
}

/// The two cache lines from `address` on, which may be null.
[[gnu::always_inline]] inline void prefetchEntry(const char* address) {
    __builtin_prefetch(address);
    prefetchAt(address, 64);
}

/// Below this many entries, an index and what it finds stay in a core's cache.
inline constexpr size_t entriesInCache = 2048;

}
