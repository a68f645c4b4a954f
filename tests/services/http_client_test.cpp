#include "tests/services/service_flow.h"

#include <QElapsedTimer>

#include <thread>

namespace rowflow::test {
namespace {

using Fault = WebReply::Fault;

const std::string found = json("{'v':'ok'}");
const std::string keysAndLookup =
    "{'type': 'readCsv', 'path': 'in.csv'}, {'type': 'lookup', 'lookupConnectionId': 'api',"
    " 'path': '/{{key}}', 'keys': [{'expression': 'k'}], 'fields': ['v']}";

WebReply ok(const WebRequest&) {
    return {200, found};
}

/// Gives the replies in turn, and then `ok`.
WebServer::Handler inTurn(const std::vector<WebReply>& replies) {
    return [replies](const WebRequest& request) {
        return request.number < replies.size() ? replies[request.number] : ok(request);
    };
}

void awaitRequests(const WebServer& server, size_t open, const std::stop_token& over) {
    while (server.mostAtOnce() < open && !over.stop_requested())
        QThread::msleep(5);
}

std::string oauthAt(const WebServer& issuer, const std::string& id) {
    return "'auth': {'type': 'oauth2', 'tokenUrl': '" + issuer.url() + "/token', 'clientId': '" + id +
           "', 'clientSecret': 'a b+c', 'scope': 'x y'}";
}

WebServer::Handler issuing(const std::string& expiresIn) {
    return [expiresIn](const WebRequest& request) {
        return WebReply{200, json(fmt::format("{{'access_token': 'token{}', 'expires_in': {}}}",
                                              request.number, expiresIn))};
    };
}

}

class HttpClientTest : public QObject {
    Q_OBJECT

private slots:
    void theConcurrencyIsReachedAndNeverPassedAcrossBatchesAndNodes() {
        WebServer server([](const WebRequest&) { return WebReply{.body = found, .delayMs = 5}; });
        server.holdUntil(20);
        const ServiceFlow flow(server, "'concurrency': 20");
        flow.write("in.csv", "k\n" + numberLines(200));
        const std::string second = "{'type': 'lookup', 'lookupConnectionId': 'api', 'path': '/again/{{key}}',"
                                   " 'keys': [{'expression': 'k'}], 'fields': [{'column': 'v', 'as': 'w'}]}";
        VERIFY_SAYS(flow.csv(keysAndLookup + ',' + second, {.tuning = {2, 3}}), "199,ok,ok\n200,ok,ok\n");
        QCOMPARE(server.requests().size(), 400U);
        QCOMPARE(server.mostAtOnce(), 20U);
    }

    void timeInTheQueueIsNotPartOfTheDeadline() {
        const WebServer server([](const WebRequest&) { return WebReply{.body = found, .delayMs = 600}; });
        VERIFY_SAYS(ServiceFlow(server, "'concurrency': 1, 'timeoutMs': 2000, 'retries': 0")
                        .lookUpKeys(numberLines(4)),
                    "4,ok\n");
    }

    void aReplyThatTricklesMeetsTheDeadline() {
        const WebServer server(inTurn({{.fault = Fault::Trickle}}));
        VERIFY_SAYS(ServiceFlow(server, "'timeoutMs': 200, 'retries': 0").lookUpKeys("a\n"),
                    "did not answer within 200 ms");
    }

    void theRateLimitSpacesRequests() {
        const WebServer server(ok);
        QElapsedTimer timer;
        timer.start();
        VERIFY_SAYS(ServiceFlow(server, "'requestsPerSecond': 20").lookUpKeys(numberLines(11)), "11,ok\n");
        QVERIFY(timer.elapsed() >= 490);
    }

    void retryAfterIsHonouredInSecondsAndAsADate() {
        for (const bool asDate : {false, true}) {
            const QDateTime start = QDateTime::currentDateTimeUtc();
            const QString when =
                asDate ? QLocale::c().toString(start.addSecs(2), "ddd, dd MMM yyyy HH:mm:ss") + " GMT" : "1";
            const WebServer server(inTurn({{429, "", {"Retry-After: " + when.toStdString()}}}));
            COMPARE_TEXT(ServiceFlow(server).lookUpKeys("a\n"), "k,v\na,ok\n");
            QVERIFY(start.msecsTo(QDateTime::currentDateTimeUtc()) >= 1000);
        }
        const WebServer server(inTurn({{503, "", {"Retry-After: 3600"}}}));
        VERIFY_SAYS(ServiceFlow(server).lookUpKeys("a\n"), "a wait of 3600 s");
    }

