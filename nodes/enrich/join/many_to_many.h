#pragma once

#include "algorithms/hashing/spilled_table.h"

namespace rowflow {

/// Counts the keys of a table that several of its rows and several searches have. The order of the searches
/// does not matter, and any thread may add them.
class ManyToManyKeys {
public:
    ManyToManyKeys(const RowTable& table, std::atomic<uint64_t>& count);
    /// A key counts in the slice that has its second row.
    ManyToManyKeys(const SpilledTable& spilled, const SpilledTable::Slice& slice,
                   std::atomic<uint64_t>& count);

    /// `found` is what the table gave for the `keys`.
    void add(const Keys& keys, std::span<const StoredRow> found);

private:
    const RowTable& table_;
    std::atomic<uint64_t>& count_;
    // By `RowTable::numberOf`, and each up to 2. They are empty where no key can count.
    std::vector<std::atomic<uint8_t>> searches_;
    std::vector<uint8_t> earlierRows_;
};

}
