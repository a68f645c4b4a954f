#pragma once

#include "runtime/run/run_context.h"

#include <chrono>
#include <filesystem>
#include <optional>
#include <string_view>

struct sqlite3;
struct sqlite3_stmt;

namespace rowflow {

class SqliteDatabase;

/// A prepared statement. Parameters and columns count from 0. It does not outlive its database.
class SqliteStatement {
public:
    /// Throws FlowError if the SQL is wrong, else RunError.
    SqliteStatement(SqliteDatabase& database, std::string_view sql);

    // Text and bytes are not copied, so they must last until the statement is reset or bound again.
    SqliteStatement& bindNull(size_t parameter);
    SqliteStatement& bindInt(size_t parameter, int64_t value);
    SqliteStatement& bindFloat(size_t parameter, double value);
    SqliteStatement& bindText(size_t parameter, std::string_view text);
    SqliteStatement& bindBytes(size_t parameter, std::string_view bytes);

    /// Gives false, and resets the statement, after the last row. Throws RunError.
    bool step();
    void reset();

    int64_t intAt(size_t column) const;
    std::string_view bytesAt(size_t column) const;

    sqlite3_stmt* handle() const { return handle_.get(); }
    /// The SQL after the first statement.
    const std::string& rest() const { return rest_; }

private:
    int prepare(std::string_view sql);
    SqliteStatement& checked(int status);

    SqliteDatabase* database_;
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
    std::string rest_;
};

/// An open SQLite file, for one thread at a time. Closing it rolls back an open transaction.
class SqliteDatabase {
public:
    enum class Access : uint8_t { Read, Write };
    static constexpr std::chrono::seconds usualPatience{5};

    /// Only `Write` creates the file. Throws RunError.
    SqliteDatabase(std::string path, Access access, std::chrono::milliseconds patience = usualPatience);
    SqliteDatabase(const SqliteDatabase&) = delete;
    SqliteDatabase& operator=(const SqliteDatabase&) = delete;
    ~SqliteDatabase();

    /// Long queries, and waits for a lock, end when this run stops.
    void watch(const RunContext* run) { run_ = run; }

    void execute(std::string_view sql);
    /// Throws the error that a call gave, with what to do about it.
    [[noreturn]] void fail(int status) const;
    /// Whether the path no longer leads to the file that was opened.
    bool hasMoved() const;

    sqlite3* handle() const { return handle_.get(); }
    const std::string& path() const { return path_; }

private:
    /// The size of the write-ahead log and when it was written. None if it is absent or empty.
    using LogState = std::optional<std::pair<uintmax_t, std::filesystem::file_time_type>>;

    LogState logState() const;
    bool isStopping() const { return run_ && run_->isStopping(); }

    std::string path_;
    std::chrono::milliseconds patience_;
    const RunContext* run_ = nullptr;
    /// As a reader found it.
    LogState foundLog_;
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

/// A name in double quotes, safe to put into SQL.
std::string sqlName(std::string_view name);

}
