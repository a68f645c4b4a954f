#include "connections/sqlite/sqlite_database.h"

#include "runtime/diagnostics/errors.h"

#include <QRegularExpression>
#include <sqlite3.h>

#include <cstring>
#include <thread>

namespace rowflow {
namespace {

/// Whether an unknown name in double quotes is a string. A negative `setting` only asks.
bool allowQuotedStrings(sqlite3* database, int setting) {
    int isAllowed = 0;
    sqlite3_db_config(database, SQLITE_DBCONFIG_DQS_DML, setting, &isAllowed);
    return isAllowed != 0;
}

/// With backticks in place of double quotes, so that no name can be taken for a string.
std::string withStrictNames(std::string_view sql) {
    static const QRegularExpression token(
        R"re('[^']*+'|`[^`]*+`|\[[^\]]*+\]|--[^\n]*+|/\*.*?\*/|"((?:[^"]++|"")*+)")re",
        QRegularExpression::DotMatchesEverythingOption);
    const QString given = QString::fromUtf8(sql);
    QString strict;
    qsizetype copied = 0;
    for (const QRegularExpressionMatch& match : token.globalMatch(given)) {
        if (match.capturedStart(1) < 0)
            continue;
        strict += given.mid(copied, match.capturedStart() - copied) + '`' +
                  match.captured(1).replace("\"\"", "\"").replace("`", "``") + '`';
        copied = match.capturedEnd();
    }
    return (strict + given.mid(copied)).toStdString();
}

}

SqliteStatement::SqliteStatement(SqliteDatabase& database, std::string_view sql)
    : database_(&database), handle_(nullptr, sqlite3_finalize) {
    const bool wasAllowed = allowQuotedStrings(database.handle(), -1);
    int status = wasAllowed ? SQLITE_ERROR : prepare(sql);
    // A view or a trigger may have a "string", which stays a mistake in the statement itself.
    if (status == SQLITE_ERROR) {
        allowQuotedStrings(database.handle(), 1);
        status = prepare(withStrictNames(sql));
        status = status == SQLITE_OK ? prepare(sql) : status;
    }
    if (status == SQLITE_ERROR) {
        const std::string reason = sqlite3_errmsg(database.handle());
        allowQuotedStrings(database.handle(), wasAllowed ? 1 : 0);
        throw FlowError("SQLite says of {}: {}.", database.path(), reason);
    }
    checked(status);
}

int SqliteStatement::prepare(std::string_view sql) {
    handle_.reset();
    sqlite3_stmt* handle = nullptr;
    const char* rest = nullptr;
    const int status =
        sqlite3_prepare_v2(database_->handle(), sql.data(), static_cast<int>(sql.size()), &handle, &rest);
    handle_.reset(handle);
    if (status == SQLITE_OK)
        rest_.assign(rest, sql.data() + sql.size());
    return status;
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
    allowQuotedStrings(opened, 0);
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
    if (access == Access::Read) {
        foundLog_ = logState();
        execute("PRAGMA query_only = ON");
    }
}

SqliteDatabase::~SqliteDatabase() {
    // The last connection to close moves the log into the database. A reader does that only for a writer
    // that it has outlived, and not with a log that it found.
    if (foundLog_ && foundLog_ == logState())
        sqlite3_db_config(handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

SqliteDatabase::LogState SqliteDatabase::logState() const {
    const std::filesystem::path log = sqlite3_filename_wal(sqlite3_db_filename(handle(), "main"));
    std::error_code absent;
    const uintmax_t size = std::filesystem::file_size(log, absent);
    if (absent || size == 0)
        return std::nullopt;
    return std::pair(size, std::filesystem::last_write_time(log, absent));
}

bool SqliteDatabase::hasMoved() const {
    int hasMoved = 0;
    sqlite3_file_control(handle(), "main", SQLITE_FCNTL_HAS_MOVED, &hasMoved);
    return hasMoved != 0;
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
