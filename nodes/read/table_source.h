#pragma once

#include "runtime/plan/bind_context.h"

namespace rowflow {

/// For a source with these columns and a reader's error rows. Gives those that are read even if nothing uses
/// them.
std::vector<size_t> declareSourceColumns(BindContext& node, const Schema& schema);

/// The columns that the starting source reads in this run.
std::vector<size_t> columnsToRead(const RunContext& run, const std::vector<size_t>& typed);

/// The result has only `columns` of the source's `width`.
void sendScanned(ScanResult result, const std::vector<size_t>& columns, size_t width, Output& output);

/// The `start` of a node that reads a table, and also its trait, by which a cluster finds the table.
struct TableSourceStart {
    TablePtr table;
    std::function<TablePtr(const RunContext&)> choose;
    /// The columns that are read even if nothing uses them.
    std::vector<size_t> typed;

    std::unique_ptr<Operator> operator()(RunContext& run) const;
};

/// Binds a source whose `out` gives the rows of `table`. `obstacle` is that of its trait ScansTable.
BoundNode bindTableSource(BindContext& node, const TablePtr& table, const std::string& obstacle = {});

/// As `Operator::placeOf`.
std::string placeIn(const Table& table, uint64_t rowNumber);

/// The trait of a node that `bindFileSource` has bound.
struct ReadsFiles {
    const FormatType* format;
};

/// Binds a reader of the files at its setting `path`, which are of the registered `format`. `review` sees
/// their table first.
BoundNode bindFileSource(BindContext& node, const std::string& format,
                         const std::function<void(const Table&)>& review = {});

}
