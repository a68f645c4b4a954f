#pragma once

#include "nodes/write/code_guard.h"
#include "runtime/run/operator.h"

namespace rowflow {

/// What a sink writes into which table.
struct TableLoad {
    ConnectionPtr connection;
    WriteRequest request;
    /// The tables of the same database that the rows come from, each empty for a query.
    std::vector<std::string> sources;
    /// Why the run must fail if the table was there before it; or empty.
    std::string oldTableRefusal;
};

/// A connection's writer, with the checks that are the same for all databases.
class GuardedWriter {
public:
    GuardedWriter(TableLoad load, RunContext& run);

    const WriteRequest& request() const { return load_.request; }
    /// Null unless it writes to a SQL database.
    DatabaseWriter* database() const { return database_; }

    /// As those of a TableWriter.
    void write(const Batch& rows, RowErrors& errors);
    void finish() { writer_->finish(); }
    void addWarnings(std::vector<std::string>& warnings) const;

private:
    TableLoad load_;
    std::unique_ptr<TableWriter> writer_;
    DatabaseWriter* database_;
    std::optional<CodeGuard> codes_;
};

/// For the details of a report, and a phrase from those.
Json changesJson(const ChangeCounts& counts);
std::string summaryOfChanges(const Json& details);

}
