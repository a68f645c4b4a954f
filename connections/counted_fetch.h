#pragma once

#include "runtime/tables/table.h"

namespace rowflow {

/// Hears of each stretch of a reply as it arrives, and may throw to give the request up.
using FetchCounter = std::function<void(size_t rows, size_t bytes)>;

/// A table whose reply to a few keys may be larger than memory.
class CountedFetchTable : public Table {
public:
    /// As `fetch`.
    virtual std::vector<Batch> fetchCounted(const std::vector<size_t>& keyColumns, const Batch& keys,
                                            const std::vector<size_t>& columns, const RunContext& run,
                                            const FetchCounter& count) const = 0;

    std::vector<Batch> fetch(const std::vector<size_t>& keyColumns, const Batch& keys,
                             const std::vector<size_t>& columns, const RunContext& run) const final {
        return fetchCounted(keyColumns, keys, columns, run, [](size_t, size_t) {});
    }
};

/// `Table::fetch` on any table. One that cannot count as it goes is counted at the end.
std::vector<Batch> fetchCounted(const Table& table, const std::vector<size_t>& keyColumns, const Batch& keys,
                                const std::vector<size_t>& columns, const RunContext& run,
                                const FetchCounter& count);

/// Roughly the memory of its cells. A null column has none.
size_t bytesOfCells(const Batch& batch);

}
