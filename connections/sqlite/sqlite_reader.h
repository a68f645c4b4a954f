#pragma once

#include "connections/sqlite/sqlite_table.h"

#include <mutex>

namespace rowflow {

/// A connection for reading. While the file's `transaction` is open it is that one's, which others then wait
/// for, and which the thread that took it must give back.
class SqliteReader {
public:
    explicit SqliteReader(const SqliteFile& file);

    SqliteDatabase& database() const { return *database_; }
    bool isBorrowed() const { return !own_; }

private:
    std::shared_ptr<SqliteTransaction> transaction_;
    std::unique_lock<std::recursive_mutex> turn_;
    std::unique_ptr<SqliteDatabase> own_;
    SqliteDatabase* database_;
};

/// Whether a reader of the file would be borrowed.
bool isInOpenTransaction(const SqliteFile& file);

}
