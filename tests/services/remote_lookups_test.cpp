#include "nodes/named_lookups/lookup_folder.h"
#include "tests/services/running_server.h"

#include <QDir>

namespace rowflow::test {
namespace {

/// A flow that looks up the key "a", in two nodes.
struct LookingFlow : ServiceFlow {
    using ServiceFlow::ServiceFlow;

    /// The value or the failure, and then any warnings.
    std::string lookUpA(const std::string& name) const {
        const std::string call = "LOOKUP(k, ~" + name + "~, ~?~)";
        FlowDocument flow = flowOf("{'type': 'rows', 'columns': ['k'], 'rows': [['a']]}, "
                                   "{'id': 'f', 'type': 'filter', 'condition': '" +
                                   call +
                                   " IS NOT NULL'}, "
                                   "{'type': 'compute', 'fields': [{'name': 'k', 'expression': '" +
                                   call +
                                   "'}]}, "
                                   "{'type': 'writeCsv', 'path': 'out', 'header': false}");
        flow.lookups = Json::parse(json('{' + lookups + '}'));
        flow.lookupServer = Json::parse(json('{' + server + '}'));
        const Outcome outcome = run(flow);
        std::string said = outcome.succeeded() ? read("out") : outcome.message;
        for (const Json& warning : outcome.json["nodes"]["f"]["warnings"].items())
            said += warning.text();
        return said;
    }

    std::string lookups;
    std::string server;
};

std::string serverAt(const std::string& url, const std::string& more = "") {
    return "'url': '" + url + "', 'retries': 0" + more;
}

}

class RemoteLookupsTest : public QObject {
    Q_OBJECT

private slots:
    void loadsAUrlOnceInAnyFormat() {
        const WebServer api([](const WebRequest& request) -> WebReply {
            const std::map<std::string, WebReply> replies{
                {"/flat", {200, json("{'a': 1.50}")}},
                {"/csv", {200, "K;V\r\na;from csv\r\n"}},
                {"/ragged", {200, "k,v\na,1\nb,2\nc,3,4\n"}},
                {"/wrapped", {200, json("{'data': [{'k': 'a', 'v': 'wrapped'}]}")}},
                {"/empty", {200, "[]"}},
                {"/page", {200, "<html>Log in</html>"}},
                {"/first", {200, json("[{'k': 'b', 'v': 'one'}]"), {"Link: </second>; rel=next"}}},
                {"/more", {200, json("{'data': [{'k': 'a', 'v': 'x'}], 'has_more': true}")}},
                {"/refused", {200, json("{'ok': false, 'error': 'invalid_auth'}")}},
                {"/second", {200, json("[{'k': 'a', 'v': 'two'}]")}}};
            return replies.contains(request.target) ? replies.at(request.target) : WebReply{404};
        });
        LookingFlow flow(api);
        const auto from = [&](const std::string& path, const std::string& more) {
            flow.lookups =
                "'m': {'type': 'table', 'connectionId': 'api', 'table': '" + path + "'" + more + '}';
            return flow.lookUpA("m");
        };
        const std::string columns = ", 'keyColumn': 'k', 'valueColumn': 'v'";
        COMPARE_TEXT(from("/flat", ""), "1.50\n");
        COMPARE_TEXT(api.targets(), "/flat");
        COMPARE_TEXT(from("/csv", columns), "from csv\n");
        COMPARE_TEXT(from("/csv", columns + ", 'filter': 'k <> ~a~'"), "?\n");
        COMPARE_TEXT(from("/wrapped", columns + ", 'recordPath': 'data'"), "wrapped\n");
        COMPARE_TEXT(from("/empty", columns), "?\n");
        COMPARE_TEXT(from("/first", columns + ", 'paging': 'link'"), "two\n");
        VERIFY_SAYS(from("/first", columns), "only the first page");
        VERIFY_SAYS(from("/more", columns + ", 'recordPath': 'data'"), "Set \"paging\"");
        VERIFY_SAYS(from("/refused", ""), "invalid_auth");
        VERIFY_SAYS(from("/csv", ""), "it needs a value");
        VERIFY_SAYS(from("/ragged", columns), "the reply from " + api.url() + ", line 4");
        VERIFY_SAYS(from("/page", columns), "is a web page");
        VERIFY_SAYS(from("/gone", columns), "status 404");
    }

