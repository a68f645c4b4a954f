#include "tests/servers/test_servers.h"

#include <QDeadlineTimer>
#include <QDir>
#include <QThread>
#include <libpq-fe.h>
#include <mysql.h>

#include <netinet/in.h>
#include <unistd.h>

#include <csignal>

namespace rowflow::test {
namespace {

void appendCell(std::string& rows, const char* cell, bool isLast) {
    rows.append(cell ? cell : "NULL").append(isLast ? "\n" : "|");
}

std::string postgresSql(int port, const std::string& script) {
    const std::string target = fmt::format(
        "host=127.0.0.1 port={} dbname=test user=tester password={} sslmode=disable gssencmode=disable", port,
        serverPassword);
    const std::unique_ptr<PGconn, void (*)(PGconn*)> connection(PQconnectdb(target.c_str()), PQfinish);
    PQsetNoticeProcessor(
        connection.get(), [](void*, const char*) {}, nullptr);
    const std::string all = "SET LOCAL DateStyle = ISO; SET LOCAL TimeZone = UTC;" + script;
    // CREATE DATABASE must be alone.
    const std::unique_ptr<PGresult, void (*)(PGresult*)> result(
        PQexec(connection.get(), (script.starts_with("CREATE DATABASE") ? script : all).c_str()), PQclear);
    if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR)
        throw std::runtime_error(PQerrorMessage(connection.get()));
    std::string rows;
    for (int row = 0, width = PQnfields(result.get()); row < PQntuples(result.get()); ++row) {
        for (int column = 0; column < width; ++column)
            appendCell(rows,
                       PQgetisnull(result.get(), row, column) ? nullptr
                                                              : PQgetvalue(result.get(), row, column),
                       column + 1 == width);
    }
    return rows;
}

std::string mariadbSql(int port, const std::string& script) {
    const std::unique_ptr<MYSQL, void (*)(MYSQL*)> connection(mysql_init(nullptr), mysql_close);
    MYSQL* mysql = connection.get();
    mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    if (!mysql_real_connect(mysql, "127.0.0.1", "tester", std::string(serverPassword).c_str(), "test", port,
                            nullptr, CLIENT_MULTI_STATEMENTS))
        throw std::runtime_error(mysql_error(mysql));
    std::string rows;
    int status = mysql_query(mysql, ("SET time_zone = '+00:00';" + script).c_str());
    for (; status == 0; status = mysql_next_result(mysql)) {
        const std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> result(mysql_store_result(mysql),
                                                                      mysql_free_result);
        for (MYSQL_ROW row = nullptr; result && (row = mysql_fetch_row(result.get()));) {
            for (unsigned column = 0, width = mysql_num_fields(result.get()); column < width; ++column)
                appendCell(rows, row[column], column + 1 == width);
        }
    }
    if (status > 0)
        throw std::runtime_error(mysql_error(mysql));
    return rows;
}

}

TestServer& TestServer::named(const std::string& kind) {
    static std::map<std::string, std::unique_ptr<TestServer>> servers;
    if (!servers[kind])
        servers[kind] = std::make_unique<TestServer>(kind);
    return *servers[kind];
}

TestServer::TestServer(std::string kind) : kind_(std::move(kind)), port_(SilentPort().number()) {
    start();
}

