#include "connections/sqlite/sqlite_database.h"

#include "runtime/errors.h"

#include <sqlite3.h>

#include <cstring>
#include <filesystem>
#include <thread>

namespace rowflow {

SqliteStatement::SqliteStatement(SqliteDatabase& database, std::string_view sql)
    : database_(&database), handle_(nullptr, sqlite3_finalize) {
    sqlite3_stmt* handle = nullptr;
    const char* rest = nullptr;
    const int status =
        sqlite3_prepare_v2(database.handle(), sql.data(), static_cast<int>(sql.size()), &handle, &rest);
    handle_.reset(handle);
    if (status == SQLITE_ERROR)
        throw FlowError("SQLite says of {}: {}.", database.path(), sqlite3_errmsg(database.handle()));
    checked(status);
    rest_.assign(rest, sql.data() + sql.size());
}

SqliteStatement& SqliteStatement::checked(int status) {
    if (status != SQLITE_OK)
        database_->fail(status);
    return *this;
}

SqliteStatement& SqliteStatement::bindNull(size_t parameter) {
    return checked(sqlite3_bind_null(handle(), static_cast<int>(parameter + 1)));
}

SqliteStatement& SqliteStatement::bindInt(size_t parameter, int64_t value) {
    return checked(sqlite3_bind_int64(handle(), static_cast<int>(parameter + 1), value));
}

SqliteStatement& SqliteStatement::bindFloat(size_t parameter, double value) {
    return checked(sqlite3_bind_double(handle(), static_cast<int>(parameter + 1), value));
}

// To SQLite a null pointer is NULL, which an empty view may have.

SqliteStatement& SqliteStatement::bindText(size_t parameter, std::string_view text) {
    return checked(sqlite3_bind_text64(handle(), static_cast<int>(parameter + 1),
                                       text.empty() ? "" : text.data(), text.size(), nullptr, SQLITE_UTF8));
}

SqliteStatement& SqliteStatement::bindBytes(size_t parameter, std::string_view bytes) {
    return checked(sqlite3_bind_blob64(handle(), static_cast<int>(parameter + 1),
                                       bytes.empty() ? "" : bytes.data(), bytes.size(), nullptr));
}

bool SqliteStatement::step() {
    if (sqlite3_step(handle()) == SQLITE_ROW)
        return true;
    checked(sqlite3_reset(handle()));
    return false;
}

void SqliteStatement::reset() {
    sqlite3_reset(handle());
}

int64_t SqliteStatement::intAt(size_t column) const {
    return sqlite3_column_int64(handle(), static_cast<int>(column));
}

std::string_view SqliteStatement::bytesAt(size_t column) const {
    const int index = static_cast<int>(column);
    const void* bytes = sqlite3_column_type(handle(), index) == SQLITE_BLOB
                            ? sqlite3_column_blob(handle(), index)
                            : sqlite3_column_text(handle(), index);
    return {static_cast<const char*>(bytes), static_cast<size_t>(sqlite3_column_bytes(handle(), index))};
}

SqliteDatabase::SqliteDatabase(std::string path, Access access, std::chrono::milliseconds patience)
    : path_(std::move(path)), patience_(patience), handle_(nullptr, sqlite3_close_v2) {
    // A reader opens for writing where it may, or it could not undo the journal that a killed writer left.
    const int flags =
        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (access == Access::Write ? SQLITE_OPEN_CREATE : 0);
    sqlite3* opened = nullptr;
    // As an absolute path, a name such as ":memory:" or "file:x" is only a name.
    const int status = sqlite3_open_v2(std::filesystem::absolute(path_).c_str(), &opened, flags, nullptr);
    handle_.reset(opened);
    if (status != SQLITE_OK)
        fail(status);
    // Otherwise a misspelt name in double quotes is silently a string.
    sqlite3_db_config(opened, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
    sqlite3_busy_handler(
        opened,
        [](void* self, int tries) -> int {
            constexpr std::chrono::milliseconds pause(5);
            const auto& database = *static_cast<SqliteDatabase*>(self);
            std::this_thread::sleep_for(pause);
            return !database.isStopping() && pause * tries < database.patience_;
        },
        this);
    sqlite3_progress_handler(
        opened, 10'000, [](void* self) -> int { return static_cast<SqliteDatabase*>(self)->isStopping(); },
        this);
    if (access == Access::Read)
        execute("PRAGMA query_only = ON");
}

void SqliteDatabase::execute(std::string_view sql) {
    for (SqliteStatement statement(*this, sql); statement.step();) {
    }
}

void SqliteDatabase::fail(int status) const {
    if (isStopping())
        throw Stopped();
    const char* reason =
        sqlite3_errcode(handle()) == status ? sqlite3_errmsg(handle()) : sqlite3_errstr(status);
    switch (status) {
    case SQLITE_CANTOPEN:
        throw BackendError(
            "cannot open the database {}: {}. Check its \"path\"; a relative one starts from the "
            "flow file's folder.",
            path_, std::strerror(sqlite3_system_errno(handle())));
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
        throw BackendError(
            "the database {} is locked by another program. Let that finish and run again, or raise the "
            "connection's \"busyTimeoutMs\".",
            path_);
    case SQLITE_NOTADB:
        throw BackendError("{} is not a SQLite database. Check its \"path\".", path_);
    case SQLITE_FULL:
    case SQLITE_IOERR:
        throw BackendError("cannot use the database {}: {}. Check the disk and its free space.", path_,
                           reason);
    case SQLITE_READONLY:
        throw BackendError(
            "cannot write the database {}: it is read-only. Check the permissions of it and its folder.",
            path_);
    default:
        throw BackendError("SQLite says of {}: {}.", path_, reason);
    }
}

std::string sqlName(std::string_view name) {
    if (name.find('\0') != std::string_view::npos)
        throw FlowError("a name in a database cannot hold a NUL character.");
    std::string quoted = "\"";
    for (const char c : name)
        quoted.append(c == '"' ? 2 : 1, c);
    return quoted + '"';
}

}
