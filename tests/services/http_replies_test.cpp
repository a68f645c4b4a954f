#include "tests/services/service_flow.h"

namespace rowflow::test {
namespace {

std::string reading(const std::string& members = "") {
    return "{'type': 'readHttp', 'connectionId': 'api', 'path': '/r', 'recordPath': 'd'" + members + '}';
}

/// A page with the record 1, and these members around it.
WebReply firstPage(const std::string& members, const std::vector<std::string>& headers = {}) {
    return {200, "{'d': [{'id': 1, 'v': 'a'}]" + (members.empty() ? "" : ", " + members) + '}', headers};
}

const WebReply secondPage{200, "{'d': [{'id': 2, 'v': 'b'}]}"};
const std::string bothRecords = "id,v\n1,a\n2,b\n";
const std::string inBatches = "'path': '/r?{{keys}}', 'recordPath': 'd', 'keys': [{'expression': 'k', "
                              "'column': 'id'}], 'fields': ['v']";

std::string readOf(const std::map<std::string, WebReply>& replies, const std::string& members = "") {
    const WebServer server(serving(replies));
    return ServiceFlow(server, "'retries': 0").csv(reading(members));
}

std::string lookupOf(const std::string& body, const std::string& members,
                     const std::string& connection = "") {
    const WebServer server(serving({{"/a", {200, body}}}));
    return ServiceFlow(server, connection)
        .lookUp("k\na\n", "'path': '/{{key}}', 'keys': [{'expression': 'k'}], " + members);
}

}

/// What a reply says about itself: that there is more, or that it is an error.
class HttpRepliesTest : public QObject {
    Q_OBJECT

private slots:
    void aLinkToTheNextPageIsFollowedUnasked() {
        for (const WebReply& first :
             {firstPage("", {"Link: </two>; rel=next"}), firstPage("'count': 2, 'next': '/two'"),
              firstPage("'@odata.nextLink': '/two'"), firstPage("'links': {'self': '/r', 'next': '/two'}"),
              firstPage("'_links': {'next': {'href': '/two'}}"),
              firstPage("'links': [{'rel': 'next', 'href': '/two'}]"),
              firstPage("'meta': {'pagination': {'next_page_url': '/two'}}"),
              firstPage("'hydra:view': {'hydra:next': '/two'}")}) {
            const WebServer server(serving({{"/r", first}, {"/r?1,2", first}, {"/two", secondPage}}));
            const ServiceFlow flow(server);
            COMPARE_TEXT(flow.csv(reading()), bothRecords);
            COMPARE_TEXT(flow.lookUp("k\n1\n2\n", inBatches), "k,v\n1,a\n2,b\n");
            COMPARE_TEXT(flow.csv(reading(", 'paging': 'none'")), "id,v\n1,a\n");
        }
    }

