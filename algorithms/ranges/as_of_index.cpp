#include "algorithms/ranges/as_of_index.h"

#include <algorithm>

namespace rowflow {

AsOfIndex::AsOfIndex(KeyOperator op, OrderedKeys values, std::span<const uint32_t> groupEnds)
    : values_(std::move(values)),
      flip_(op == KeyOperator::Greater || op == KeyOperator::GreaterOrEqual ? ~uint64_t{0} : 0),
      includesEqual_(op == KeyOperator::LessOrEqual || op == KeyOperator::GreaterOrEqual),
      entries_(values_.size()) {
    for (uint32_t row = 0; row < entries_.size(); ++row)
        entries_[row] = {values_.head(row) ^ flip_, row, values_.hasOrder(row) ? row : noRow};
    uint32_t begin = 0;
    for (const uint32_t end : groupEnds) {
        std::sort(entries_.begin() + begin, entries_.begin() + end, [this](const Entry& a, const Entry& b) {
            const std::strong_ordering order = values_.compare(a.row, values_, b.row);
            return flip_ == 0 ? order < 0 : order > 0;
        });
        for (++begin; begin < end; ++begin)
            entries_[begin].firstRow = std::min(entries_[begin].firstRow, entries_[begin - 1].firstRow);
    }
}

}
