#include "analysis/results/row_view.h"

#include "runtime/run/run.h"
#include "runtime/scheduler/in_order.h"

#include <algorithm>

namespace rowflow {
namespace {

constexpr size_t rowsPerPart = Tuning::defaultBatchRows;

RowList rowsAt(const RowView& view, uint64_t first, uint64_t count) {
    RowList rows(count);
    for (size_t index = 0; index < count; ++index)
        rows[index] = view.rowAt(first + index);
    return rows;
}

}

uint32_t RowView::rowAt(uint64_t place) const {
    return order ? (*order)[place] : members ? (*members)[place] : static_cast<uint32_t>(place);
}

Batch RowView::page(uint64_t first, size_t count, std::span<const size_t> columns) const {
    const auto numbers = std::make_shared<const RowList>(rowsAt(*this, first, count));
    Batch batch = store->gather(*numbers, columns);
    batch.numbers = {0, numbers};
    return batch;
}

size_t RowView::parts() const {
    return members || order ? (rows() + rowsPerPart - 1) / rowsPerPart : store->blocks();
}

Batch RowView::part(size_t index, std::span<const size_t> columns) const {
    const uint64_t first = index * rowsPerPart;
    return members || order ? page(first, std::min(rowsPerPart, rows() - first), columns)
                            : store->read(index, columns);
}

RowView RowView::stretch(uint64_t first, uint64_t count) const {
    if (count == rows())
        return unsorted();
    RowList numbers = rowsAt(*this, first, count);
    if (order)
        std::ranges::sort(numbers);
    return {store, std::make_shared<const RowList>(std::move(numbers))};
}

void forEachPart(const RowView& view, size_t parts, std::span<const size_t> columns,
                 const std::function<void(size_t, const Batch&)>& visit) {
    const std::atomic<bool>& cancelled = CancellationScope::flag();
    parallelFor(RunOptions::defaultTuning().threads, parts, [&](size_t index) {
        if (cancelled)
            throw Stopped();
        visit(index, view.part(index, columns));
    });
}

}