    void anyOtherSignOfMoreIsAFailureOnEveryPath() {
        for (const auto& [first, place] : std::vector<std::pair<WebReply, std::string>>{
                 {firstPage("'nextPageToken': 'x'"), "nextPageToken"},
                 {firstPage("'has_more': true"), "has_more"},
                 {firstPage("'next': 2"), "next"},
                 {firstPage("'cursor': 'x'"), "cursor"},
                 {firstPage("'offset': 'itr/rec'"), "offset"},
                 {firstPage("'response_metadata': {'next_cursor': 'x'}"), "response_metadata.next_cursor"},
                 {firstPage("'pageInfo': {'hasNextPage': true, 'endCursor': 'x'}"), "pageInfo.endCursor"},
                 {firstPage("'LastEvaluatedKey': {'id': 1}"), "LastEvaluatedKey"},
                 {firstPage("'total': 100"), "counts 100 records, and 1 came"},
                 {firstPage("'meta': {'total_pages': 2}"), "meta.total_pages"},
                 {firstPage("'last': false"), "last"},
                 {firstPage("'meta': {'results': {'total': 9}}"), "meta.results.total"},
                 {firstPage("'moreResult': true"), "moreResult"},
                 {firstPage("'nhits': 9"), "nhits"},
                 {firstPage("", {"Next-Range: id ]1.."}), "next-range"},
                 {firstPage("", {"Sforce-Locator: MTAw"}), "sforce-locator"},
                 {firstPage("", {"CB-AFTER: 5"}), "cb-after"},
                 {{206, firstPage("").body}, "status 206"},
                 {firstPage("'recordsTotal': 6"), "recordsTotal"},
                 {firstPage("'_scroll_id': 'x'"), "_scroll_id"},
                 {firstPage("'bookmark': 'x'"), "bookmark"},
                 {firstPage("", {R"(X-Pagination: {"TotalCount":6,"HasNext":true})"}), "x-pagination"},
                 {firstPage("'next': 'https://elsewhere.invalid/two'"), "next"},
                 {firstPage("", {"X-Total-Count: 2"}), "x-total-count"},
                 {firstPage("", {"Content-Range: 0-0/2"}), "content-range"}}) {
            const WebServer server(serving({{"/r", first}, {"/r?1,2", first}, {"/1", first}}));
            const ServiceFlow flow(server);
            for (const std::string& message : {flow.csv(reading()), flow.lookUp("k\n1\n2\n", inBatches),
                                               flow.lookUpKeys("1\n", "'recordPath': 'd'")}) {
                VERIFY_SAYS(message, place);
                VERIFY_SAYS(message, "Set \"paging\"");
            }
            COMPARE_TEXT(flow.lookUpKeys("1\n", "'recordPath': 'd', 'onMultiple': 'first'"), "k,v\n1,a\n");
        }
        VERIFY_SAYS(lookupOf("{'id': 1, 'tags': {'nodes': [1], 'pageInfo': {'hasNextPage': true}}}",
                             "'fields': ['tags.nodes']"),
                    "Set \"paging\"");
    }

    void aSearchThatDidNotFinishIsAFailure() {
        VERIFY_SAYS(readOf({{"/r", firstPage("'timed_out': true")}}), "timed_out");
        VERIFY_SAYS(readOf({{"/r", firstPage("'_shards': {'total': 2, 'failed': 1}")}}), "_shards.failed");
        COMPARE_TEXT(readOf({{"/r", firstPage("'timed_out': false, '_shards': {'total': 5, 'failed': 0}",
                                              {"Sforce-Locator: null"})}}),
                     "id,v\n1,a\n");
        COMPARE_TEXT(readOf({{"/r", {206, firstPage("").body, {"Content-Range: 0-0/1"}}}}), "id,v\n1,a\n");
    }

    void aLookupsFieldsAreOrderedByValue() {
        const WebServer server(serving({{"/a", {200, "{'v': 9}"}}, {"/b", {200, "{'v': 100}"}}}));
        COMPARE_TEXT(
            ServiceFlow(server).csv(
                "{'type': 'rows', 'columns': ['k'], 'rows': [['a'], ['b']]}, {'type': 'lookup', "
                "'lookupConnectionId': 'api', 'path': '/{{key}}', 'keys': [{'expression': 'k'}], "
                "'fields': ['v']}, {'type': 'aggregate', 'fields': [{'name': 'v', 'expression': 'MAX(v)'}]}"),
            "v\n100\n");
    }

