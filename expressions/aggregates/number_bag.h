#pragma once

#include "expressions/aggregates/record_bag.h"

#include <span>

namespace rowflow {

/// Any number of decimals, in eight bytes each for as long as they fit those at one scale. Where a size is
/// returned, it is what the bag has taken from the heap.
class NumberBag {
public:
    size_t add(const Decimal& number, BagFile& file) {
        const auto narrow = static_cast<int64_t>(number.units);
        if (number.scale != scale_ || narrow != number.units || units_.size() == units_.capacity())
            [[unlikely]]
            return addSlowly(number, file);
        units_.push_back(narrow);
        return 0;
    }

    [[gnu::always_inline]] void prefetch() const { __builtin_prefetch(units_.data() + units_.size(), 1); }
    size_t merge(const NumberBag& other, BagFile& file);
    uint64_t size() const { return units_.size() + (others_ ? others_->size() : 0); }

    /// The number that has `index` others before it, and the next one, or the same again if there is none.
    /// Their scales depend on the order in which they came.
    std::pair<Decimal, Decimal> neighboursAt(uint64_t index, BagFile& file);

    void save(std::string& bytes) const;
    size_t load(std::string_view bytes);

private:
    size_t addSlowly(const Decimal& number, BagFile& file);
    bool raiseScale(int32_t scale);
    size_t addToOthers(std::span<const Decimal> numbers, BagFile& file);
    size_t moveToOthers(BagFile& file);

    std::vector<int64_t> units_;
    int32_t scale_ = 0;
    std::unique_ptr<RecordBag> others_;
};

}
