#include "tests/services/service_flow.h"

namespace rowflow::test {
namespace {

std::string readingWith(const std::string& members) {
    return "{'type': 'readHttp', 'connectionId': 'api', 'path': '/r', " + members + '}';
}

const std::string byKey = "'keys': [{'expression': 'k'}], 'fields': ['v'], ";
const std::string byId = "'keys': [{'expression': 'k', 'column': 'id'}], 'fields': ['v'], ";
const std::string twoMessages =
    "{'type': 'rows', 'columns': ['message'], 'rows': [['a `b` <i>\\\\'], ['-c\\nd']]}, ";

}

class HttpNodesTest : public QObject {
    Q_OBJECT

private slots:
    void aKeyIsEncodedForItsPlace() {
        const WebServer server(serving({}));
        const ServiceFlow flow(server, "'concurrency': 1");
        flow.lookUp(
            "k\n\"a+b &\"\"\r\n/\u00e9\"\n",
            byKey +
                "'method': 'PUT', 'path': '/p/{{key}}?q={{key}}', 'body': '{`a`:{{key}},`b`:`<{{key}}>`}'");
        const std::string encoded = "a%2Bb%20%26%22%0D%0A%2F%C3%A9";
        const std::string escaped = "a+b &\\\"\\r\\n/\u00e9";
        const WebRequest sent = server.requests().at(0);
        COMPARE_TEXT(sent.method + sent.target, "PUT/p/" + encoded + "?q=" + encoded);
        COMPARE_TEXT(sent.body, "{\"a\":\"" + escaped + "\",\"b\":\"<" + escaped + ">\"}");
    }

    void thePartsOfAKeyGoTogetherOrApart() {
        const WebServer server(serving({{"/x/y?both=x%1Fy", {200, "{'v': 1}"}}}));
        COMPARE_TEXT(
            ServiceFlow(server).lookUp("a,b\nx,y\nx,.\n",
                                       "'keys': [{'expression': 'a'}, {'expression': 'b'}], 'fields': ['v'],"
                                       "'method': 'DELETE', 'path': '{{key.0}}/{{key.1}}?both={{key}}'"),
            "a,b,v\nx,y,1\nx,.,\n");
        QCOMPARE(server.requests().size(), 1U);
        COMPARE_TEXT(server.requests()[0].method, "DELETE");
    }

    void aKeyThatIsNotEncodedStaysBelowTheBaseUrl() {
        const WebServer other(serving({}));
        const WebServer server(serving({}));
        const std::string host = other.url().substr(5);
        ServiceFlow(server, "'concurrency': 1")
            .lookUpKeys("a/b?c=d e#f\n../x\na/%2e%2E/x\n50%\n/own/a%20b/\n" + host + '\n',
                        "'encodeKey': false");
        COMPARE_TEXT(server.targets(), "/a/b?c=d%20e%23f /50%25 /own/a%20b/");
        COMPARE_TEXT(other.targets(), "");
    }

    void valuesArriveAsTheyWereWritten() {
        const WebServer server(serving({{"/a",
                                         {200, "{'n': 1.10, 'big': 9007199254740993, 'a.b': {'z': [1.0, "
                                               "null], 'a': '\\u00e9'}, 's': '7'}"}}}));
        const ServiceFlow flow(server);
        COMPARE_TEXT(
            flow.jsonLines("{'type': 'rows', 'columns': ['k'], 'rows': [['a']]}, {'type': 'lookup', "
                           "'lookupConnectionId': 'api',"
                           "'path': '/{{key}}', 'keys': [{'expression': 'k'}], 'fields': ['n', {'column': "
                           "'big', 'type': 'int'},"
                           "{'column': 'a.b', 'type': 'json'}, 'a.b.z.1', {'column': 's', 'type': 'json'}]}"),
            json("{'k':'a','n':'1.10','big':9007199254740993,'a.b':{'z':[1.0,null],'a':'\u00e9'},'a.b.z.1':"
                 "null,'s':'7'}\n"));
    }

    void missesAndFailuresStayApart() {
        const WebServer server(serving({{"/null", {200, "null"}},
                                        {"/none", {200, "{'d': []}"}},
                                        {"/two", {200, "{'d': [{'v': 1}, {'v': 2}]}"}},
                                        {"/html", {200, "<html>"}},
                                        {"/more", {200, "{'d': []} {}"}},
                                        {"/other", {200, "{'e': []}"}}}));
        const ServiceFlow flow(server);
        const std::string members = "'recordPath': 'd', 'onMultiple': 'all'";
        COMPARE_TEXT(flow.lookUpKeys("null\nnone\ngone\ntwo\n", members),
                     "k,v\nnull,\nnone,\ngone,\ntwo,1\ntwo,2\n");
        VERIFY_SAYS(flow.lookUpKeys("html\n", members), "not in JSON");
        VERIFY_SAYS(flow.lookUpKeys("more\n", members), "not in JSON");
        VERIFY_SAYS(flow.lookUpKeys("other\n", members), "has nothing at \"d\"");
    }