    void onlyFaultsThatMayPassAreRetried() {
        const WebServer passing(
            [](const WebRequest& request) { return WebReply{std::stoi(request.target.substr(1))}; });
        const ServiceFlow flow(passing, "'retries': 1");
        COMPARE_TEXT(flow.lookUpKeys("408\n500\n502\n503\n504\n400\n403\n501\n", "'onBackendError': 'miss'")
                         .substr(0, 9),
                     "k,v\n408,\n");
        QCOMPARE(passing.requests().size(), 13U);
        VERIFY_SAYS(flow.lookUpKeys("502\n"), "status 502, after 2 tries");
    }

    void aBodyThatIsCutShortIsNoAnswer() {
        const WebReply cut{.body = json("{'v':'stale'}"), .fault = Fault::CutShort};
        const WebServer server(inTurn({cut, cut}));
        VERIFY_SAYS(ServiceFlow(server, "'retries': 0").lookUpKeys("a\n"), "before its reply was complete");
        COMPARE_TEXT(ServiceFlow(server).lookUpKeys("a\n"), "k,v\na,ok\n");
    }

    void theLimitOnAReplyAppliesOnceItIsUnpacked() {
        const QByteArray packed = qCompress(QByteArray(12 << 20, ' ') + found.c_str()).mid(4);
        const WebServer server([&](const WebRequest&) {
            return WebReply{200, packed.toStdString(), {"Content-Encoding: deflate"}};
        });
        COMPARE_TEXT(ServiceFlow(server).lookUpKeys("a\n"), "k,v\na,ok\n");
        VERIFY_SAYS(ServiceFlow(server, "'maxReplyMb': 1").lookUpKeys("a\n"), "more than 1 MB");
    }

    void aPostIsNotSentAgainWhenItsConnectionDrops() {
        for (const std::string body : {"", ", 'body': '{`id`: {{key}}}'"}) {
            const WebServer server(inTurn({{200, found}, {.fault = Fault::Drop}}));
            VERIFY_SAYS(
                ServiceFlow(server, "'concurrency': 1").lookUpKeys("a\nb\n", "'method': 'POST'" + body),
                "not sent again");
            COMPARE_TEXT(server.targets(), "/a /b");
        }
    }

    void whatMayHaveHadItsEffectIsRepeatedOnlyOnTheUsersWord() {
        const auto lookup = [](const std::string& members) {
            return "{'type': 'lookup', 'lookupConnectionId': 'api', 'path': '/{{key}}', 'keys': "
                   "[{'expression': "
                   "'message'}], 'fields': ['v'], " +
                   members + "}, {'type': 'writeCsv', 'path': 'out'}";
        };
        const std::string notify = "{'type': 'notify', 'channel': 'webhook', 'connectionId': 'api'";
        const std::string post = lookup("'method': 'POST'");
        const WebReply drop{.fault = Fault::Drop};
        for (const auto& [nodes, reply, isRepeated] : std::vector<std::tuple<std::string, WebReply, bool>>{
                 {notify + '}', {500}, false},
                 {notify + '}', {503}, false},
                 {notify + '}', drop, false},
                 {notify + '}', {503, "", {"Retry-After: 0"}}, true},
                 {notify + '}', {429}, true},
                 {notify + ", 'safeToRepeat': true}", {502}, true},
                 {post, {504}, false},
                 {post, {503}, true},
                 {lookup("'method': 'POST', 'safeToRepeat': true"), drop, true},
                 {lookup("'method': 'POST', 'body': '{`query`: `query { v }`}'"), {502}, true},
                 {lookup("'method': 'POST', 'body': '{`query`: `mutation { v }`}'"), {502}, false},
                 {lookup("'method': 'DELETE'"), drop, false},
                 {lookup("'method': 'PUT'"), {502}, false},
                 {"{'type': 'readHttp', 'connectionId': 'api', 'method': 'POST', 'from': {}}, {'type': "
                  "'writeCsv', 'path': 'out'}",
                  {502},
                  true}}) {
            const WebServer server(inTurn({reply}));
            const ServiceFlow flow(server);
            const auto outcome =
                flow.run(flow.flowOf("{'type': 'rows', 'columns': ['message'], 'rows': [['a']]}, " + nodes));
            QVERIFY2(server.requests().size() == (isRepeated ? 2U : 1U), (nodes + outcome.message).c_str());
            QCOMPARE(outcome.succeeded(), isRepeated);
            if (!isRepeated)
                VERIFY_SAYS(outcome.message, "safeToRepeat");
        }
        WebServer silent(ok);
        silent.holdUntil(1000);
        VERIFY_SAYS(ServiceFlow(silent, "'timeoutMs': 300").lookUpKeys("a\n", "'method': 'POST'"),
                    "not sent again");
        const std::string gone = WebServer(ok).url();
        VERIFY_SAYS(ServiceFlow("'type': 'http', 'retries': 1, 'baseUrl': '" + gone + "'")
                        .lookUpKeys("a\n", "'method': 'POST'"),
                    "after 2 tries");
    }

