#pragma once

#include "tests/nodes/case_file.h"

#include <QProcess>
#include <QTemporaryDir>

namespace rowflow::test {

inline constexpr std::string_view serverPassword = "s3cret/pw";

/// A real server on loopback, started by the script `serve`.
class TestServer {
public:
    /// "postgres", "mariadb", "mysql" or "pgbouncer". Each starts on first use and ends with the program.
    static TestServer& named(const std::string& kind);

    explicit TestServer(std::string kind);
    ~TestServer() { kill(); }

    /// Unless it is running. Returns once it answers.
    void start();
    /// With no orderly shutdown.
    void kill();

    /// Or MariaDB.
    bool isMysql() const { return kind_ == "mariadb" || kind_ == "mysql"; }
    int port() const { return port_; }
    std::string path(const std::string& name) const { return folder_.filePath(name.c_str()).toStdString(); }

    /// Runs statements through the client library itself, and gives rows as `FlowFolder::sql` does.
    std::string sql(const std::string& script) const;
    /// Runs statements through psql or mariadb, in the server's own settings, and gives what that prints.
    std::string client(const std::string& script) const;
    /// Drops all tables.
    void clear() const;

    /// The settings of a connection, with the members of the JSON object `changes`.
    Json connection(const std::string& changes = "{}") const;

private:
    std::string kind_;
    QTemporaryDir folder_;
    int port_;
    QProcess process_;
};

/// All are but MySQL itself, which Debian does not have.
bool isInstalled(const QString& backEnd);

#define SKIP_UNLESS_INSTALLED(backEnd)                                                                       \
    do {                                                                                                     \
        if (!isInstalled(backEnd))                                                                           \
            QSKIP("MySQL is not installed. With micromamba on the PATH, scripts/test installs it.");         \
    } while (false)

/// The server behind a back end: "postgres", "pgbouncer", "mariadb", "mysql", "odbc" (to PostgreSQL) or
/// "odbc-mariadb".
TestServer& serverBehind(const std::string& backEnd);
Json connectionTo(const std::string& backEnd);

/// Also for "sqlite", and for "odbc-sqlite", whose database Rowflow knows only through the driver.
CaseDatabase caseDatabase(const std::string& backEnd);

/// A socket that listens on a free port of loopback, and never answers.
class SilentPort {
public:
    SilentPort();
    SilentPort(const SilentPort&) = delete;
    SilentPort& operator=(const SilentPort&) = delete;
    ~SilentPort();

    int number() const { return number_; }

private:
    int socket_;
    int number_;
};

}
