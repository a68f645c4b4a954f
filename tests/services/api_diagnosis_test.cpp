#include "analysis/diagnosis_words.h"
#include "tests/services/mock_org.h"

namespace rowflow::test {
namespace {

WebReply knowsAnnAndBo(const WebRequest& request) {
    const bool knows = request.path() == "/ann" || request.path() == "/bo";
    return {knows ? 200 : 404, knows ? json("{'v': '" + request.path().substr(1) + "'}") : ""};
}

const std::string reader = "{'id': 'r', 'type': 'readCsv', 'path': 'in.csv'}, ";

std::string apiLookup(const std::string& id, const std::string& more = "") {
    return "{'id': '" + id +
           "', 'type': 'lookup', 'lookupConnectionId': 'api', 'path': '/{{key}}', "
           "'keys': [{'expression': 'k'}], 'fields': ['v']" +
           more + '}';
}

Diagnosis diagnosisIn(const ServiceFlow& flow, const std::string& nodes, uint64_t requests = 0) {
    flow.write("in.csv", "k,n\nann,1\nann,2\nBo,3\n,4\nzed,5\n");
    return diagnose(flow.flowOf(nodes), "m", builtinRegistry(), flow.environment(), {.requests = requests});
}

}

class ApiDiagnosisTest : public QObject {
    Q_OBJECT

private slots:
    void noRequestIsMadeUnasked() {
        const WebServer server(knowsAnnAndBo);
        const Diagnosis diagnosis = diagnosisIn(ServiceFlow(server), reader + apiLookup("m"));
        COMPARE_TEXT(server.targets(), "");
        COMPARE_TEXT(headlineOf(diagnosis), "5 rows: 0 matched, 1 missed, 4 not checked.");
        VERIFY_SAYS(diagnosis.notes.back(), "4 rows with 3 keys, which would take about 3 requests");
        QVERIFY(diagnosis.needsRequests && !diagnosis.isComplete && !diagnosis.duplicates);
    }

    void theAllowedRequestsGoToTheCommonestKeysFirst() {
        const WebServer server(knowsAnnAndBo);
        const Diagnosis diagnosis = diagnosisIn(ServiceFlow(server), reader + apiLookup("m"), 1);
        COMPARE_TEXT(server.targets(), "/ann");
        COMPARE_TEXT(headlineOf(diagnosis), "5 rows: 2 matched, 1 missed, 2 not checked.");
    }

    void withEnoughRequestsTheForecastHolds() {
        const WebServer server(knowsAnnAndBo);
        const ServiceFlow flow(server);
        const Diagnosis diagnosis = diagnosisIn(flow, reader + apiLookup("m"), 100);
        QCOMPARE(diagnosis.requests, server.requests().size());
        QVERIFY(diagnosis.isComplete);
        QCOMPARE(diagnosis.causes.size(), 3U);
        const Fix fix = diagnosis.causes[1].fix.value_or(Fix());
        COMPARE_TEXT(fix.keys.compact(), json("[{'expression':'LOWER(k)'}]"));
        QCOMPARE(fix.forecast.matched, 3U);
        FlowDocument fixed = flow.flowOf(reader + apiLookup("m"));
        fixed.findNode("m")->config.set("keys", fix.keys);
        QCOMPARE(flow.run(fixed).json["nodes"]["m"]["lookup"]["matched"].toInt(), 3);
    }

    void aCacheStoreAnswersAndIsNotChanged() {
        const WebServer server(knowsAnnAndBo);
        const ServiceFlow flow(server);
        const std::string nodes = reader + "{'id': 's', 'type': 'cache', 'store': 'a', 'from': {}}, " +
                                  apiLookup("m", ", 'from': {'in': 'r.out', 'cache': 's.store'}");
        diagnosisIn(flow, nodes, 100);
        QCOMPARE(diagnosisIn(flow, nodes).today.unchecked, 4U);
        QVERIFY(flow.run(flow.flowOf(nodes)).succeeded());
        const size_t requests = server.requests().size();
        COMPARE_TEXT(headlineOf(diagnosisIn(flow, nodes)), "5 rows: 2 matched (40%), 3 missed.");
        QCOMPARE(server.requests().size(), requests);
    }

    void anEarlierLookupIsPassedByOrElseNeedsLeave() {
        const WebServer server(knowsAnnAndBo);
        const ServiceFlow flow(server);
        flow.sql("ref.db", "CREATE TABLE t(name TEXT); INSERT INTO t VALUES ('ann')");
        const auto nodesOn = [](const std::string& column) {
            return reader + apiLookup("earlier") +
                   ", {'id': 'm', 'type': 'lookup', 'lookupConnectionId': 'ref', "
                   "'table': 't', 'keys': [{'expression': '" +
                   column + "', 'column': 'name'}]}";
        };
        const Diagnosis passing = diagnosisIn(flow, nodesOn("k"));
        QCOMPARE(passing.today.matched, 2U);
        VERIFY_SAYS(passing.notes.at(0), "\"earlier\" was left out");
        const Diagnosis refused = diagnosisIn(flow, nodesOn("v"));
        VERIFY_SAYS(refused.problems.at(0).text(), "makes none unasked");
        QVERIFY(refused.needsRequests);
        COMPARE_TEXT(server.targets(), "");
        QCOMPARE(diagnosisIn(flow, nodesOn("v"), 3).today.matched, 2U);
        VERIFY_SAYS(diagnosisIn(flow, nodesOn("v"), 2).problems.at(0).text(), "than the 2");
        QVERIFY(server.requests().size() <= 5);
    }

    void aSourceOnAnApiNeedsLeave() {
        const WebServer server([](const WebRequest&) { return WebReply{200, json("[{'k': 'Ann'}]")}; });
        const ServiceFlow flow(server);
        const std::string nodes = reader +
                                  "{'id': 'h', 'type': 'readHttp', 'connectionId': 'api', 'path': '/all'}, "
                                  "{'id': 'm', 'type': 'join', 'from': {'left': 'r.out', 'right': 'h.out'}, "
                                  "'keys': [{'left': 'k', 'right': 'k'}]}";
        QVERIFY(diagnosisIn(flow, nodes).needsRequests);
        COMPARE_TEXT(server.targets(), "");
        QVERIFY(diagnosisIn(flow, nodes, 1).causes.at(1).cause == Cause::Case);
    }

    void salesforceIsQueriedOnlyWithLeave() {
        const MockOrg org;
        const ServiceFlow flow(org.connection());
        const std::string nodes =
            reader + "{'id': 'm', 'type': 'lookup', 'lookupConnectionId': 'api', 'table': 'Account', "
                     "'keys': [{'expression': 'k', 'column': 'Name'}], 'fields': ['Id']}";
        QCOMPARE(diagnosisIn(flow, nodes).today.unchecked, 4U);
        QVERIFY(org.queries().empty());
        const Diagnosis diagnosis = diagnosisIn(flow, nodes, 1);
        COMPARE_TEXT(headlineOf(diagnosis), "5 rows: 0 matched (0%), 5 missed.");
        QCOMPARE(org.queries().size(), 1U);
    }

    void anOutageIsNoMiss() {
        const WebServer server([](const WebRequest&) { return WebReply{500}; });
        const Diagnosis diagnosis = diagnosisIn(ServiceFlow(server, "'retries': 0"),
                                                reader + apiLookup("m", ", 'onBackendError': 'miss'"), 9);
        VERIFY_SAYS(diagnosis.problems.at(0).text(), "500");
    }
};

ROWFLOW_SUITE(ApiDiagnosisTest)

}

#include "api_diagnosis_test.moc"