    void eachFramingOfAReplyIsReadWholeOrNotAtAll() {
        const std::string head = "HTTP/1.1 200 OK\r\n";
        const std::string zlib = qCompress(QByteArray::fromStdString(found)).mid(4).toStdString();
        const std::string gzip =
            QByteArray::fromHex("1f8b0800000000000203ab562a53b252cacf56aa050004dc18c30a000000").toStdString();
        const std::string packed = head + "Content-Encoding: gzip\r\n";
        const auto answerTo = [](const std::string& bytes) {
            const WebServer server(inTurn({{.verbatim = bytes}}));
            return ServiceFlow(server, "'retries': 0").lookUpKeys("a\n");
        };
        const std::string chunks =
            head + "Transfer-Encoding: chunked\r\n\r\n4;x=y\r\n{\"v\"\r\n6\r\n:\"ok\"}\r\n";
        const std::vector<std::string> wholes{
            "HTTP/1.1 103 Early Hints\r\nLink: </x>; rel=next\r\n\r\nHTTP/1.1 102 Busy\r\n\r\n" + head +
                "\r\n" + found,
            "HTTP/1.0 200\nA: b\n c\n\n" + found, chunks + "0\r\nTrailer: x\r\n\r\n", packed + "\r\n" + gzip,
            head + "Content-Encoding: deflate\r\n\r\n" + zlib.substr(2, zlib.size() - 6)};
        for (const std::string& whole : wholes)
            COMPARE_TEXT(answerTo(whole), "k,v\na,ok\n");
        for (const std::string& cut : {chunks, head, packed + "\r\n" + gzip.substr(0, gzip.size() - 4),
                                       packed + "Content-Length: 20\r\n\r\n" + gzip.substr(0, 20)})
            VERIFY_SAYS(answerTo(cut), "before its reply was complete");
        VERIFY_SAYS(answerTo("SSH-2.0-OpenSSH\r\n"), "not valid HTTP");
        COMPARE_TEXT(answerTo("HTTP/1.1 204 No Content\r\n\r\n"), "k,v\na,\n");
        const WebServer once(inTurn({{.verbatim = packed + "\r\n" + gzip.substr(0, 20)}}));
        COMPARE_TEXT(ServiceFlow(once).lookUpKeys("a\n"), "k,v\na,ok\n");
    }

    void aRateLimitIsWaitedForHoweverItIsTold() {
        const std::string date = "Date: Sat, 14 Mar 2026 09:30:00 GMT";
        for (const WebReply& reply : std::vector<WebReply>{
                 {429, "", {"Retry-After: 0.5"}},
                 {403, "", {"retry-after: 0.5"}},
                 {403, "", {date, "x-ratelimit-remaining: 0", "x-ratelimit-reset: 1773480600.5"}}}) {
            const WebServer server(inTurn({reply}));
            QElapsedTimer timer;
            timer.start();
            COMPARE_TEXT(ServiceFlow(server).lookUpKeys("a\n"), "k,v\na,ok\n");
            QVERIFY(timer.elapsed() >= 500);
        }
        const WebServer forbidding(
            inTurn({{403, "", {"x-ratelimit-remaining: 59", "x-ratelimit-reset: 1"}}}));
        VERIFY_SAYS(ServiceFlow(forbidding).lookUpKeys("a\n"), "may do this");
    }

