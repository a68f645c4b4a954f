#include "tests/services/running_server.h"

#include <QDir>
#include <QRegularExpression>
#include <QTcpSocket>

#include <unistd.h>

#include <list>

namespace rowflow::test {
namespace {

const std::string config = RunningServer::config;
const std::string status = RunningServer::status;
const std::string storesTable =
    "'type': 'table', 'connectionId': 'db', 'table': 'stores', 'keyColumn': 'id', 'valueColumn': 'country'";

std::string mapOf(const std::string& entries) {
    return "'type': 'map', 'map': {" + entries + '}';
}

/// A folder with a database, and a file of connections for the server.
struct ServerFolder : ServiceFlow {
    explicit ServerFolder(const std::string& moreConnections = "") : ServiceFlow("") {
        sql("ref.db",
            "create table stores(id integer, country text); insert into stores values (1, 'FR'), (2, 'DE')");
        write("connections.json",
              json("{'db': {'type': 'sqlite', 'path': 'ref.db'}" + moreConnections + '}'));
    }

    const QStringList options{"--connections", "connections.json"};
};

}

class ServeTest : public QObject {
    Q_OBJECT

private slots:
    void speaksDruidsPaths() {
        const FlowFolder folder;
        RunningServer server(folder);
        VERIFY_SAYS(server.log(), "for this machine only");
        COMPARE_TEXT(server.ask("POST", config, "{}"), "202 {}");
        COMPARE_TEXT(server.get(config), "200 []");
        const std::string spec =
            "{'version':'v0','lookupExtractorFactory':{'type':'map','map':{'b':'2','a':1.50}}}";
        const std::string bulk = "{'__default':{'m':" + spec + "},'other':{'a/b +é':" + spec + "}}";
        COMPARE_TEXT(server.ask("POST", config, bulk), "202 " + bulk);
        COMPARE_TEXT(server.get(config + "?discover=true"), "200 ['__default','other']");
        COMPARE_TEXT(server.get(config + "/all"), "200 " + bulk);
        COMPARE_TEXT(server.get(config + "/__default/"), "200 ['m']");
        COMPARE_TEXT(server.get(config + "/__default?detailed=true"), "200 {'m':" + spec + '}');
        COMPARE_TEXT(server.get(config + "/other/a%2Fb%20+%C3%A9"), "200 " + spec);
        COMPARE_TEXT(server.get(status),
                     "200 {'__default':{'m':{'loaded':true}},'other':{'a/b +é':{'loaded':true}}}");
        COMPARE_TEXT(server.get(status + "/__default/m"), "200 {'loaded':true}");
        COMPARE_TEXT(server.entries("m"), "200 {'b':'2','a':'1.50'}");
        COMPARE_TEXT(server.entries("m/keys"), "200 ['b','a']");
        COMPARE_TEXT(server.entries("a%2Fb%20+%C3%A9/values"), "200 ['2','1.50']");
        COMPARE_TEXT(server.post("other/m", "v1", mapOf("'x': 'y'")), "202");
        COMPARE_TEXT(server.entries("m/keys"), "200 ['b','a']");
        COMPARE_TEXT(server.entries("m?tier=other"), "200 {'x':'y'}");

        COMPARE_TEXT(server.ask("DELETE", config + "/__default/m"), "202");
        COMPARE_TEXT(server.get(config), "200 ['other']");
        COMPARE_TEXT(server.ask("DELETE", config + "/other"), "202");
        for (const std::string& path : {config + "/other", status + "/other/m", std::string("/")})
            VERIFY_SAYS(server.get(path), "404 {'error':");
        VERIFY_SAYS(server.ask("DELETE", config + "/other"), "404");
        VERIFY_SAYS(server.ask("DELETE", config), "405");
    }

    void takesOnlyGreaterVersionsAndWholeUpdates() {
        const FlowFolder folder;
        const RunningServer server(folder);
        COMPARE_TEXT(server.post("t/m", "v9", mapOf("'a': 'old'")), "202");
        for (const char* version : {"v9", "v10"})
            VERIFY_SAYS(server.post("t/m", version, mapOf("'a': 'new'")), "409");
        VERIFY_SAYS(server.post("t/m", "w", mapOf("'a': 'x', 'a': 'y'")), "has two values");
        VERIFY_SAYS(server.post("t/m", "w", mapOf("'a': 'x', 'b': 'x'") + ", 'isOneToOne': true"),
                    "not injective");
        VERIFY_SAYS(server.post("t/m", "w", "'type': 'map'"), "400");
        VERIFY_SAYS(server.post("t/m", "w", "'type': 'cachedNamespace'"), "is not served");
        VERIFY_SAYS(server.post("all/m", "w", mapOf("")), "400");
        VERIFY_SAYS(server.ask("POST", config, "{'t': "), "400");
        VERIFY_SAYS(server.ask("POST", config,
                               "{'t': {'good': {'version': '1', 'lookupExtractorFactory': {" + mapOf("") +
                                   "}}, 'bad': {'version': '1'}}}"),
                    "400");
        COMPARE_TEXT(server.get(config + "/t"), "200 ['m']");
        COMPARE_TEXT(server.entries("m"), "200 {'a':'old'}");
        COMPARE_TEXT(server.post("t/m", "w", mapOf("'a': 'new'")), "202");
        COMPARE_TEXT(server.entries("m"), "200 {'a':'new'}");
    }