    void aLastPageAndARecordsOwnFieldsAreNoSigns() {
        for (const char* members :
             {"'next': null, 'count': 1", "'next_cursor': '', 'has_more': false", "'next_cursor': 0",
              "'recordsTotal': 6, 'recordsFiltered': 1", "'_scroll_id': 'x', 'total': 1",
              "'pageInfo': {'hasNextPage': false, 'endCursor': 'x'}", "'links': {'next': {'href': null}}",
              "'id': 9, 'total': 250, 'next': '/orders/10', 'done': false, 'status': 'failed'",
              "'total': 250, 'currency': 'EUR'", "'name': 'nightly', 'status': 'failed', 'count': 40",
              "'nextSyncToken': 'x', 'next_billing_date': '2026-01-01'",
              "'error': null, 'errors': [], 'status': 'ok'", "'errcode': 0, 'error': 'fine'"})
            COMPARE_TEXT(readOf({{"/r", firstPage(members)}}), "id,v\n1,a\n");
        COMPARE_TEXT(readOf({{"/r", {200, "{'d': [{'next': '/two', 'error': 'x', 'ok': false}]}"}}}),
                     "next,error,ok\n/two,x,false\n");
        COMPARE_TEXT(lookupOf("{'v': 1, 'tags': ['x'], 'next': '/b', 'total': 9, 'pages': 320}",
                              "'fields': ['v', 'tags.0', 'next']"),
                     "k,v,tags.0,next\na,1,x,/b\n");
    }

    void pagingThatIsSetWronglyOrEndsEarlyIsAFailure() {
        const auto byCursor = [](const std::string& path) {
            return ", 'paging': {'type': 'cursor', 'nextPath': '" + path + "'}";
        };
        VERIFY_SAYS(readOf({{"/r", firstPage("'meta': {'next': 'x'}")}}, byCursor("nxt")), "\"meta.next\"");
        VERIFY_SAYS(readOf({{"/r", firstPage("'resume_from': 'x'")}}, byCursor("resume_form")),
                    "paging.nextPath");
        VERIFY_SAYS(readOf({{"/r", firstPage("'next': '/two'")}}, ", 'paging': 'link'"), "Set \"paging\"");
        const WebServer single(serving({{"/r", firstPage("")}}));
        const ServiceFlow flow(single);
        const auto warnings = [&](const std::string& path) {
            return flow.run(flow.flowOf(reading(byCursor(path)) + ", {'type': 'writeCsv', 'path': 'out'}"))
                .json.compact();
        };
        VERIFY_SAYS(warnings("resume"), "only one page was read");
        QVERIFY(warnings("nextPageToken").find("only one page") == std::string::npos);

        const std::map<std::string, WebReply> capped{{"/r?offset=0", firstPage("'total': 3")},
                                                     {"/r?offset=1", {200, "{'d': [], 'total': 0}"}}};
        VERIFY_SAYS(readOf(capped, ", 'paging': 'offset'"), "counts 3 records, and 1 came");
        COMPARE_TEXT(readOf(capped, ", 'paging': {'type': 'offset', 'ignoreTotal': true}"), "id,v\n1,a\n");
        VERIFY_SAYS(readOf({{"/r?page=1", firstPage("'has_more': true")}}, ", 'paging': 'page'"), "has_more");
        VERIFY_SAYS(
            readOf({{"/r?page=1", firstPage("")}, {"/r?page=2", {200, "{'d': null, 'error': 'slow down'}"}}},
                   ", 'paging': 'page'"),
            "slow down");
        VERIFY_SAYS(
            readOf({{"/r?page=1", firstPage("")}, {"/r?page=2", {200, "{'d': [], 'meta': {'code': 429}}"}}},
                   ", 'paging': 'page'"),
            "but with an error");
    }

