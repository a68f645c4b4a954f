#include "runtime/tables/table_scan.h"

#include "runtime/diagnostics/errors.h"

#include <atomic>

namespace rowflow {

bool scanTable(const Table& table, const std::vector<size_t>& columns, const RunContext& run,
               const std::function<Completion(const Batch&)>& step, uint64_t mostRows) {
    const std::unique_ptr<Scan> scan = table.scan(columns, run);
    uint64_t rows = 0;
    std::atomic<bool> isCut = false;
    runInOrder(run.tuning.threads, [&]() -> Work {
        run.throwIfStopping();
        Scan::Task read = isCut ? Scan::Task() : scan->next();
        if (!read)
            return {};
        return [&, read = std::move(read)](const auto&) -> Completion {
            ScanResult result = read();
            if (!result.errors.empty()) {
                // `step` may fail on an earlier row.
                const RowError bad = result.errors.inRowOrder().front();
                size_t before = 0;
                while (before < result.rows.rows &&
                       result.rows.numbers[before] < result.badRows.numbers[bad.row])
                    ++before;
                if (before > 0)
                    step(spreadColumns(slice(result.rows, 0, before), columns, table.schema().size()));
                throw RunError("{}", bad.message);
            }
            const size_t count = result.rows.rows;
            if (count == 0)
                return {};
            return [&, count,
                    then = step(spreadColumns(std::move(result.rows), columns, table.schema().size()))] {
                isCut = rows >= mostRows;
                rows += count;
                if (!isCut && then)
                    then();
            };
        };
    });
    return !isCut;
}

}