    void pollsATableAndKeepsItThroughFailuresAndKills() {
        const ServerFolder folder;
        RunningServer server(folder, folder.options);
        const auto change = [&](const std::string& script) {
            folder.sql("ref.db", "pragma busy_timeout = 5000;" + script);
        };
        COMPARE_TEXT(server.post("t/m", "1", mapOf("'a': 'b'")), "202");
        COMPARE_TEXT(server.post("t/s", "1", storesTable + ", 'pollMs': 20, 'injective': true"), "202");
        COMPARE_TEXT(server.entries("s"), "200 {'1':'FR','2':'DE'}");
        change("delete from stores where id = 1; insert into stores values (3, 'IT')");
        const std::string changed = "200 {'2':'DE','3':'IT'}";
        QTRY_COMPARE(server.entries("s"), changed);

        change("insert into stores values (4, 'IT')");
        QTRY_VERIFY(QString(server.get(status + "/t/s").c_str()).contains("not injective"));
        COMPARE_TEXT(server.entries("s"), changed);
        server.kill();
        server.start();
        COMPARE_TEXT(server.entries("s"), changed);
        COMPARE_TEXT(server.entries("m"), "200 {'a':'b'}");
        VERIFY_SAYS(server.post("t/m", "1", mapOf("")), "409");
        change("delete from stores where id < 4");
        QTRY_COMPARE(server.entries("s"), std::string("200 {'4':'IT'}"));
        COMPARE_TEXT(server.get(status + "/t/s"), "200 {'loaded':true}");
        VERIFY_SAYS(folder.shell("flowrun serve --port 0 --state-dir served"), "Another flowrun serve");
    }

    void aPostedSpecReachesOnlyWhatTheServerWasGiven() {
        const WebServer api([](const WebRequest&) { return WebReply{200, json("{'a': 'b'}")}; });
        const ServerFolder folder(", 'api': {'type': 'http', 'baseUrl': '" + api.url() +
                                  "/open', 'auth': {'type': 'bearer', 'token': '${secret:KEY}'}}");
        RunningServer server(folder, folder.options);
        const std::string references = "'a':'${secret:KEY}','b':'${file:connections.json}'";
        COMPARE_TEXT(server.post("t/m", "1", mapOf(references)), "202");
        COMPARE_TEXT(server.entries("m"), "200 {" + references + '}');
        const std::string url = "'type': 'table', 'connectionId': 'api', 'table': ";
        COMPARE_TEXT(server.post("t/u", "1", url + "'/${env:ROWFLOW_SECRET_KEY}'"), "202");
        COMPARE_TEXT(api.targets(), "/open/$%7Benv:ROWFLOW_SECRET_KEY%7D");
        VERIFY_SAYS(server.post("t/u", "2", url + "'/%2e%2E/closed'"), "must stay under");
        VERIFY_SAYS(server.post("t/s", "1", "'type': 'table', 'connectionId': 'none'"), "has no connection");
        VERIFY_SAYS(server.post("t/s", "1", storesTable + ", 'path': 'other.db'"), "there is no setting");
        VERIFY_SAYS(server.post("t/s", "1", "'type': 'table', 'connectionId': 'db', 'query': 'select 1'"),
                    "--allow-sql");
        VERIFY_SAYS(
            server.post("t/s", "1", "'type': 'table', 'connectionId': 'db', 'table': 'sqlite_master'"),
            "--allow-sql");

        COMPARE_TEXT(server.post("t/s", "1", storesTable + ", 'filter': 'id > 1'"), "202");
        COMPARE_TEXT(server.entries("s"), "200 {'2':'DE'}");
        const std::string subquery = storesTable + ", 'filter': 'id = (select min(id) from stores)'";
        VERIFY_SAYS(server.post("t/q", "1", subquery), "it is an expression, not SQL");
        COMPARE_TEXT(server.post("t/q", "1", storesTable + ", 'filter': 'sqlite_version() > 0'"), "202");
        VERIFY_SAYS(server.entries("q"), "There is no function");
        const FlowFolder elsewhere;
        const RunningServer trusting(
            elsewhere, {"--allow-sql", "--connections", folder.path("connections.json").c_str()});
        COMPARE_TEXT(trusting.post("t/q", "1", subquery), "202");
        COMPARE_TEXT(trusting.entries("q"), "200 {'1':'FR'}");
    }