    void noPageIsLostOrDoubledWhereverTheCountStarts() {
        COMPARE_TEXT(
            readOf({{"/r?page=0", firstPage("'total': 2")}, {"/r?page=1", secondPage}}, ", 'paging': 'page'"),
            bothRecords);
        COMPARE_TEXT(readOf({{"/r?page=0", firstPage("")}}, ", 'paging': 'page'"), "id,v\n1,a\n");
        const auto from1 = [](const WebReply& zero) {
            return readOf(
                {{"/r?page=0", zero}, {"/r?page=1", firstPage("'total': 2")}, {"/r?page=2", secondPage}},
                ", 'paging': 'page'");
        };
        for (const WebReply& zero : {firstPage(""), WebReply{400}, WebReply{500}, WebReply{200, "{'d': []}"},
                                     WebReply{200, "{'error': 'page starts at 1'}"},
                                     WebReply{200, "{'d': [{'id': 2, 'v': 'b'}], 'page': 2}"}})
            COMPARE_TEXT(from1(zero), bothRecords);
        VERIFY_SAYS(from1(secondPage), "paging.start");
        VERIFY_SAYS(from1({200, "{'d': [{'id': 1, 'v': 'changed'}]}"}), "paging.start");
        VERIFY_SAYS(from1({503}), "status 503");
        VERIFY_SAYS(readOf({}, ", 'paging': 'page'"), "status 404");

        const WebServer server([](const WebRequest& request) {
            return WebReply{200, request.parameter("page") == "1" ? json("{'v': 1}") : "[]"};
        });
        VERIFY_SAYS(ServiceFlow(server, "'concurrency': 1").lookUpKeys(numberLines(20), "'paging': 'page'"),
                    "20,1\n");
        QVERIFY(server.requests().size() < 50);
    }

    void aListThatMovesUnderItsPagesDoesNotPassUnsaid() {
        const auto printed = [](const std::string& first, const std::string& second) {
            const WebServer server(serving({{"/r?page=1", {200, first}}, {"/r?page=2", {200, second}}}));
            const ServiceFlow flow(server);
            flow.write("f.flow.json",
                       formatFlow(flow.flowOf(reading(", 'paging': {'type': 'page', 'start': 1}") +
                                              ", {'type': 'writeCsv', 'path': 'out'}")));
            return flow.shell("flowrun -q f.flow.json 2>&1; cat out");
        };
        const std::string first = "{'d': [{'id': 1}, {'id': 2}], 'total': 4}";
        VERIFY_SAYS(printed(first, "{'d': [{'id': 4}], 'total': 3}"), "fell from 4 to 3");
        const std::string pushedOn = printed(first, "{'d': [{'id': 2}, {'id': 3}, {'id': 4}], 'total': 5}");
        VERIFY_SAYS(pushedOn, "id\n1\n2\n3\n4\n");
        QVERIFY(pushedOn.find("page") == std::string::npos);
        const std::string overlapping =
            printed(first, "{'d': [{'id': 2}, {'id': 3}, {'id': 4}], 'total': 4}");
        VERIFY_SAYS(overlapping, "id\n1\n2\n3\n4\n");
        VERIFY_SAYS(overlapping, "repeats 1 record");
        VERIFY_SAYS(printed("{'d': [{'v': 1}, {'v': 2}]}", "{'d': [{'v': 2}, {'v': 3}]}"), "came out twice");
    }

    void anErrorInPlaceOfOneKeysRecordIsNoMatch() {
        VERIFY_SAYS(lookupOf("{'message': 'Not today'}", "'fields': ['v']"), "Not today");
        COMPARE_TEXT(lookupOf("{'message': 'No such user'}", "'fields': ['v'], 'onFailure': 'drop'"),
                     "k,v\n");
        COMPARE_TEXT(lookupOf("{'id': 1, 'message': 'Hello'}", "'fields': ['v']"), "k,v\na,\n");
        const auto batchWith = [](const std::string& item) {
            const WebServer server(
                serving({{"/r?1,2", {200, "{'d': [{'id': 1, 'v': 'a'}, " + item + "]}"}}}));
            return ServiceFlow(server).lookUp("k\n1\n2\n", inBatches + ", 'onFailure': 'drop'");
        };
        VERIFY_SAYS(batchWith("{'id': 2, 'error': 'broken'}"), "broken");
        COMPARE_TEXT(batchWith("{'id': 2, 'error': 'Not found'}"), "k,v\n1,a\n");
        COMPARE_TEXT(batchWith("{'id': 2, 'error': 'broken', 'v': 'b'}"), "k,v\n1,a\n2,b\n");
    }

