#include "algorithms/hashing/key_set.h"

#include "algorithms/hashing/same_key.h"
#include "algorithms/memory/arena.h"

#include <algorithm>
#include <bit>

namespace rowflow {
namespace {

// An entry's place is the number of its chunk, over its offset in units of eight bytes. 0 is no place.
constexpr size_t entryUnit = 8;
constexpr int offsetBits = 19;
constexpr size_t largestChunk = (entryUnit << offsetBits) - textPadding;
constexpr size_t mostChunks = size_t{1} << (32 - offsetBits);
constexpr uint64_t tagMask = ~uint64_t{0} << 32;

struct EntryHead {
    uint32_t number;
    uint32_t size;
};

}

const char* KeySet::entryIn(uint64_t slot) const {
    const auto place = static_cast<uint32_t>(slot);
    return chunks_[place >> offsetBits].get() + (place & ((1U << offsetBits) - 1)) * entryUnit;
}

uint32_t KeySet::store(std::string_view key) {
    const size_t size = (sizeof(EntryHead) + key.size() + entryUnit - 1) / entryUnit * entryUnit;
    if (chunkUsed_ + size > chunkSize_) {
        if (chunks_.size() == mostChunks)
            throw std::bad_alloc();
        const size_t wanted =
            std::clamp<size_t>(std::min<uint64_t>(chunkBytes_, budget_.size() / 16), 1024, largestChunk);
        chunkSize_ = std::max(entryUnit + size, wanted);
        chunkUsed_ = entryUnit;
        chunkBytes_ += chunkSize_;
        chunks_.push_back(allocateLarge(chunkSize_));
    }
    const EntryHead head{size_++, static_cast<uint32_t>(key.size())};
    char* entry = chunks_.back().get() + chunkUsed_;
    std::memcpy(entry, &head, sizeof head);
    std::ranges::copy(key, entry + sizeof head);
    const auto place = static_cast<uint32_t>((chunks_.size() - 1) << offsetBits | chunkUsed_ / entryUnit);
    chunkUsed_ += size;
    return place;
}

void KeySet::reserve(size_t keys) {
    if (keys * 2 < slotCount_)
        return;
    const size_t count = std::bit_ceil(keys * 2 + 2);
    std::shared_ptr<char[]> memory = allocateLarge(count * sizeof(uint64_t));
    auto* slots = reinterpret_cast<uint64_t*>(memory.get());
    const int shift = 64 - std::countr_zero(count);
    for (const uint64_t slot : std::span(reinterpret_cast<const uint64_t*>(slots_.get()), slotCount_)) {
        if (slot == 0)
            continue;
        size_t at = slot >> shift;
        while (slots[at] != 0)
            at = (at + 1) & (count - 1);
        slots[at] = slot;
    }
    slots_ = std::move(memory);
    slotCount_ = count;
}

KeySet::Numbers KeySet::add(const Keys& keys) {
    const size_t count = keys.hashes.size();
    reserve(size_ + (closed_ ? 0 : count));
    auto* slots = reinterpret_cast<uint64_t*>(slots_.get());
    const int shift = 64 - std::countr_zero(slotCount_);
    const size_t last = slotCount_ - 1;
    const uint64_t* hashes = keys.hashes.data();
    const std::string_view* bytes = keys.bytes->texts();
    const auto likelyFrom = [&](size_t at, uint64_t hash) {
        while (slots[at] != 0 && ((slots[at] ^ hash) & tagMask) != 0)
            at = (at + 1) & last;
        return at;
    };

    // As in RowTable::find, the slot and then the entry are fetched some keys ahead.
    constexpr size_t lag = 16;
    std::array<size_t, lag> likely{};
    Numbers numbers{RowList(count)};
    for (size_t step = 0; step < count + 2 * lag; ++step) {
        if (step < count)
            __builtin_prefetch(slots + (hashes[step] >> shift));
        if (const size_t row = step - 2 * lag; row < count) {
            const std::string_view key = bytes[row];
            EntryHead head{};
            size_t at = likelyFrom(likely[row % lag], hashes[row]);
            for (; slots[at] != 0; at = likelyFrom((at + 1) & last, hashes[row])) {
                const char* entry = entryIn(slots[at]);
                std::memcpy(&head, entry, sizeof head);
                if (isSameKey(key, {entry + sizeof head, head.size}))
                    break;
            }
            numbers.ofRows[row] = slots[at] != 0 ? head.number : closed_ ? noRow : size_;
            if (slots[at] == 0) {
                (closed_ ? numbers.leftOut : numbers.firstRows).push_back(static_cast<uint32_t>(row));
                slots[at] = closed_ ? 0 : (hashes[row] & tagMask) | numbers.places.emplace_back(store(key));
            }
        }
        if (const size_t row = step - lag; row < count) {
            const size_t at = likely[row % lag] = likelyFrom(hashes[row] >> shift, hashes[row]);
            if (slots[at] != 0)
                __builtin_prefetch(entryIn(slots[at]));
        }
    }
    return numbers;
}

ColumnPtr KeySet::keysAt(std::span<const uint32_t> places, const ColumnType& type) const {
    auto cells = makeColumn(type, places.size());
    for (size_t row = 0; row < places.size(); ++row) {
        if (row == 0 || places[row] >> offsetBits != places[row - 1] >> offsetBits)
            cells->hold(chunks_[places[row] >> offsetBits]);
        const char* entry = entryIn(places[row]);
        EntryHead head{};
        std::memcpy(&head, entry, sizeof head);
        cells->texts()[row] = {entry + sizeof head, head.size};
    }
    return cells;
}

void KeySet::weigh(size_t bytesBeside) {
    // The slots count twice for their next growth. Half the budget stays for sorting what is left out.
    const size_t bytes = chunkBytes_ + 2 * slotCount_ * sizeof(uint64_t) + bytesBeside;
    const bool fits = share_.resize(bytes) && bytes < budget_.size() / 2;
    closed_ = closed_ || !fits || chunks_.size() > mostChunks / 2 || size_ > 1U << 30;
}

}