    void manyKeysFillRequestsAcrossBatchesAndFollowPages() {
        const WebServer server(
            serving({{"/u?ids=1,a%2Cb,3", {200, "[{'id': 3, 'v': 'c'}, null]", {"Link: </more>; rel=next"}}},
                     {"/more", {200, "[{'id': 'a,b', 'v': 'b'}]"}},
                     {"/u?ids=4", {200, "[{'id': 4, 'v': 'd'}]", {"Link: </lost>; rel=next"}}},
                     {"/u?ids=9", {200, "[]"}},
                     {"/u?ids=5", {200, "[{'ID': 5}]"}}}));
        const ServiceFlow flow(server);
        const std::string members = byId + "'path': '/u?ids={{keys}}', 'batchSize': 3, 'paging': 'link'";
        COMPARE_TEXT(flow.lookUp("k\n1\n\"a,b\"\n1\n3\n9\n", members, {.tuning = {2, 1}}),
                     "k,v\n1,\n\"a,b\",b\n1,\n3,c\n9,\n");
        QCOMPARE(server.requests().size(), 3U);
        VERIFY_SAYS(flow.lookUp("k\n4\n", members), "status 404");
        VERIFY_SAYS(flow.lookUp("k\n4\n", byId + "'path': '/u?ids={{keys}}'"), "leads to status 404");
        VERIFY_SAYS(flow.lookUp("k\n5\n", members), "has the key's \"id\"");
    }

    void manyKeysInABodyAreAnArray() {
        const WebServer server(serving({{"/", {200, "[]"}}}));
        for (const char* numbers : {"false", "true"})
            ServiceFlow(server).lookUp(
                "k\n1\n007\n2\n",
                byId + "'method': 'POST', 'body': '{`ids`:{{keys}}}', 'keysAsNumbers': " + numbers);
        COMPARE_TEXT(server.requests().at(0).body + server.requests().at(1).body,
                     json("{'ids':['1','007','2']}{'ids':[1,2]}"));
    }

    void badSettingsAreRefusedBeforeAnyRequest() {
        const WebServer server(serving({}));
        for (const auto& [members, words] : std::vector<std::pair<std::string, std::string>>{
                 {"'path': '/users'", "sends the key"},
                 {"'path': '/{{id}}'", "{{id}} stands for nothing"},
                 {"'path': '/{{key.1}}'", "{{key.1}} stands for nothing"},
                 {"'path': '/{{key}}/{{keys}}'", "not both"},
                 {"'path': '/{{keys}}'", "keys[0].column"},
                 {"'path': '/{{key}}', 'batchSize': 5", "batchSize"},
                 {"'path': '" + server.url() + "/{{key}}'", "whole address"},
                 {"'body': '{{key}}'", "a GET has no body"},
                 {"'method': 'POST', 'body': 'id={{key}}'", "must be JSON"}})
            VERIFY_SAYS(ServiceFlow(server).lookUp("k\na\n", byKey + members), words);
        VERIFY_SAYS(ServiceFlow(server).csv("{'type': 'readSql', 'connectionId': 'api', 'table': 't'}"),
                    "has no tables");
        VERIFY_SAYS(ServiceFlow(server).csv("{'type': 'readHttp', 'connectionId': 'ref'}"),
                    "is a sqlite connection");
        COMPARE_TEXT(server.targets(), "");
    }

    void eachKindOfPagingReadsEveryPageOnce() {
        const WebReply first{
            200,
            "{'d': [{'n': 1}, {'n': 2}], 'url': 'r?two', 'at': 'x+y'}",
            {"Link: <r?a,b>; title=\"x, <y>; rel=next\"; rel=prev, <r?two>; REL=\"last next\""}};
        const WebReply second{200, "{'d': [{'n': 2.50}], 'url': null}"};
        for (const auto& [paging, targets] : std::vector<std::pair<std::string, std::string>>{
                 {"'link'", "/r /r?two"},
                 {"{'type': 'url', 'nextPath': 'url'}", "/r /r?two"},
                 {"{'type': 'cursor', 'nextPath': 'at', 'parameter': 'after'}", "/r /r?after=x%2By"},
                 {"'page'", "/r?page=0 /r?page=1 /r?page=2"},
                 {"{'type': 'page', 'start': 1}", "/r?page=1 /r?page=2 /r?page=3"},
                 {"'offset'", "/r?offset=0 /r?offset=2 /r?offset=3"}}) {
            const WebServer server([&](const WebRequest& request) {
                WebReply reply = std::array{first, second, WebReply{200, "{'d': []}"}}.at(request.number);
                reply.body = json(reply.body);
                return reply;
            });
            COMPARE_TEXT(ServiceFlow(server).csv(
                             readingWith("'recordPath': 'd', 'paging': " + paging) +
                                 ", {'type': 'compute', 'fields': [{'name': 'm', 'expression': 'n * 2'}]}",
                             {.tuning = {2, 1}}),
                         "n,m\n1,2\n2,4\n2.50,5.00\n");
            COMPARE_TEXT(server.targets(), targets);
        }
    }

