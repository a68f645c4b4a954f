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
    uint32_t first(uint32_t begin, uint32_t end, const OrderedKeys& bounds, size_t bound) const;

    /// Appends the group as a step function from bounds to the `payloads` of their first rows, so that a
    /// search touches one short stretch of memory. Appends nothing where the heads do not settle the order.
    void appendSteps(std::string& bytes, uint32_t begin, uint32_t end,
                     std::span<const std::string_view> payloads) const;

    /// The payload in those steps for a bound that has an order and no tail; or nothing.
    std::string_view payloadIn(const char* steps, uint64_t boundHead) const {
        const uint64_t head = boundHead ^ flip_;
        const uint64_t last = head - (includesEqual_ ? 0 : 1);
        const size_t count = load<uint32_t>(steps, 0);
        const char* heads = steps + sizeof(uint32_t);
        if (count == 0 || last > head || load<uint64_t>(heads, 0) > last)
            return {};
        // Without a branch, since each step of the search goes either way.
        size_t step = 0;
        for (size_t left = count; left > 1; left -= left / 2)
            step += load<uint64_t>(heads, step + left / 2) <= last ? left / 2 : 0;
        const char* starts = heads + count * sizeof(uint64_t);
        return {starts + load<uint32_t>(starts, step), starts + load<uint32_t>(starts, step + 1)};
    }

private:
    struct Entry {
        /// Flipped where greater values meet the bound, so that those that do always come first.
        uint64_t head;
        uint32_t row;
        uint32_t firstRow;
    };

    template <class Number>
    static Number load(const char* numbers, size_t index) {
        Number number;
        std::memcpy(&number, numbers + index * sizeof number, sizeof number);
        return number;
    }

    OrderedKeys values_;
    uint64_t flip_;
    bool includesEqual_;
    std::vector<Entry> entries_;
};

}
