#include "connections/counted_fetch.h"

namespace rowflow {

std::vector<Batch> fetchCounted(const Table& table, const std::vector<size_t>& keyColumns, const Batch& keys,
                                const std::vector<size_t>& columns, const RunContext& run,
                                const FetchCounter& count) {
    if (const auto* counting = dynamic_cast<const CountedFetchTable*>(&table))
        return counting->fetchCounted(keyColumns, keys, columns, run, count);
    std::vector<Batch> batches = table.fetch(keyColumns, keys, columns, run);
    for (const Batch& batch : batches)
        count(batch.rows, bytesOfCells(batch));
    return batches;
}

size_t bytesOfCells(const Batch& batch) {
    size_t bytes = 0;
    for (const ColumnPtr& column : batch.columns) {
        if (!column || column->selection())
            continue;
        bytes += batch.rows * (sizeof(std::string_view) + 1);
        for (size_t row = 0; isStoredAsView(column->type().storage()) && row < batch.rows; ++row)
            bytes += column->texts()[row].size();
    }
    return bytes;
}

}
