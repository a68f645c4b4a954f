#pragma once

#include "connections/sql/settlement.h"
#include "runtime/tables/connection.h"

namespace rowflow {

/// What a table's column makes of a cell that is spelled like a number.
enum class NumberStorage : uint8_t {
    /// It keeps the spelling, or takes no numbers.
    None,
    Integers,
    /// The table was there before and declares floats, so it holds no codes.
    Measures,
    /// The table was there before and declares how many decimals its numbers have.
    Amounts,
    /// The table was there before and takes any decimals, as one that an earlier run created does.
    Numbers,
    /// Nobody but the guess of this run has said that they are numbers.
    NewNumbers
};

/// What a writer to a SQL database can do besides. It leaves out the rows that already have an error.
class DatabaseWriter : public TableWriter {
public:
    /// Before a run reads from the database what will replace the table: keeps other writers out from now on,
    /// since their rows would be deleted unread. Each of `sources` is a table's name, or empty for a query.
    virtual void lockBeforeReading(const std::vector<std::string>& sources) = 0;
    /// For each column of the request, once there are rows to write.
    virtual std::vector<NumberStorage> numberStorage() = 0;
    /// Known after `numberStorage`.
    virtual bool hasCreatedTable() const = 0;

    /// For a sync: the table's rows with these keys stay. The batch has a column for each of the request's
    /// keys. False if one of them is NULL or does not fit its column, so that it could mean any row.
    virtual bool keepKeys(const Batch& keys) = 0;
    /// For a request that merges or has `returning`, before `finish` and at each checkpoint of a stream.
    virtual Settlement settle(const SettleOptions& options) = 0;
};

}