void TestServer::start() {
    if (process_.state() != QProcess::NotRunning)
        return;
    QStringList arguments{kind_.c_str(), folder_.path(), QString::number(port_)};
    if (kind_ == "pgbouncer")
        arguments += QString::number(named("postgres").port());
    process_.setProcessChannelMode(QProcess::MergedChannels);
    process_.setStandardOutputFile(path("log").c_str());
    process_.start(ROWFLOW_SOURCE_DIR "/tests/servers/serve", arguments);
    for (const QDeadlineTimer deadline(120'000); !deadline.hasExpired() && !process_.waitForFinished(50);) {
        try {
            sql("SELECT 1");
            return;
        } catch (const std::runtime_error&) {
            continue;
        }
    }
    QFile log(path("log").c_str());
    throw std::runtime_error(
        kind_ + " did not start: " +
        (log.open(QIODevice::ReadOnly) ? log.readAll().toStdString() : "it left no log"));
}

void TestServer::kill() {
    if (process_.state() == QProcess::NotRunning)
        return;
    // SIGKILL would leave PostgreSQL's other processes running.
    ::kill(static_cast<pid_t>(process_.processId()), kind_ == "postgres" ? SIGQUIT : SIGKILL);
    process_.waitForFinished();
}

std::string TestServer::sql(const std::string& script) const {
    return isMysql() ? mariadbSql(port_, script) : postgresSql(port_, script);
}

std::string TestServer::client(const std::string& script) const {
    const QString port = QString::number(port_);
    QProcess program;
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    environment.insert(isMysql() ? "MYSQL_PWD" : "PGPASSWORD", QString::fromUtf8(serverPassword));
    environment.insert("PGCLIENTENCODING", "UTF8");
    program.setProcessEnvironment(environment);
    if (isMysql())
        program.start("mariadb", {"--no-defaults", "--default-character-set=utf8mb4", "--binary-as-hex",
                                  "-NB", "-h127.0.0.1", "-P" + port, "-utester", "test"});
    else
        program.start("psql", {"-XqAt", "-vON_ERROR_STOP=1", "-Pnull=NULL", "-h127.0.0.1", "-p" + port,
                               "-Utester", "test"});
    program.write(QByteArray::fromStdString(script));
    program.closeWriteChannel();
    if (!program.waitForFinished() || program.exitCode() != 0)
        throw std::runtime_error((program.program() + ": " + program.readAllStandardError()).toStdString());
    return program.readAllStandardOutput().toStdString();
}

void TestServer::clear() const {
    sql(isMysql() ? "DROP DATABASE IF EXISTS other; DROP DATABASE test; CREATE DATABASE test"
                  : "DROP SCHEMA IF EXISTS public, other CASCADE; CREATE SCHEMA public");
}

Json TestServer::connection(const std::string& changes) const {
    Json settings = Json::object({{"type", isMysql() ? "mysql" : "postgres"},
                                  {"host", "127.0.0.1"},
                                  {"port", port_},
                                  {"database", "test"},
                                  {"user", "tester"},
                                  {"password", serverPassword}});
    for (const Json members = Json::parse(changes); const auto& [key, value] : members.members())
        settings.set(key, value);
    return settings;
}

bool isInstalled(const QString& backEnd) {
    return backEnd != "mysql" || QDir::temp().exists("rowflow-mysql/bin/mysqld");
}

TestServer& serverBehind(const std::string& backEnd) {
    return TestServer::named(backEnd == "odbc"           ? "postgres"
                             : backEnd == "odbc-mariadb" ? "mariadb"
                                                         : backEnd);
}

Json connectionTo(const std::string& backEnd) {
    if (!backEnd.starts_with("odbc"))
        return serverBehind(backEnd).connection();
    const char* driver = backEnd == "odbc" ? "{PostgreSQL Unicode};CommLog=0" : "{MariaDB Unicode}";
    return Json::object({{"type", "odbc"},
                         {"connectionString",
                          fmt::format("Driver={};Server=127.0.0.1;Port={};Database=test;UID=tester;PWD={}",
                                      driver, serverBehind(backEnd).port(), serverPassword)}});
}

CaseDatabase caseDatabase(const std::string& backEnd) {
    CaseDatabase database;
    if (backEnd == "odbc-sqlite") {
        database.open = [](const FlowFolder& folder) {
            return Json::object(
                {{"type", "odbc"}, {"connectionString", "Driver=SQLite3;Database=" + folder.path("ref.db")}});
        };
    } else if (backEnd == "sqlite") {
        database.open = [](const FlowFolder&) {
            return Json::object({{"type", "sqlite"}, {"path", "ref.db"}});
        };
    } else {
        database.open = [backEnd](const FlowFolder&) {
            serverBehind(backEnd).clear();
            return connectionTo(backEnd);
        };
        database.sql = [backEnd](const FlowFolder&, const std::string& script) {
            return serverBehind(backEnd).sql(script);
        };
    }
    return database;
}

SilentPort::SilentPort() : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (::bind(socket_, generic, size) != 0 || ::listen(socket_, 8) != 0 ||
        ::getsockname(socket_, generic, &size) != 0)
        throw std::runtime_error("cannot listen on loopback");
    number_ = ntohs(address.sin_port);
}

SilentPort::~SilentPort() {
    ::close(socket_);
}

}