    void theSpellingOfStringsCanBeSet() {
        COMPARE_TEXT(readOf({{"/r", {200, "{'d': [{'day': '01/02/2026'}]}"}}},
                            ", 'dateFormat': 'DD/MM/YYYY', 'types': {'day': 'date'}"),
                     "day\n2026-02-01\n");
    }

    void aCursorMayGoIntoTheBodyOrBeTheLastRecordsId() {
        const WebServer server([](const WebRequest& request) {
            const bool isSecond = Json::parse(request.body)["variables"]["after"].text() == "x";
            return WebReply{
                200, json(isSecond ? secondPage.body : firstPage("'pageInfo': {'endCursor': 'x'}").body)};
        });
        COMPARE_TEXT(ServiceFlow(server).csv(reading(
                         ", 'method': 'POST', 'body': '{`query`: `{ d }`}', 'paging': {'type': "
                         "'cursor', 'nextPath': 'pageInfo.endCursor', 'parameter': 'body.variables.after'}")),
                     bothRecords);
        COMPARE_TEXT(readOf({{"/r", firstPage("'has_more': true")},
                             {"/r?cursor=1", secondPage},
                             {"/r?cursor=2", {200, "{'d': []}"}}},
                            ", 'paging': {'type': 'cursor', 'nextPath': 'd.-1.id'}"),
                     bothRecords);
    }

    void oneUnknownKeyDoesNotMakeMissesOfItsBatch() {
        const WebServer server(serving({{"/r?1", firstPage("")}, {"/r?2", secondPage}}));
        COMPARE_TEXT(ServiceFlow(server).lookUp("k\n1\n9\n2\n", inBatches), "k,v\n1,a\n9,\n2,b\n");
    }

    void anErrorWithStatus200IsAFailureOnEveryPath() {
        for (const char* body :
             {"{'ok': false, 'error': 'quota', 'needed': 'x'}", "{'error': {'code': 7, 'message': 'quota'}}",
              "{'d': null, 'errors': [{'message': 'quota'}]}",
              "{'success': false, 'message': 'quota', 'd': []}", "{'status': 'error', 'message': 'quota'}",
              "{'code': 429, 'msg': 'quota'}",
              "{'jsonrpc': '2.0', 'id': 1, 'error': {'message': 'quota'}}"}) {
            const WebServer server([&](const WebRequest&) { return WebReply{200, json(body)}; });
            const ServiceFlow flow(server);
            for (const std::string& message :
                 {flow.lookUpKeys("a\n"), flow.lookUpKeys("a\n", "'recordPath': 'd'"),
                  flow.lookUp("k\n1\n2\n", inBatches), flow.csv(reading()),
                  flow.csv("{'type': 'readHttp', 'connectionId': 'api'}"),
                  flow
                      .run(flow.flowOf(
                          "{'type': 'rows', 'columns': ['message'], 'rows': [['a']]}, {'type': 'notify', "
                          "'channel': 'webhook', 'connectionId': 'api'}"))
                      .message}) {
                VERIFY_SAYS(message, "but with an error");
                VERIFY_SAYS(message, "quota");
            }
        }
        VERIFY_SAYS(
            lookupOf("{'data': {'v': null}, 'errors': [{'message': 'quota'}]}", "'fields': ['data.v']"),
            "quota");
        COMPARE_TEXT(lookupOf("{'d': {'v': 1}, 'errors': ['x']}", "'fields': ['v'], 'recordPath': 'd'",
                              "'errorsAreData': true"),
                     "k,v\na,1\n");
    }