    void aRefusalShowsTheServersReasonWithoutCredentials() {
        const WebServer server([](const WebRequest& request) {
            return request.path() == "/token"
                       ? WebReply{400, json("{'error': 'bad_app', 'error_description': 'no " +
                                            request.header("authorization") + "'}")}
                       : WebReply{422, json("{'errors': [{'message': 'zip is too short for " +
                                            request.header("authorization") + "'}]}")};
        });
        VERIFY_SAYS(ServiceFlow(server, "'auth': {'type': 'basic', 'user': 'ana', 'password': 'hush'}")
                        .lookUpKeys("a\n"),
                    "status 422 (zip is too short for ***)");
        VERIFY_SAYS(ServiceFlow(server, oauthAt(server, "told")).lookUpKeys("a\n"),
                    "status 400 (bad_app: no ***)");
    }

    void aServiceThatIsDownFailsTheRun() {
        const std::string gone = WebServer(ok).url();
        VERIFY_SAYS(ServiceFlow("'type': 'http', 'retries': 1, 'baseUrl': '" + gone + "'").lookUpKeys("a\n"),
                    "refused the connection, after 2 tries");
    }

    void anOutageInMidRunIsOutlastedOrFailsTheRun() {
        const WebServer flaky([](const WebRequest& request) {
            return request.number >= 20 && request.number < 30 ? WebReply{.fault = Fault::Drop} : ok(request);
        });
        QCOMPARE(QString::fromStdString(ServiceFlow(flaky, "'retries': 10").lookUpKeys(numberLines(60)))
                     .count(",ok\n"),
                 60);

        auto server = std::make_unique<WebServer>(ok);
        server->holdUntil(1000);
        const ServiceFlow flow(*server, "'retries': 1");
        const std::jthread killer([&](const std::stop_token& over) {
            awaitRequests(*server, 8, over);
            server.reset();
        });
        VERIFY_SAYS(flow.lookUpKeys(numberLines(60)), "after 2 tries");
    }

    void eachKindOfCredentialIsSent() {
        const WebServer server(ok);
        for (const char* auth : {"'type': 'basic', 'user': 'ana', 'password': 'p:w'",
                                 "'type': 'bearer', 'token': 'xyz'", "'type': 'apiKey', 'key': 'xyz'",
                                 "'type': 'apiKey', 'key': 'x+y', 'in': 'query', 'name': 'key'"})
            COMPARE_TEXT(
                ServiceFlow(server, fmt::format("'auth': {{{}}}, 'headers': {{'X-Team': 'red'}}", auth))
                    .lookUpKeys("a\n"),
                "k,v\na,ok\n");
        const std::vector<WebRequest> sent = server.requests();
        COMPARE_TEXT(sent[0].header("authorization"), "Basic YW5hOnA6dw==");
        COMPARE_TEXT(sent[1].header("authorization"), "Bearer xyz");
        COMPARE_TEXT(sent[2].header("x-api-key"), "xyz");
        COMPARE_TEXT(sent[3].target + sent[3].header("x-team"), "/a?key=x%2Byred");
    }

    void aHeaderCannotHoldALineBreak() {
        const WebServer server(ok);
        VERIFY_SAYS(ServiceFlow(server, "'headers': {'X-A': 'b\\r\\nX-C: d'}").lookUpKeys("a\n"),
                    "line break");
        COMPARE_TEXT(server.targets(), "");
    }

    void aFailureHoldsNoSecret() {
        const WebServer server([](const WebRequest& request) {
            return WebReply{401, request.target + request.header("x-a"), {"WWW-Authenticate: Basic realm=x"}};
        });
        const std::string message = ServiceFlow("'type': 'http', 'baseUrl': '" + server.url() +
                                                "/hush?sig=hush', 'headers': {'X-A': 'hush'}")
                                        .lookUpKeys("a\n");
        VERIFY_SAYS(message, "***). Check \"auth\"");
        QVERIFY(message.find("hush") == std::string::npos);
        COMPARE_TEXT(server.targets(), "/hush/a?sig=hush");
    }

    void redirectsStayOnTheOriginAndCookiesAreNotKept() {
        const WebServer other(ok);
        const WebServer server([&](const WebRequest& request) {
            const std::map<std::string, std::string> moves{
                {"/near", "/here"}, {"/far", other.url()}, {"/loop", "loop"}};
            return moves.contains(request.target)
                       ? WebReply{302, "", {"Location: " + moves.at(request.target), "Set-Cookie: a=b"}}
                       : ok(request);
        });
        const ServiceFlow flow(server, "'auth': {'type': 'bearer', 'token': 'xyz'}");
        COMPARE_TEXT(flow.lookUpKeys("near\n"), "k,v\nnear,ok\n");
        COMPARE_TEXT(server.requests()[1].header("authorization") + server.requests()[1].header("cookie"),
                     "Bearer xyz");
        VERIFY_SAYS(flow.lookUpKeys("far\n"), "points to " + other.url());
        VERIFY_SAYS(flow.lookUpKeys("loop\n"), "redirects without end");
        VERIFY_SAYS(flow.lookUpKeys("near\n", "'method': 'POST'"), "redirects a POST");
        COMPARE_TEXT(other.targets(), "");
    }