    void refusesWebPagesAndLargeBodies() {
        const FlowFolder folder;
        const RunningServer server(folder);
        const std::string local = "Host: 127.0.0.1:8081\r\n";
        COMPARE_TEXT(server.askWith("GET " + config, local + "Sec-Fetch-Site: none\r\n"), "200 []");
        for (const std::string& headers :
             {local + "Origin: http://page.example\r\n", local + "origin: null\r\n",
              local + "Sec-Fetch-Site: cross-site\r\n", std::string("Host: page.example:8081\r\n"),
              std::string("Host: 127.0.0.1.page.example\r\n")}) {
            for (const char* method : {"GET ", "OPTIONS ", "DELETE "})
                VERIFY_SAYS(server.askWith(method + config + "/t", headers), "403");
        }
        VERIFY_SAYS(server.askWith("POST " + config, local + "Content-Type: text/plain\r\n", "{}"), "415");
        VERIFY_SAYS(server.askWith("POST " + config, local, "{}"), "415");
        VERIFY_SAYS(server.askWith("POST " + config, local + "Content-Length: 70000000\r\n"),
                    "larger than 64 MB");
    }

    void withoutATokenOnlyItsOwnUserChangesIt() {
        if (::geteuid() != 0)
            QSKIP("Only root can ask as another user.");
        const ServerFolder folder;
        const RunningServer server(folder);
        COMPARE_TEXT(server.post("t/m", "1", mapOf("'a': 'b'")), "202");
        const auto asOther = [&](const std::string& options) {
            return folder.shell("setpriv --reuid 65534 --regid 65534 --clear-groups curl -s " + options +
                                ' ' + server.url() + config + "/t");
        };
        VERIFY_SAYS(asOther("-X DELETE"), "only the user who runs the server");
        VERIFY_SAYS(asOther("--json {}"), "only the user who runs the server");
        VERIFY_SAYS(asOther(""), json("['m']"));
    }

    void slowReadersShareOneText() {
        const FlowFolder folder;
        const RunningServer server(folder);
        const std::string value(12'000'000, 'x'); // NOLINT(bugprone-string-constructor)
        COMPARE_TEXT(server.post("t/m", "1", mapOf("'a': '" + value + "'")), "202");
        const auto megabytes = [&] {
            QFile file(QString("/proc/%1/status").arg(server.processId()));
            file.open(QIODevice::ReadOnly);
            return QRegularExpression("VmRSS:\\s*(\\d+)").match(file.readAll()).captured(1).toInt() / 1024;
        };
        const std::string entries = RunningServer::introspect + std::string("/m");
        const int before = megabytes();
        std::list<QTcpSocket> readers;
        for (const std::string& path : {entries, entries + "/values", config + "/t/m", config + "/all"}) {
            for (int count = 0; count < 30; ++count) {
                QTcpSocket& reader = readers.emplace_back();
                reader.setReadBufferSize(100);
                reader.connectToHost(QHostAddress::LocalHost, server.port());
                reader.write(("GET " + path + " HTTP/1.1\r\nHost: localhost\r\n\r\n").c_str());
                QVERIFY(reader.waitForReadyRead() && reader.read(12) == "HTTP/1.1 200");
            }
        }
        QVERIFY2(megabytes() < before + 250, qPrintable(QString::number(megabytes() - before)));
        QVERIFY(server.entries("m/values") == "200 ['" + value + "']");
    }