    void aRecordMayTellOfAnError() {
        for (const char* body : {"{'v': 1, 'status': 'error', 'error': 'disk full'}",
                                 "{'v': 1, 'success': false}", "[{'v': 1, 'ok': false}]"})
            COMPARE_TEXT(lookupOf(body, "'fields': ['v']"), "k,v\na,1\n");
        COMPARE_TEXT(lookupOf("{'id': 7, 'status': 'failed', 'v': null}", "'fields': ['v']"), "k,v\na,\n");
        COMPARE_TEXT(lookupOf("{'status': 'failed', 'error': 'x'}", "'fields': ['status', 'error']"),
                     "k,status,error\na,failed,x\n");
        const WebServer labels(serving({{"/", {200, "{'ok': 'Fine', 'error': 'Broken'}"}}}));
        COMPARE_TEXT(ServiceFlow(labels).csv("{'type': 'readHttp', 'connectionId': 'api'}"),
                     "ok,error\nFine,Broken\n");
        COMPARE_TEXT(lookupOf("{}", "'fields': ['v'], 'onFailure': 'drop'"), "k,v\n");
    }

    void aLogInPageIsNoReceipt() {
        const WebServer server(
            serving({{"/", {303, "", {"Location: /login"}}}, {"/login", {200, "<!DOCTYPE html><form>"}}}));
        const ServiceFlow flow(server);
        VERIFY_SAYS(
            flow.run(flow.flowOf(
                         "{'type': 'rows', 'columns': ['message'], 'rows': [['a']]}, {'type': 'notify', "
                         "'channel': 'webhook', 'connectionId': 'api'}"))
                .message,
            "a web page");
    }

    void anErrorIsNeitherStoredNorRemembered() {
        const WebServer server([](const WebRequest& request) {
            return WebReply{200,
                            json(request.number % 2 == 0 ? "{'ok': false}" : "{'v': 1, 'd': [{'v': 1}]}")};
        });
        const ServiceFlow flow(server);
        const std::string nodes =
            "{'id': 'r', 'type': 'rows', 'columns': ['k'], 'rows': [['a']]}, {'id': 's', 'type': 'cache', "
            "'store': 'a', "
            "'from': {}}, {'type': 'lookup', 'lookupConnectionId': 'api', 'path': '/{{key}}', 'keys': "
            "[{'expression': "
            "'k'}], 'fields': ['v'], 'onBackendError': 'miss', 'from': {'in': 'r.out', 'cache': 's.store'}}";
        COMPARE_TEXT(flow.csv(nodes), "k,v\na,\n");
        COMPARE_TEXT(flow.csv(nodes), "k,v\na,1\n");
        QCOMPARE(flow.preview(reading()), 0U);
        QCOMPARE(flow.preview(reading()), 1U);
    }

    void aFieldThatNoRecordHasIsAWarning() {
        const WebServer server(
            serving({{"/a", {200, "{'town': 'Ulm', 'boss': null, 'tags': [], 'home': {'zip': 1}}"}},
                     {"/b", {200, "{'rare': 1}"}}}));
        const ServiceFlow flow(server);
        for (const std::string connection : {"'api'", "{'expression': '~api~'}"}) {
            flow.write("f.flow.json",
                       formatFlow(flow.flowOf("{'type': 'rows', 'columns': ['k'], 'rows': [['a'], ['b']]}, "
                                              "{'type': 'lookup', 'lookupConnectionId': " +
                                              connection +
                                              ", 'path': '/{{key}}', 'keys': [{'expression': 'k'}], "
                                              "'fields': ['twon', 'zip', 'boss.name', 'tags.0', 'rare']}, "
                                              "{'type': 'writeCsv', 'path': 'out'}")));
            const std::string printed = flow.shell("flowrun -q f.flow.json");
            VERIFY_SAYS(printed, "\"twon\", so it is NULL. Did you mean \"town\"?");
            VERIFY_SAYS(printed, "Did you mean \"home.zip\"?");
            QCOMPARE(QString::fromStdString(printed).count("has the field"), 2);
        }
    }
};

ROWFLOW_SUITE(HttpRepliesTest)

}

#include "http_replies_test.moc"