    void oneTokenIsSharedAndRenewedWhenItIsRefused() {
        const WebServer issuer(issuing("3600"));
        const WebServer server([](const WebRequest& request) {
            return request.number >= 20 && request.header("authorization") == "Bearer token0" ? WebReply{401}
                                                                                              : ok(request);
        });
        const ServiceFlow flow(server, oauthAt(issuer, "shared"));
        VERIFY_SAYS(flow.lookUpKeys(numberLines(60)), "60,ok\n");
        VERIFY_SAYS(flow.lookUpKeys("a\n"), "a,ok\n");
        QCOMPARE(issuer.requests().size(), 2U);
        COMPARE_TEXT(issuer.requests()[0].body, "grant_type=client_credentials&scope=x%20y");
        COMPARE_TEXT(issuer.requests()[0].header("authorization"),
                     "Basic " + QByteArray("shared:a%20b%2Bc").toBase64().toStdString());
    }

    void aTokenIsRenewedBeforeItExpires() {
        const WebServer issuer(issuing("'1'"));
        const WebServer server(ok);
        VERIFY_SAYS(
            ServiceFlow(server, oauthAt(issuer, "brief") + ", 'requestsPerSecond': 1.1").lookUpKeys("a\nb\n"),
            "b,ok\n");
        QVERIFY(server.requests()[0].header("authorization") != server.requests()[1].header("authorization"));
    }

    void badCredentialsAreNotTriedOverAndOver() {
        const WebServer refusing([](const WebRequest&) {
            return WebReply{401, json("{'error': 'invalid_client'}")};
        });
        VERIFY_SAYS(ServiceFlow(refusing, oauthAt(refusing, "wrong")).lookUpKeys(numberLines(100)),
                    "log-in with status 401 (invalid_client)");
        COMPARE_TEXT(refusing.targets(), "/token");

        const WebServer issuer(issuing("3600"));
        VERIFY_SAYS(ServiceFlow(refusing, oauthAt(issuer, "useless"))
                        .lookUpKeys(numberLines(100), "'onBackendError': 'miss'"),
                    "100,\n");
        QCOMPARE(issuer.requests().size(), 2U);
    }

    void aCertificateMustBeTrustedAndNameTheHost() {
        const auto certify = [](const ServiceFlow& folder, const std::string& address) {
            folder.shell(
                "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out cert.pem "
                "-addext subjectAltName=IP:" +
                address);
            return std::make_unique<WebServer>(ok, folder.path("cert.pem"), folder.path("key.pem"));
        };
        const ServiceFlow files("");
        const std::string trusting = "'caFile': '" + files.path("cert.pem") + "'";
        std::unique_ptr<WebServer> server = certify(files, "127.0.0.1");
        VERIFY_SAYS(ServiceFlow(*server).lookUpKeys("a\n"), "certificate that is not trusted");
        COMPARE_TEXT(server->targets(), "");
        COMPARE_TEXT(ServiceFlow(*server, trusting).lookUpKeys("a\n"), "k,v\na,ok\n");
        server = certify(files, "127.0.0.2");
        VERIFY_SAYS(ServiceFlow(*server, trusting).lookUpKeys("a\n"), "certificate that is not trusted");
    }

    void aClientCertificateIsShownAndOpenSslsVariableIsObeyed() {
        const ServiceFlow files("");
        files.shell("for name in server client; do openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=$name "
                    "-keyout $name.key -out $name.pem -addext subjectAltName=IP:127.0.0.1; done");
        const WebServer server(ok, files.path("server.pem"), files.path("server.key"),
                               files.path("client.pem"));
        const std::string certificate = "'clientCertificate': '" + files.path("client.pem") + "'";
        VERIFY_SAYS(ServiceFlow(server, certificate).lookUpKeys("a\n"), "clientKey");
        ServiceFlow(server, "'retries': 0, 'caFile': '" + files.path("server.pem") + "'").lookUpKeys("a\n");
        COMPARE_TEXT(server.targets(), "");
        const ServiceFlow flow(server,
                               certificate + ", 'clientKey': '${file:" + files.path("client.key") + "}'");
        flow.write("in.csv", "k\nc\n");
        flow.write("f.flow.json",
                   formatFlow(flow.flowOf(keysAndLookup + ", {'type': 'writeCsv', 'path': '-'}")));
        COMPARE_TEXT(flow.shell("SSL_CERT_FILE=" + files.path("server.pem") + " flowrun -q f.flow.json"),
                     "k,v\nc,ok\nstatus 0\n");
    }

