#pragma once

#include "runtime/columns/row_errors.h"
#include "runtime/columns/schema.h"
#include "runtime/run/run_context.h"

#include <future>
#include <stop_token>

namespace rowflow {

struct Predicate;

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
    /// What the reader left out that had text in it and was no data, such as a title.
    virtual std::vector<std::string> omissions() const { return {}; }
    /// Sentences about what may make its rows other than the user means. Reading it can add to them.
    virtual std::vector<std::string> warnings() const { return {}; }
    /// Where the row with this number is, such as "line 7"; empty if it cannot say.
    virtual std::string placeOf(uint64_t /*rowNumber*/) const { return {}; }
    /// Why a flow that uses this column must fail; empty if it may.
    virtual std::string refusalOf(size_t /*column*/) const { return {}; }
    virtual std::optional<uint64_t> estimatedRows() const { return std::nullopt; }

    /// Whether its rows always come in the same order, as a file's do.
    virtual bool hasOwnOrder() const { return true; }

    /// The batches have only `columns`, in that order. The scan does not outlive the table.
    virtual std::unique_ptr<Scan> scan(const std::vector<size_t>& columns, const RunContext& run) const = 0;

    /// A table with the same columns and at least the rows of `wanted`, which is cheaper to scan; or null.
    /// Unless `wanted` is a Since, its rows are in this table's order. Its `placeOf` tells where a row is in
    /// this table, and its last `decisions` line is what it asks for. It is only scanned.
    virtual std::shared_ptr<const Table> narrowed(const Predicate& /*wanted*/) const { return nullptr; }

    /// Whether `fetch` is certain to return every row that matches on this column.
    virtual bool canFetchBy(size_t /*column*/) const { return false; }
    /// Whether `fetch` by these columns is much cheaper than a scan.
    virtual bool isIndexedBy(const std::vector<size_t>& /*keyColumns*/) const { return false; }
    /// The most keys for one call of `fetch`.
    virtual size_t mostKeysPerFetch(size_t /*keyColumns*/) const { return 1; }

    /// What asking for one key by an index costs, in units of scanning one row.
    virtual uint64_t costOfKey() const { return 8; }
    virtual bool canScan() const { return true; }
    /// Whether asking for a key may change something, as a POST may.
    virtual bool fetchMayHaveEffect() const { return false; }

    /// At least the rows whose `keyColumns` equal one of `keys`, in one request, each row once. The caller
    /// does the matching. `keys` has a text column for each key column and no NULL; the keys are distinct,
    /// in the standard spelling or the column's key form, and may be ones that the column cannot hold.
    /// Called from many threads at once. Throws BackendError.
    virtual std::vector<Batch> fetch(const std::vector<size_t>& keyColumns, const Batch& keys,
                                     const std::vector<size_t>& columns, const RunContext& run) const;

    /// Above 0 for a service that takes long to answer: how many requests it serves at once. A Lookup then
    /// uses `startFetch`, keeps at least that many under way, and fills each of them across batches.
    virtual size_t concurrency() const { return 0; }
    /// As `fetch`, without waiting. Once `unwanted` is signalled, the work may be dropped.
    virtual std::future<std::vector<Batch>> startFetch(const std::vector<size_t>& keyColumns,
                                                       const Batch& keys, const std::vector<size_t>& columns,
                                                       std::stop_token unwanted) const;
};

using TablePtr = std::shared_ptr<const Table>;

/// 0, 1, … for each column of the table.
std::vector<size_t> allColumns(const Table& table);

}
