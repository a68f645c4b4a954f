#pragma once

#include "runtime/run/row_store.h"

#include <functional>

namespace rowflow {

/// Some rows of a store, in some order. Copying one is cheap.
struct RowView {
    using Numbers = std::shared_ptr<const RowList>;

    std::shared_ptr<const RowStore> store;
    /// Ascending. Null for all rows, of which there may yet be more.
    Numbers members;
    /// The same rows as they are sorted, or null.
    Numbers order;

    const Schema& schema() const { return store->schema(); }
    uint64_t rows() const {
        return order ? order->size() : members ? members->size() : store ? store->rows() : 0;
    }
    /// The number in the store of the row at this place.
    uint32_t rowAt(uint64_t place) const;

    /// Columns that are not listed are null pointers.
    Batch page(uint64_t first, size_t count, std::span<const size_t> columns) const;

    /// The view in pieces of a few thousand rows, whose `numbers` are those in the store.
    size_t parts() const;
    Batch part(size_t index, std::span<const size_t> columns) const;

    /// For work that is the same in any order, and quicker in the store's.
    RowView unsorted() const { return {store, members}; }
    /// The rows at these places, unsorted.
    RowView stretch(uint64_t first, uint64_t count) const;
};

/// Calls `visit` for each part on all cores. Throws Stopped if the thread's CancellationScope is cancelled.
void forEachPart(const RowView& view, size_t parts, std::span<const size_t> columns,
                 const std::function<void(size_t index, const Batch& rows)>& visit);

}
