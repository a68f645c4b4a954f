#pragma once

#include "connections/sqlite/sqlite_table.h"

namespace rowflow {

/// A table of a SQLite file, and what to read of it.
struct SqliteSelection {
    std::string table;
    /// As it follows SELECT.
    std::string list;
    Schema fields;
    /// For messages.
    std::string title;
};

/// Reads ranges of row ids on all the run's threads, each with a connection of its own. Its row numbers have
/// gaps. Null where the table is small or its row ids are sparse, and for a file with a write-ahead log,
/// whose connections may each see another state of it.
std::unique_ptr<Scan> scanByRowIds(const SqliteFile& file, SqliteSelection selection, const RunContext& run);

}
