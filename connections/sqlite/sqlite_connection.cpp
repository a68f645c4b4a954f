#include "connections/sqlite/sqlite_catalogue.h"
#include "connections/sqlite/sqlite_reader.h"
#include "connections/sqlite/sqlite_script.h"
#include "connections/sqlite/sqlite_transaction.h"
#include "connections/sqlite/sqlite_writer.h"
#include "connections/storage/input_file.h"
#include "runtime/tables/connection.h"

namespace rowflow {
namespace {

class SqliteConnection : public Connection {
public:
    explicit SqliteConnection(SqliteFile file) : file_(std::move(file)) {}

    std::string resource() const override { return realPath(file_.path); }

    std::vector<std::string> tables() const override { return tablesIn(SqliteReader(file_).database()); }

    TablePtr open(const TableRequest& request) const override { return openSqliteTable(file_, request); }
    void checkWrite(const WriteRequest& request) const override { checkSqliteWrite(file_, request); }

    Schema checkMerge(const WriteRequest& request) const override { return checkSqliteWrite(file_, request); }
    ScriptFacts checkScript(const std::string& sql) const override { return checkSqliteScript(sql); }

    std::unique_ptr<ScriptRunner> startScript(const std::string& sql, RunContext& run) const override {
        return startSqliteScript(file_, sql, run);
    }

    ConnectionPtr within(RunContext& run) const override {
        SqliteFile file = SqliteTransaction::within(run, file_);
        return file.transaction.expired() ? nullptr : std::make_shared<SqliteConnection>(std::move(file));
    }

    std::unique_ptr<TableWriter> startWriting(const WriteRequest& request, RunContext& run) const override {
        return startSqliteWriter(file_, request, run);
    }

    /// A commit changes the file or its log.
    std::optional<Fingerprint> contentStamp() const override {
        const std::string path = resource();
        const std::optional<Fingerprint> ofBoth = fingerprintOfFiles({path, path + "-wal"});
        return ofBoth ? ofBoth : fingerprintOfFiles({path});
    }

private:
    SqliteFile file_;
};

}

ConnectionType sqliteConnectionType() {
    return {.type = "sqlite",
            .title = "SQLite",
            .summary = "A SQLite database file.",
            .settings = {inputPathSetting("The database. Writing creates it; reading never does."),
                         {.key = "busyTimeoutMs",
                          .kind = SettingKind::Integer,
                          .label = "Wait for a lock (ms)",
                          .help = "How long to wait while another program has locked the database.",
                          .defaultValue = std::chrono::milliseconds(SqliteDatabase::usualPatience).count(),
                          .advanced = true,
                          .minimum = 0}},
            .create =
                [](const Json& settings, const Environment&) {
                    return std::make_shared<SqliteConnection>(
                        SqliteFile{settings["path"].text(),
                                   std::chrono::milliseconds(settings["busyTimeoutMs"].toInt())});
                },
            .isLocal = true,
            .fileExtensions = {"db", "sqlite", "sqlite3"},
            .kind = ConnectionKind::Database};
}

}