    void runsFromTheSnapshotOnlyWhileTheServerIsDown() {
        LookingFlow flow("");
        const std::string token = "0123456789abcdef";
        flow.write("token", token + '\n');
        RunningServer server(flow, {}, token);
        server.post("__default/one", "1", "'type': 'map', 'map': {'a': 'first'}");
        server.post("__default/a%2Fb", "1", "'type': 'map', 'map': {'a': '${env:HOME}'}");
        server.post("other/one", "1", "'type': 'map', 'map': {'a': 'other'}");
        const std::string usual = serverAt(server.url(), ", 'token': '${file:token}'");
        flow.server = usual;
        COMPARE_TEXT(flow.lookUpA("one"), "first\n");
        server.post("__default/one", "2", "'type': 'map', 'map': {'a': 'second'}");
        COMPARE_TEXT(flow.lookUpA("one"), "second\n");
        VERIFY_SAYS(flow.lookUpA("onr"), "Did you mean \"one\"?");
        flow.lookups = "'one': {'type': 'map', 'map': {'a': 'own'}}";
        COMPARE_TEXT(flow.lookUpA("one"), "own\n");
        flow.lookups = "";
        flow.server = usual + ", 'tier': 'none'";
        VERIFY_SAYS(flow.lookUpA("one"), "has no tier \"none\"");
        flow.server = serverAt(server.url(), ", 'token': '${secret:WRONG}'");
        VERIFY_SAYS(flow.lookUpA("one"), "refuses the request, with status 401");

        server.kill();
        flow.server = usual;
        VERIFY_SAYS(flow.lookUpA("one"), "second\nthe named lookup \"one\" comes from a snapshot that is ");
        VERIFY_SAYS(flow.lookUpA("a/b"), "${env:HOME}\nthe named lookup");
        VERIFY_SAYS(flow.lookUpA("new"), "it is not in the snapshot");
        flow.server = usual + ", 'tier': 'other'";
        VERIFY_SAYS(flow.lookUpA("one"), "there is no snapshot to run from");
        COMPARE_TEXT(
            flow.shell("grep -rc " + token + " state | grep -v :0; find state/lookup-snapshots -perm /077"),
            "status 0\n");

        // A damaged snapshot is never used, and mends itself.
        flow.server = usual;
        flow.shell("sed -i s/second/secnod/ state/lookup-snapshots/*/*.json");
        VERIFY_SAYS(flow.lookUpA("one"), "no whole snapshot");
        server.start();
        COMPARE_TEXT(flow.lookUpA("one"), "second\n");
        server.kill();
        VERIFY_SAYS(flow.lookUpA("one"), "second\nthe named lookup");
    }

    void fetchesSideBySideWithRetriesAndOnlyWhatChanged() {
        const std::string entries = json("{'a':'b'}");
        std::atomic<bool> failsOnce = true;
        const WebServer server([&](const WebRequest& request) -> WebReply {
            if (request.path().starts_with(RunningServer::introspect))
                return failsOnce.exchange(false) ? WebReply{503} : WebReply{200, entries, {}, 100};
            const std::string status = "{'loaded': true, 'digest': '" + contentDigest(entries) + "'";
            return {200, json("{'x': " + status + "}, 'y': " + status + "}, 'z': " + status +
                              ", 'ageMs': 7300000, 'error': 'no database'}, 'late': {'loaded': false}}")};
        });
        LookingFlow flow("");
        flow.server = "'url': '" + server.url() + "'";
        COMPARE_TEXT(flow.lookUpA("x"), "b\n");
        QVERIFY(server.mostAtOnce() >= 2);
        QCOMPARE(server.requests().size(), 5);
        VERIFY_SAYS(flow.lookUpA("z"), "b\nthe named lookup \"z\" was loaded 2 hours ago");
        QCOMPARE(server.requests().size(), 6);
        VERIFY_SAYS(flow.lookUpA("late"), "it is still loading");
    }

    void readsASnapshotOfFormat1() {
        const WebServer down([](const WebRequest&) { return WebReply{503}; });
        LookingFlow flow("");
        const std::string folder =
            "state/lookup-snapshots/" + contentDigest(down.url() + "/\n__default") + '/';
        QDir(flow.path("").c_str()).mkpath(folder.c_str());
        flow.write(folder + "86a54abefa460586501f4ddb0cf0def0.json", json("{'a':'kept'}"));
        const int64_t saved = QDateTime::currentDateTimeUtc().addDays(-3).toMSecsSinceEpoch();
        flow.write(folder + "index.json",
                   json("{'format': 1, 'tier': '__default', 'lookups': {'m': {'entries': "
                        "'86a54abefa460586501f4ddb0cf0def0', 'injective': true, 'savedMs': " +
                        std::to_string(saved) + "}}}"));
        flow.server = serverAt(down.url() + '/');
        VERIFY_SAYS(flow.lookUpA("m"),
                    "kept\nthe named lookup \"m\" comes from a snapshot that is 3 days old");
        flow.server = serverAt(down.url(), ", 'maxSnapshotAgeMs': 86400000");
        VERIFY_SAYS(flow.lookUpA("m"), "its snapshot is 3 days old");
    }

    void takesATierOverTls() {
        LookingFlow flow("");
        flow.shell("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test "
                   "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem");
        RunningServer server(flow);
        server.post("__default/m", "1", "'type': 'map', 'map': {'a': 'b'}");
        server.kill();
        const RunningServer secure(flow, {"--tls-cert", "cert.pem", "--tls-key", "key.pem"});
        flow.server = serverAt("https" + secure.url().substr(4), ", 'caFile': 'cert.pem'");
        COMPARE_TEXT(flow.lookUpA("m"), "b\n");
    }
};

ROWFLOW_SUITE(RemoteLookupsTest)

}

#include "remote_lookups_test.moc"
