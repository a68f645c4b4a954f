#include "tests/services/service_flow.h"

#include <algorithm>

namespace rowflow::test {
namespace {

std::string sending(const std::string& members) {
    return "{'type': 'readCsv', 'path': 'in.csv'}, {'id': 'send', 'type': 'writeHttp', 'connectionId': "
           "'api', " +
           members + '}';
}

std::string bodiesOf(const WebServer& server, const std::string& target) {
    std::string bodies;
    for (const WebRequest& request : server.requests())
        bodies += request.target == target ? request.body : "";
    return bodies;
}

}

class WriteHttpTest : public QObject {
    Q_OBJECT

private slots:
    void eachRowGoesOnceAndInOrderForItsAddress() {
        const WebServer server([](const WebRequest& request) {
            return WebReply{.body = request.body, .delayMs = static_cast<int>(request.number * 7 % 5)};
        });
        const ServiceFlow flow(server, "'concurrency': 8");
        std::string rows = "k,n\n";
        std::string expected = "k,n,status,reply\n";
        std::map<std::string, std::string> bodies;
        for (int n = 0; n < 120; ++n) {
            rows += fmt::format("a/{},{}\n", n % 5, n);
            expected += fmt::format("a/{0},{1},200,[{1}]\n", n % 5, n);
            bodies[fmt::format("/c/a%2F{}", n % 5)] += fmt::format("[{}]", n);
        }
        flow.write("in.csv", rows);
        COMPARE_TEXT(flow.csv(sending("'path': '/c/{{k}}', 'body': 'JSON_ARRAY(n)'")), expected);
        for (const auto& [target, sent] : bodies)
            COMPARE_TEXT(bodiesOf(server, target), sent);
        QVERIFY(server.mostAtOnce() > 1 && server.mostAtOnce() <= 5);
    }

    void aBatchHasTheRowsOfOneAddress() {
        const WebServer server([](const WebRequest&) { return WebReply(); });
        const ServiceFlow flow(server);
        flow.write("in.csv", "k,n\na,1\nb,2\na,3\na,4\n");
        flow.csv(sending("'path': '/{{k}}', 'batchSize': 2"));
        COMPARE_TEXT(bodiesOf(server, "/a"), json("[{'k':'a','n':1},{'k':'a','n':3}][{'k':'a','n':4}]"));
        COMPARE_TEXT(bodiesOf(server, "/b"), json("[{'k':'b','n':2}]"));
    }

    void onlyAKeyLetsAPostBeRepeated() {
        for (const bool hasKey : {false, true}) {
            const WebServer server([](const WebRequest& request) {
                return WebReply{.fault = request.number == 0 ? WebReply::Fault::Drop : WebReply::Fault::None};
            });
            const ServiceFlow flow(server);
            flow.write("in.csv", "n\n7\n");
            const std::string result = flow.csv(sending(hasKey ? "'idempotencyKey': 'n'" : "'path': '/'"));
            QCOMPARE(result.starts_with("n,status"), hasKey);
            QCOMPARE(server.requests().size(), hasKey ? 2U : 1U);
            COMPARE_TEXT(server.requests().back().header("idempotency-key"), hasKey ? "7" : "");
        }
    }

    void nothingIsSentIfTheRestFailsOrInAPreview() {
        const WebServer server([](const WebRequest&) { return WebReply(); });
        const ServiceFlow flow(server);
        flow.write("in.csv", "n\n" + numberLines(20'000));
        VERIFY_SAYS(
            flow.csv(sending("'path': '/'") +
                     ", {'type': 'readCsv', 'path': 'in.csv'}, {'type': 'check', 'rules': ['n < 20000']}"),
            "n < 20000");
        flow.write("send.flow.json", formatFlow(flow.flowOf(sending("'path': '/'"))));
        VERIFY_SAYS(flow.shell("flowrun preview send.flow.json send"), "status");
        QCOMPARE(server.requests().size(), 0U);
    }

    void aFlowForEachRowSendsLastToo() {
        const WebServer server([](const WebRequest&) { return WebReply(); });
        const ServiceFlow flow(server);
        flow.write("in.csv", "n\n1\n2\n");
        flow.write("send.flow.json", formatFlow(flow.flowOf(sending("'path': '/'"))));
        const std::string each = "{'type': 'readCsv', 'path': 'in.csv'}, {'type': 'flow', 'path': "
                                 "'send.flow.json', 'forEach': true},"
                                 "{'type': 'readCsv', 'path': 'in.csv'}, {'type': 'check', 'rules': ";
        VERIFY_SAYS(flow.csv(each + "['n < 2']}"), "n < 2");
        QCOMPARE(server.requests().size(), 0U);
        flow.csv(each + "['n < 3']}");
        QCOMPARE(server.requests().size(), 4U);
    }

    void aFailedRunTellsWhatItHadSent() {
        const WebServer server([](const WebRequest& request) {
            return request.number == 2 ? WebReply{422, json("{'message': 'no such tier'}")} : WebReply();
        });
        const ServiceFlow flow(server);
        flow.write("in.csv", "n\n" + numberLines(9));
        flow.write("send.flow.json", formatFlow(flow.flowOf(sending("'path': '/'"))));
        const std::string printed = flow.shell("flowrun send.flow.json --state-dir state");
        VERIFY_SAYS(printed, "no such tier");
        VERIFY_SAYS(printed, "Not taken back");
        VERIFY_SAYS(printed, "2 rows");
        QCOMPARE(server.requests().size(), 3U);
    }
};

ROWFLOW_SUITE(WriteHttpTest)

}

#include "write_http_test.moc"
