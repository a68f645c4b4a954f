#include "algorithms/hashing/key_tally.h"

namespace rowflow {

ColumnPtr KeyTally::add(const Keys& keys, uint64_t position) {
    constexpr size_t bytesOfEntry = 80;
    std::array<RowList, shardCount> rowsOf;
    auto tickets = makeColumn({Type::Int}, keys.hashes.size());
    for (uint32_t row = 0; row < tickets->size(); ++row) {
        if (keys.bytes->isNull(row))
            tickets->setNull(row);
        else
            rowsOf[(keys.hashes[row] >> 32) % shardCount].push_back(row);
    }
    size_t added = 0;
    size_t bytes = 0;
    // Batches start at different shards, so that threads do not queue up behind each other.
    const auto start = static_cast<int64_t>(keys.hashes.empty() ? 0 : keys.hashes.front() % shardCount);
    for (int64_t step = 0; step < shardCount; ++step) {
        const int64_t index = (start + step) % shardCount;
        if (rowsOf[index].empty())
            continue;
        Shard& shard = shards_[index];
        const std::lock_guard lock(shard.mutex);
        for (const uint32_t row : rowsOf[index]) {
            auto found = shard.places.find(keys.bytes->texts()[row]);
            if (found == shard.places.end()) {
                const std::string_view kept = shard.texts->keepText(keys.bytes->texts()[row]);
                found = shard.places.emplace(kept, shard.entries.size()).first;
                shard.entries.push_back({kept, 0, UINT64_MAX});
                ++added;
                bytes += bytesOfEntry + kept.size();
            }
            Entry& entry = shard.entries[found->second];
            ++entry.rows;
            entry.position = std::min(entry.position, position + row);
            tickets->values<int64_t>()[row] = found->second * shardCount + index;
        }
    }
    size_ += added;
    share_.add(bytes);
    return tickets;
}

std::vector<KeyTally::Entry> KeyTally::takeEntries() {
    std::vector<Entry> all;
    all.reserve(size_);
    for (Shard& shard : shards_) {
        shard.firstNumber = std::ssize(all);
        all.insert(all.end(), shard.entries.begin(), shard.entries.end());
        shard.entries = std::vector<Entry>();
        shard.places = decltype(shard.places)(0, &hashKey);
    }
    return all;
}

}
