#pragma once

#include "connections/sql/merge.h"
#include "connections/sql/server_target.h"

namespace rowflow {

/// The stage of a Merge on a server. Its methods are for the session on which it was made.
class ServerStage {
public:
    /// Creates it. The target and the request outlive this.
    ServerStage(Session& session, std::string name, const ServerTarget& target, const WriteRequest& request);

    /// Its last column is the number of the row.
    const Destination& destination() const { return destination_; }
    /// Only the keys and that number.
    Destination keysDestination() const;

    /// As `mergeStage`. It then drops the stage.
    Settlement settle(Session& session, uint64_t rows, uint64_t staged, const SettleOptions& options) const;

private:
    MergeTables tables(const Dialect& dialect) const;

    const ServerTarget& target_;
    /// With the keys by which its rows are found.
    WriteRequest request_;
    Destination destination_;
};

/// What selects each of the columns from the table `t`.
std::vector<std::string> selectedFromTable(const std::vector<SqlColumn>& columns, const Dialect& dialect);

/// For a Settlement's `returned`, from rows of the server's that have those columns from `first` on.
Batch returnedRows(ColumnPtr numbers, RawRows raw, const ServerTarget& target, size_t first);

}