    void theProxyIsUsedExceptForLoopback() {
        const WebServer proxy(ok);
        const WebServer server(ok);
        const std::string setting = "'proxy': '" + proxy.url() + "'";
        COMPARE_TEXT(ServiceFlow(server, setting).lookUpKeys("a\n"), "k,v\na,ok\n");
        COMPARE_TEXT(
            ServiceFlow("'type': 'http', 'baseUrl': 'http://api.invalid', " + setting).lookUpKeys("b\n"),
            "k,v\nb,ok\n");
        for (const std::string& url : {server.url(), std::string("http://api.invalid")}) {
            const ServiceFlow flow("'type': 'http', 'baseUrl': '" + url + "'");
            flow.write("f.flow.json",
                       formatFlow(flow.flowOf(keysAndLookup + ", {'type': 'writeCsv', 'path': '-'}")));
            flow.write("in.csv", "k\nc\n");
            COMPARE_TEXT(flow.shell("http_proxy=" + proxy.url() + " flowrun -q f.flow.json"),
                         "k,v\nc,ok\nstatus 0\n");
        }
        COMPARE_TEXT(proxy.targets(), "http://api.invalid/b http://api.invalid/c");
        COMPARE_TEXT(server.targets(), "/a /c");
    }

    void aPostPassesAProxyThatWantsAPassword() {
        const WebServer proxy([](const WebRequest& request) {
            return request.header("proxy-authorization") == "Basic YW5hOnA6dw=="
                       ? ok(request)
                       : WebReply{407, "", {"Proxy-Authenticate: Basic realm=x"}};
        });
        const auto post = [&](const std::string& password) {
            return ServiceFlow("'type': 'http', 'baseUrl': 'http://api.invalid', 'proxy': 'http://ana@" +
                               proxy.url().substr(7) + "', 'proxyPassword': '" + password + "'")
                .lookUpKeys("a\n", "'method': 'POST', 'body': '{{key}}'");
        };
        COMPARE_TEXT(post("p:w"), "k,v\na,ok\n");
        VERIFY_SAYS(post("mistyped"), "proxyPassword");
    }

    void cancellingDropsWhatIsQueued() {
        WebServer server(ok);
        server.holdUntil(1000);
        const ServiceFlow flow(server, "'concurrency': 2");
        flow.write("in.csv", "k\n" + numberLines(50));
        const Plan plan = bindFlow(flow.flowOf(keysAndLookup + ", {'type': 'writeCsv', 'path': 'out'}"),
                                   builtinRegistry(), flow.environment());
        Run run(plan, {});
        const std::jthread canceller([&](const std::stop_token& over) {
            awaitRequests(server, 2, over);
            run.cancel();
        });
        QCOMPARE(run.execute().status, RunStatus::Cancelled);
        server.holdUntil(0);
        // This one shares the client, so it would come after anything that was still queued.
        COMPARE_TEXT(flow.lookUpKeys("last\n"), "k,v\nlast,ok\n");
        QCOMPARE(server.requests().size(), 3U);
    }

    void flowrunStopsOnASignalWithRequestsUnderWay() {
        const ServiceFlow marks("");
        WebServer server([&](const WebRequest& request) {
            marks.write("asked", "");
            return ok(request);
        });
        server.holdUntil(1000);
        const ServiceFlow flow(server);
        flow.write("in.csv", "k\n" + numberLines(50));
        flow.write("f.flow.json",
                   formatFlow(flow.flowOf(keysAndLookup + ", {'type': 'writeCsv', 'path': 'out'}")));
        COMPARE_TEXT(flow.shell("flowrun f.flow.json & until [[ -e " + marks.path("asked") +
                                " ]]; do sleep 0.02; done; kill $!; wait $!"),
                     "The run was interrupted.\nstatus 130\n");
    }
};

ROWFLOW_SUITE(HttpClientTest)

}

#include "http_client_test.moc"
