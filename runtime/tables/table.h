#pragma once

#include "runtime/columns/row_errors.h"
#include "runtime/columns/schema.h"
#include "runtime/run/run_context.h"

namespace rowflow {

/// One stretch of a table.
struct ScanResult {
    Batch rows;
    /// Records that could not be read, with the columns of `badRowSchema()`, each with its error.
    /// They share their row numbers with `rows`.
    Batch badRows;
    RowErrors errors;
    /// Titles and empty lines.
    uint64_t skipped = 0;
};

/// file, line and text.
const Schema& badRowSchema();

/// One pass over a table, in its order.
class Scan {
public:
    using Task = std::function<ScanResult()>;

    virtual ~Scan() = default;
    /// Called by one thread at a time until it gives no task. The tasks run in parallel.
    virtual Task next() = 0;
    /// From 0 to 1.
    virtual std::optional<double> progress() const { return std::nullopt; }
};

/// Rows with known columns: a file, a database table or a query. Any thread may use it.
class Table {
public:
    virtual ~Table() = default;

    virtual const Schema& schema() const = 0;
    /// For messages: `table "customers"`, or a file's path.
    virtual std::string title() const = 0;
    /// What the reader decided by itself, such as a file's separator.
    virtual std::vector<std::string> decisions() const { return {}; }
    virtual std::optional<uint64_t> estimatedRows() const { return std::nullopt; }

    /// Whether its rows always come in the same order, as a file's do.
    virtual bool hasOwnOrder() const { return true; }

    /// The batches have only `columns`, in that order. The scan does not outlive the table.
    virtual std::unique_ptr<Scan> scan(const std::vector<size_t>& columns, const RunContext& run) const = 0;

    /// Whether `fetch` is certain to return every row that matches on this column.
    virtual bool canFetchBy(size_t /*column*/) const { return false; }
    /// Whether `fetch` by these columns is much cheaper than a scan.
    virtual bool isIndexedBy(const std::vector<size_t>& /*keyColumns*/) const { return false; }
    /// The most keys for one call of `fetch`.
    virtual size_t mostKeysPerFetch(size_t /*keyColumns*/) const { return 1; }

    /// At least the rows whose `keyColumns` equal one of `keys`, in one request. `keys` has a text
    /// column for each key column, in the standard spelling. The caller does the matching.
    virtual std::vector<Batch> fetch(const std::vector<size_t>& keyColumns, const Batch& keys,
                                     const std::vector<size_t>& columns, const RunContext& run) const;
};

using TablePtr = std::shared_ptr<const Table>;

/// 0, 1, … for each column of the table.
std::vector<size_t> allColumns(const Table& table);

}