    void pagingNeitherLoopsNorLeavesTheOrigin() {
        const WebServer other(serving({}));
        const WebServer server([&](const WebRequest& request) {
            return WebReply{200,
                            json(fmt::format("{{'d': [{{'n': 1}}], 'self': '/r', 'far': '{}', 'at': {}}}",
                                             other.url(), request.number))};
        });
        const auto read = [&](const std::string& paging) {
            return ServiceFlow(server).csv(readingWith("'recordPath': 'd', 'paging': " + paging));
        };
        VERIFY_SAYS(read("{'type': 'url', 'nextPath': 'self'}"), "leads back to an earlier page");
        VERIFY_SAYS(read("{'type': 'url', 'nextPath': 'far'}"), "points to " + other.url());
        VERIFY_SAYS(read("'page'"), "seems to ignore the parameter \"page\"");
        VERIFY_SAYS(read("{'type': 'cursor', 'nextPath': 'at', 'maxPages': 3}"), "more than 3 pages");
        COMPARE_TEXT(other.targets(), "");
    }

    void whatFirstAppearsOnALaterPageIsNotLost() {
        const WebServer server(
            serving({{"/r?page=1", {200, "[{'a': 'x', 'b': null}]"}},
                     {"/r?page=2", {200, "[{'a': 5, 'b': 6, 'late': 7, 'empty': null}]"}}}));
        const auto read = [&](const std::string& types) {
            return ServiceFlow(server).jsonLines(readingWith("'paging': 'page', 'types': " + types));
        };
        VERIFY_SAYS(read("{'a': 'json'}"), "has the key \"late\"");
        VERIFY_SAYS(read("{'late': 'int'}"), "another kind of value under \"a\"");
        COMPARE_TEXT(read("{'a': 'json', 'late': 'int'}"),
                     json("{'a':'x','b':null,'late':null}\n{'a':5,'b':6,'late':7}\n"));
    }

    void aRecordThatIsNoObjectIsABadRow() {
        const WebServer server(serving({{"/r", {200, "[{'a': 1},\n7]"}}}));
        VERIFY_SAYS(ServiceFlow(server).csv(readingWith("'method': 'POST'")),
                    "line 2: the record \"7\" is not an object");
    }

    void previewsRepeatNoRequestAndRunsRememberNone() {
        const WebServer server(
            serving({{"/r?page=1", {200, "[{'a': 1}]"}}, {"/r?page=2", {200, "[{'a': 2}]"}}}));
        ServiceFlow flow(server);
        for (int edit = 0; edit < 2; ++edit)
            QCOMPARE(flow.preview(readingWith("'paging': 'page'")), 2U);
        QCOMPARE(server.requests().size(), 4U);
        COMPARE_TEXT(flow.csv(readingWith("'paging': 'page'")), "a\n1\n2\n");
        QCOMPARE(server.requests().size(), 8U);
        flow.refreshPreviews();
        QCOMPARE(flow.preview(readingWith("'paging': 'page'")), 2U);
        QCOMPARE(server.requests().size(), 12U);
    }

    void aPreviewSendsNothingThatChanges() {
        const WebServer server(serving({}));
        const ServiceFlow flow(server);
        QCOMPARE(
            flow.preview(twoMessages + "{'type': 'notify', 'channel': 'webhook', 'connectionId': 'api'}"),
            2U);
        QCOMPARE(flow.preview("{'id': 'r', 'type': 'rows', 'columns': ['k'], 'rows': [['a']]}, {'id': 'n0', "
                              "'type': 'lookup', " +
                              byKey + "'lookupConnectionId': 'api', 'method': 'DELETE', 'path': '/{{key}}'}"),
                 0U);
        COMPARE_TEXT(server.targets(), "");
    }

