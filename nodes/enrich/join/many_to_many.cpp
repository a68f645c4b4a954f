#include "nodes/enrich/join/many_to_many.h"

namespace rowflow {

ManyToManyKeys::ManyToManyKeys(const RowTable& table, std::atomic<uint64_t>& count)
    : table_(table), count_(count), searches_(table.hasRepeats() ? table.keyNumbers() : 0) {}

ManyToManyKeys::ManyToManyKeys(const SpilledTable& spilled, const SpilledTable::Slice& slice,
                               std::atomic<uint64_t>& count)
    : ManyToManyKeys(*slice.table, count) {
    spilled.forEachEarlierRow(slice, [&](StoredRow row) {
        if (const StoredRow last = table_.find(row.key())) {
            earlierRows_.resize(table_.keyNumbers());
            uint8_t& rows = earlierRows_[table_.numberOf(last, hashKey(withoutSpellings(row.key())))];
            rows = rows == 0 ? 1 : 2;
        }
    });
    if (searches_.size() < earlierRows_.size())
        searches_ = std::vector<std::atomic<uint8_t>>(earlierRows_.size());
}

void ManyToManyKeys::add(const Keys& keys, std::span<const StoredRow> found) {
    if (searches_.empty())
        return;
    uint64_t counted = 0;
    for (size_t row = 0; row < found.size(); ++row) {
        const StoredRow last = found[row];
        if (!last || (earlierRows_.empty() && !last.next()))
            continue;
        const size_t key = table_.numberOf(last, keys.hashes[row]);
        const uint8_t earlier = earlierRows_.empty() ? 0 : earlierRows_[key];
        if (earlier == 2 || (earlier == 0 && !last.next()))
            continue;
        std::atomic<uint8_t>& searches = searches_[key];
        uint8_t seen = searches.load(std::memory_order_relaxed);
        while (seen < 2 && !searches.compare_exchange_weak(seen, seen + 1, std::memory_order_relaxed)) {
        }
        counted += seen == 1 ? 1 : 0;
    }
    count_ += counted;
}

}
