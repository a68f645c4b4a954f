#pragma once

#include "algorithms/matching/key_matcher.h"
#include "algorithms/ranges/ordered_key.h"

namespace rowflow {

/// Finds the first row of a group whose value is below, or above, a bound: the price in force on a day.
/// It gives what a RangeTree does for that one condition, with one binary search.
///
/// The rows of each group are sorted by value, and each knows the first row among those up to it.
class AsOfIndex {
public:
    /// `op` is one of the four that order. The rows of a group are consecutive.
    AsOfIndex(KeyOperator op, OrderedKeys values, std::span<const uint32_t> groupEnds);

    /// The first row from `begin` to `end`, which are a group, that meets the bound; or `noRow`.
    uint32_t first(uint32_t begin, uint32_t end, const OrderedKeys& bounds, size_t bound) const {
        const uint64_t head = bounds.head(bound) ^ flip_;
        const bool comparesTails = values_.hasTails() || bounds.hasTails();
        const Entry* entry = &entries_[begin];
        uint32_t found = noRow;
        if (comparesTails) {
            const Entry* past = std::partition_point(entry, entry + (end - begin), [&](const Entry& each) {
                const std::strong_ordering order = values_.compare(each.row, bounds, bound);
                return order == 0 ? includesEqual_ : (order < 0) == (flip_ == 0);
            });
            found = past == entry ? noRow : past[-1].firstRow;
        } else if (includesEqual_ || head > 0) {
            // Without a branch, since each step of the search goes either way.
            const uint64_t last = head - (includesEqual_ ? 0 : 1);
            for (size_t count = end - begin; count > 1; count -= count / 2)
                entry += entry[count / 2].head <= last ? count / 2 : 0;
            found = entry->head <= last ? entry->firstRow : noRow;
        }
        return bounds.hasOrder(bound) ? found : noRow;
    }

    [[gnu::always_inline]] void prefetch(uint32_t begin, uint32_t end) const {
        for (const uint32_t position : {begin, begin + (end - begin) / 2, end - 1})
            __builtin_prefetch(&entries_[position]);
    }

private:
    struct Entry {
        /// Flipped where greater values meet the bound, so that those that do always come first.
        uint64_t head;
        uint32_t row;
        uint32_t firstRow;
    };

    OrderedKeys values_;
    uint64_t flip_;
    bool includesEqual_;
    std::vector<Entry> entries_;
};

}