    void aWebhookGetsEachMessageAsTextInOrder() {
        const WebServer server(serving({{"/hook", {200, "thanks"}}}));
        const ServiceFlow flow(server);
        const std::string notify =
            twoMessages + "{'type': 'notify', 'channel': 'webhook', 'connectionId': 'api', 'path': ";
        COMPARE_TEXT(flow.run(flow.flowOf(notify + "'/hook'}")).message, "");
        COMPARE_TEXT(server.requests().at(0).body + server.requests().at(1).body,
                     json("{'text': 'a `b` <i>\\\\'}{'text': '-c\\nd'}"));
        VERIFY_SAYS(flow.run(flow.flowOf(notify + "'/gone'}")).message, "status 404");
        COMPARE_TEXT(server.targets(), "/hook /hook /gone");
    }

    void aWebhookAnnouncesAFailedRun() {
        const WebServer server(serving({{"/a", {403}}, {"/", {204}}}));
        const ServiceFlow flow(server);
        const FlowFolder::Outcome outcome = flow.run(flow.flowOf(
            "{'type': 'rows', 'columns': ['k'], 'rows': [['a']]}, {'id': 'find', 'type': 'lookup', " + byKey +
            "'lookupConnectionId': 'api', 'path': '/{{key}}'}, {'type': 'writeCsv', 'path': 'out'},"
            "{'type': 'notify', 'channel': 'webhook', 'connectionId': 'api', 'body': '{`content`: `Alert: "
            "{{message}}`}', 'from': {'in': 'find.notify'}}"));
        QCOMPARE(outcome.report.status, RunStatus::Failed);
        COMPARE_TEXT(Json::parse(server.requests().at(1).body)["content"].text() + '\n',
                     "Alert: " + outcome.message);
    }

    void theLogAndTheDesktopGetPlainText() {
        const ServiceFlow flow("");
        const auto notify = [&](const std::string& members) {
            flow.write("f.flow.json",
                       formatFlow(flow.flowOf(twoMessages + "{'type': 'notify', " + members + '}')));
            return flow.shell("chmod +x notify-send; PATH=$PWD:$PATH flowrun -q f.flow.json; cat shown");
        };
        flow.write("notify-send", "#!/bin/bash\nprintf '%s|' \"${@:2}\" >>shown\n");
        flow.write("shown", "");
        COMPARE_TEXT(notify("'channel': 'log'"), "a \"b\" <i>\\\n-c\\nd\nstatus 0\n");
        VERIFY_SAYS(notify("'message': 'NULLIF(message, message)'"), "the message is NULL");
        COMPARE_TEXT(notify("'channel': 'desktop'"),
                     "--|Rowflow|a &quot;b&quot; &lt;i&gt;\\\\|--|Rowflow|-c\nd|status 0\n");
    }

    void theDesktopsProgramGetsNoSecret() {
        const ServiceFlow flow("'type': 'http', 'baseUrl': 'http://127.0.0.1', 'auth': {'type': 'bearer', "
                               "'token': '${env:KEY}'}");
        flow.write("f.flow.json",
                   formatFlow(flow.flowOf(
                       twoMessages + "{'type': 'notify', 'channel': 'desktop'}, "
                                     "{'type': 'rows', 'columns': ['message'], 'rows': [], 'from': {}}, "
                                     "{'type': 'notify', 'channel': 'webhook', 'connectionId': 'api'}")));
        flow.write("notify-send", "#!/bin/bash\necho $ROWFLOW_SECRET_A,$KEY,$PGPASSWORD,$OTHER >seen\n");
        COMPARE_TEXT(
            flow.shell("chmod +x notify-send; ROWFLOW_SECRET_A=one KEY=two PGPASSWORD=three OTHER=four "
                       "PATH=$PWD:$PATH flowrun -q f.flow.json; cat seen"),
            ",,,four\nstatus 0\n");
    }

    void theExampleAsksOnlyOnItsFirstRun() {
        const WebServer server(
            serving({{"/de/01067", {200, "{'places': [{'place name': 'Dresden', 'state': 'Sachsen'}]}"}}}));
        const ServiceFlow folder("");
        for (int run = 0; run < 2; ++run) {
            COMPARE_TEXT(folder.shell("flowrun -q " ROWFLOW_SOURCE_DIR
                                      "/resources/examples/api/places.flow.json -p api=" +
                                      server.url()),
                         "country,postcode,place,state\nde,01067,Dresden,Sachsen\nus,90210,,\nde,01067,"
                         "Dresden,Sachsen\nus,00000,,\nstatus 0\n");
            QCOMPARE(server.requests().size(), 3U);
        }
    }
};

ROWFLOW_SUITE(HttpNodesTest)

}

#include "http_nodes_test.moc"