    void stalledSourcesHoldUpNoOtherLookup() {
        const WebServer api([](const WebRequest& request) {
            return WebReply{.body = json(fmt::format("{{'n': '{}'}}", request.number)),
                            .delayMs = request.path() == "/quick" ? 0 : 60'000};
        });
        const ServerFolder folder(", 'api': {'type': 'http', 'baseUrl': '" + api.url() + "'}");
        const RunningServer server(folder, folder.options);
        const std::string polled = "'type': 'table', 'connectionId': 'api', 'pollMs': 20, 'table': ";
        COMPARE_TEXT(server.post("t/s", "1", storesTable + ", 'pollMs': 20"), "202");
        COMPARE_TEXT(server.post("t/quick", "1", polled + "'/quick'"), "202");
        std::string stalled;
        for (int count = 0; count < 10; ++count)
            stalled += fmt::format(",'{}': {{'version': '1', 'lookupExtractorFactory': {{{}'/slow'}}}}",
                                   count, polled);
        COMPARE_TEXT(server.ask("POST", config + "/t", '{' + stalled.substr(1) + '}'), "202");
        const std::string before = server.entries("quick");
        folder.sql("ref.db", "pragma busy_timeout = 5000; delete from stores where id = 1");
        QTRY_COMPARE(server.entries("s"), std::string("200 {'2':'DE'}"));
        QTRY_VERIFY(server.entries("quick") != before);
    }

    void aLookupsSkippedTitleIsNoWarning() {
        const ServerFolder folder(", 'file': {'type': 'file', 'path': 'ref.csv'}");
        folder.write("ref.csv", "Stores in March\n\nid,country\n1,FR\n2,DE\n3,IT\n");
        const RunningServer server(folder, folder.options);
        COMPARE_TEXT(
            server.post(
                "t/s", "1",
                "'type': 'table', 'connectionId': 'file', 'keyColumn': 'id', 'valueColumn': 'country'"),
            "202");
        const std::string detailed = server.get(status + "/t/s?detailed");
        VERIFY_SAYS(detailed, "'keys':3");
        QVERIFY2(detailed.find("warnings") == std::string::npos, detailed.c_str());
    }

    void goesBeyondLoopbackOnlyWithAToken() {
        const ServerFolder folder;
        const std::string token = "0123456789abcdef";
        RunningServer server(folder, {}, token);
        const auto as = [&](const std::string& authorization) {
            return server.askWith("GET " + config,
                                  "Host: lookups.example\r\nAuthorization: " + authorization + "\r\n");
        };
        COMPARE_TEXT(as("Bearer " + token), "200 []");
        COMPARE_TEXT(as("Basic " + QByteArray::fromStdString("anyone:" + token).toBase64().toStdString()),
                     "200 []");
        VERIFY_SAYS(as("Bearer " + token + 'x'), "401");
        VERIFY_SAYS(server.askWith("GET " + config, "Host: localhost\r\n"), "401");
        QCOMPARE(server.log().find(token), std::string::npos);
        VERIFY_SAYS(folder.shell("flowrun serve --port 0 --host 0.0.0.0"), "needs a token");
        VERIFY_SAYS(folder.shell("ROWFLOW_SERVE_TOKEN= flowrun serve --port 0 --host 127.0.0.1"),
                    "at least 16");
    }

    void readsTheStateOfFormat1() {
        const ServerFolder folder;
        QDir(folder.path("").c_str()).mkpath("served/lookup-server");
        const auto store = [&](const std::string& name, const std::string& text) {
            folder.write("served/lookup-server/" + name + ".json", json(text));
        };
        store("a84f61d6b8e25e90c73d9354d5dbb629",
              "{'version':'v1','lookupExtractorFactory':{'type':'map','map':{'a':'b'}}}");
        store("9d6c8d286ae10fc168b1f98b7baab4f7",
              "{'version':'v2','lookupExtractorFactory':{'type':'table','connectionId':'gone'}}");
        store("8165a724123e050b2479ca33827b8e65", "{'1':'FR'}");
        store(
            "index",
            "{'format': 1, 'tiers': {'t': {'m': {'spec': 'a84f61d6b8e25e90c73d9354d5dbb629'}, 's': {'spec': "
            "'9d6c8d286ae10fc168b1f98b7baab4f7', 'loaded': {'entries': '8165a724123e050b2479ca33827b8e65', "
            "'keys': 1, 'injective': true, 'loadedMs': 0, 'version': 'v2'}}}}}");
        RunningServer server(folder);
        COMPARE_TEXT(server.entries("m"), "200 {'a':'b'}");
        COMPARE_TEXT(server.entries("s"), "200 {'1':'FR'}");
        VERIFY_SAYS(server.get(status + "/t/s?detailed"),
                    "'loaded':true,'version':'v2','keys':1,'injective':true");
        COMPARE_TEXT(folder.shell("stat -c %a served/lookup-server"), "700\nstatus 0\n");
        server.kill();
        store("index", "{'format': 2}");
        VERIFY_SAYS(folder.shell("flowrun serve --port 0 --state-dir served"), "a newer Rowflow");
        store("index", "{'format': 1, 'tie");
        VERIFY_SAYS(folder.shell("flowrun serve --port 0 --state-dir served"), "is damaged");
    }
};

ROWFLOW_SUITE(ServeTest)

}

#include "serve_test.moc"
