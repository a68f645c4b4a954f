#include "algorithms/ranges/as_of_index.h"

#include <algorithm>
#include <utility>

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

uint32_t AsOfIndex::first(uint32_t begin, uint32_t end, const OrderedKeys& bounds, size_t bound) const {
    const std::span group = std::span(entries_).subspan(begin, end - begin);
    const auto past = std::ranges::partition_point(group, [&](const Entry& entry) {
        const std::strong_ordering order = values_.compare(entry.row, bounds, bound);
        return order == 0 ? includesEqual_ : (order < 0) == (flip_ == 0);
    });
    return past == group.begin() || !bounds.hasOrder(bound) ? noRow : past[-1].firstRow;
}

/// The number of steps; their heads; where each payload starts, and the last ends; the payloads.
void AsOfIndex::appendSteps(std::string& bytes, uint32_t begin, uint32_t end,
                            std::span<const std::string_view> payloads) const {
    if (values_.hasTails())
        return;
    const auto forEachStep = [&](const auto& visit) {
        uint32_t before = noRow;
        for (const Entry& entry : std::span(entries_).subspan(begin, end - begin)) {
            if (std::exchange(before, entry.firstRow) != entry.firstRow)
                visit(entry.head, payloads[entry.firstRow]);
        }
    };
    const auto append = [&](auto number) {
        bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
    };
    uint32_t count = 0;
    forEachStep([&](uint64_t, std::string_view) { ++count; });
    append(count);
    forEachStep([&](uint64_t head, std::string_view) { append(head); });
    size_t start = (count + 1) * sizeof(uint32_t);
    append(static_cast<uint32_t>(start));
    forEachStep(
        [&](uint64_t, std::string_view payload) { append(static_cast<uint32_t>(start += payload.size())); });
    forEachStep([&](uint64_t, std::string_view payload) { bytes += payload; });
}

}
