#include "tests/streams/mock_kafka.h"
#include "tests/streams/stream_flows.h"

#include <QFile>
#include <QThread>

#include <sys/stat.h>

#include <set>
#include <utility>

namespace rowflow::test {
namespace {

/// A rebalance of the mock takes as long as a session, which must outlast the 3 s of the first.
const std::string quickGroup = "`session.timeout.ms`: 4000, `heartbeat.interval.ms`: 200";

FlowDocument kafkaFlow(const MockKafka& kafka, const std::string& reader, const std::string& rest,
                       const std::string& properties = quickGroup) {
    FlowDocument flow = flowOf("{`id`: `in`, `type`: `readKafka`, `connectionId`: `k`, `topic`: `orders`" +
                               reader + "}," + rest);
    flow.connections.set("k", Json::parse(withQuotes("{`type`: `kafka`, `brokers`: `" + kafka.brokers() +
                                                     "`, `properties`: {" + properties + "}}")));
    return flow;
}

void sendOrders(MockKafka& kafka, int first, int count) {
    for (int id = first; id < first + count; ++id)
        kafka.send("orders", withQuotes(fmt::format("{{`id`:{},`buyer`:{}}}", id, id % 100)));
    kafka.flush();
}

int countOf(const FlowFolder& folder, const std::string& query) {
    return QString::fromStdString(rowsOf(folder, query)).toInt();
}

std::string somePeople(int count) {
    return fmt::format("PRAGMA journal_mode = WAL; CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT);"
                       "WITH n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < {}) "
                       "INSERT INTO people SELECT i, 'p' || i FROM n",
                       count);
}

const std::string findPerson =
    "{`id`: `find`, `type`: `lookup`, `lookupConnectionId`: `ref`, `table`: `people`, `fields`: [`name`]";
const std::string byBuyer = ", `keys`: [{`expression`: `buyer`, `column`: `id`}]";
const std::string inGroup = ", `group`: `g`";
const std::string toFile = "{`type`: `writeCsv`, `path`: `out.csv`}";

}

class KafkaTest : public QObject {
    Q_OBJECT

private slots:
    void fiveKillsLoseNothing() {
        MockKafka kafka({{"orders", 8}});
        const FlowFolder folder;
        folder.sql("ref.db", somePeople(100));
        const FlowDocument document = kafkaFlow(kafka, inGroup, findPerson + byBuyer + "}," + toTable);
        const auto newest = [&] { return countOf(folder, "SELECT max(id) FROM seen"); };
        for (int kills = 0; kills < 5; ++kills) {
            RunningFlow flow(folder, document);
            const int first = kills * 40'000;
            sendOrders(kafka, first, 5'000);
            QVERIFY2(eventually([&] { return newest() == first + 4'999; }), flow.errors().c_str());
            // The kill comes among these, a little later each time.
            sendOrders(kafka, first + 5'000, 35'000);
            QThread::msleep(kills * 15);
            flow.kill();
            // The mock then drops the dead member during the next one's rebalance, and not in a second one.
            QThread::msleep(2000);
        }
        RunningFlow last(folder, document);
        QVERIFY(eventually([&] {
            return countOf(folder, "SELECT count(DISTINCT id) FROM seen WHERE name = 'p' || buyer") ==
                   200'000;
        }));
        QVERIFY(eventually([&] { return kafka.committed("orders", "g") == 200'000; }));
        QCOMPARE(last.terminate(), 0);
    }

    void aGroupSharesThePartitionsAndTakesOver() {
        MockKafka kafka({{"orders", 4}});
        const FlowFolder folder;
        const auto member = [&](const std::string& name) {
            return kafkaFlow(kafka, inGroup,
                             "{`type`: `compute`, `fields`: [{`name`: `who`, `expression`: `'" + name +
                                 "'`}]}," + toTable);
        };
        int sent = 0;
        const auto sendUntil = [&](const std::string& query, int count) {
            return eventually([&] {
                sendOrders(kafka, std::exchange(sent, sent + 8), 8);
                return countOf(folder, query) == count;
            });
        };
        const std::string latestWriters =
            "SELECT count(DISTINCT who) FROM (SELECT who FROM seen ORDER BY id DESC LIMIT 80)";
        RunningFlow first(folder, member("a"));
        QVERIFY(sendUntil(latestWriters, 1));
        RunningFlow second(folder, member("b"));
        QVERIFY(sendUntil(latestWriters, 2));
        QCOMPARE(first.terminate(), 0);
        sendOrders(kafka, std::exchange(sent, sent + 8), 8);
        QVERIFY(eventually([&] { return countOf(folder, "SELECT count(DISTINCT id) FROM seen") == sent; }));
        QCOMPARE(second.terminate(), 0);
        QCOMPARE(kafka.committed("orders", "g"), sent);
    }

    void outagesAndRefusedCommitsAreSatOutButNotForEver() {
        MockKafka kafka({{"orders", 1}, {"copy", 1}});
        sendOrders(kafka, 0, 1);
        const FlowFolder folder;
        const auto member = [&](const std::string& group, const std::string& sinks) {
            FlowDocument flow = kafkaFlow(kafka, ", `group`: `" + group + '`', sinks,
                                          quickGroup + ", `auto.commit.interval.ms`: 600000");
            Json connection = flow.connections["k"];
            connection.set("timeoutMs", 3000);
            flow.connections.set("k", connection);
            return flow;
        };
        RunningFlow refused(folder, member("g", toOutput + ", {`type`: `writeKafka`, `connectionId`: `k`, "
                                                           "`topic`: `copy`, `from`: {`in`: `in.out`}}"));
        RunningFlow deserted(folder, member("h", toOutput));
        for (RunningFlow* flow : {&refused, &deserted})
            COMPARE_TEXT(flow->lines(1), withQuotes("{`id`:0,`buyer`:0}\n"));

        rd_kafka_mock_broker_set_down(kafka.cluster(), 1);
        QThread::msleep(200);
        rd_kafka_mock_broker_set_up(kafka.cluster(), 1);
        sendOrders(kafka, 1, 1);
        for (RunningFlow* flow : {&refused, &deserted})
            COMPARE_TEXT(flow->lines(1), withQuotes("{`id`:1,`buyer`:1}\n"));

        constexpr int16_t commitRequest = 8;
        rd_kafka_mock_push_request_errors(kafka.cluster(), commitRequest, 2,
                                          RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS,
                                          RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS);
        QCOMPARE(refused.terminate(), 0);
        COMPARE_TEXT(refused.errors(), "");
        QCOMPARE(kafka.committed("orders", "g"), 2);
        QCOMPARE(kafka.messages("copy").size(), size_t{2});

        rd_kafka_mock_broker_set_down(kafka.cluster(), 1);
        QCOMPARE(deserted.terminate(), 0);
        VERIFY_HAS(deserted.errors(), "may be read again");
    }

    void aGroupStartsFromTheLatestOfSeveralTopicsOnlyOnce() {
        MockKafka kafka({{"orders", 2}, {"returns", 1}});
        sendOrders(kafka, 0, 4);
        const FlowFolder folder;
        const auto flowWith = [&](const std::string& more) {
            FlowDocument flow = kafkaFlow(
                kafka,
                inGroup + ", `startFrom`: `latest`, `metadata`: true, `topics`: [`orders`, `returns`]" + more,
                "{`type`: `select`, `columns`: [`kafka_topic`, `id`]}, {`type`: `writeSql`, "
                "`connectionId`: `ref`, `table`: `seen`}");
            flow.nodes.front().config.remove("topic");
            return flow;
        };
        RunningFlow idle(folder, flowWith(""));
        QVERIFY2(eventually([&] { return kafka.committed("orders", "g") == 4; }), idle.errors().c_str());
        QCOMPARE(idle.terminate(), 0);

        kafka.send("returns", withQuotes("{`id`: 9}"));
        sendOrders(kafka, 4, 1);
        COMPARE_TEXT(folder.run(flowWith(", `stopAtEnd`: true")).message, "");
        COMPARE_TEXT(rowsOf(folder, "SELECT * FROM seen ORDER BY id"), "orders|4\nreturns|9\n");
    }

    void aDiagnosisReadsATopicAndCommitsNothing() {
        MockKafka kafka({{"orders", 2}});
        sendOrders(kafka, 0, 100);
        const FlowFolder folder;
        folder.sql("ref.db", somePeople(90));
        const auto diagnosisWith = [&](const std::string& keys) {
            RunningFlow flow(folder, kafkaFlow(kafka, inGroup, findPerson + keys + '}'), {"diagnose"},
                             {"find"});
            flow.wait();
            return flow.output() + flow.errors();
        };
        VERIFY_HAS(diagnosisWith(byBuyer), "100 rows: 90 matched");
        VERIFY_HAS(diagnosisWith(""), "{`expression`: `buyer`, `column`: `id`}");
        QCOMPARE(kafka.committed("orders", "g"), 0);
    }

    void backPressureKeepsTheMembershipAndEveryRow() {
        constexpr int count = 40'000;
        MockKafka kafka({{"orders", 8}});
        sendOrders(kafka, 0, count);
        const FlowFolder folder;
        QCOMPARE(::mkfifo(folder.path("pipe").c_str(), 0600), 0);
        QFile pipe(folder.path("pipe").c_str());
        QVERIFY(pipe.open(QIODevice::ReadWrite | QIODevice::Unbuffered));
        RunningFlow flow(folder,
                         kafkaFlow(kafka, inGroup, "{`type`: `writeCsv`, `path`: `pipe`, `header`: false}",
                                   quickGroup + ", `max.poll.interval.ms`: 4000"));
        QByteArray rows = pipe.read(1);
        // Past the time after which a member that does not poll is dropped.
        QThread::msleep(5000);
        QVERIFY(kafka.committed("orders", "g") < count / 2);
        int lines = 0;
        QProcess reader;
        reader.start("cat", {pipe.fileName()});
        while (lines < count && reader.waitForReadyRead(20'000)) {
            const QByteArray more = reader.readAll();
            lines += static_cast<int>(more.count('\n'));
            rows += more;
        }
        QCOMPARE(flow.terminate(), 0);
        pipe.close();
        reader.waitForFinished();
        const QList<QByteArray> all = (rows + reader.readAll()).trimmed().split('\n');
        QCOMPARE(all.size(), count);
        QCOMPARE(std::set(all.begin(), all.end()).size(), size_t{count});
        QCOMPARE(kafka.committed("orders", "g"), count);
    }

    void offsetsFollowOnlyWhatWasWritten() {
        MockKafka kafka({{"orders", 1}});
        sendOrders(kafka, 0, 10);
        const FlowFolder folder;
        const FlowDocument limited = kafkaFlow(kafka, inGroup, "{`type`: `limit`, `count`: 3}," + toTable);
        const FlowFolder::Outcome preview =
            folder.run(limited, {.taps = {{"in", "out"}}, .dryRun = true, .sampleRows = 100});
        QCOMPARE(preview.report.tapped.at({"in", "out"}).front().rows, size_t{10});
        QCOMPARE(kafka.committed("orders", "g"), 0);

        COMPARE_TEXT(folder.run(limited).message, "");
        COMPARE_TEXT(rowsOf(folder, "SELECT id FROM seen"), "0\n1\n2\n");
        QCOMPARE(kafka.committed("orders", "g"), 3);

        const std::string bounded = inGroup + ", `stopAtEnd`: true";
        const std::string replacing =
            "{`type`: `writeSql`, `connectionId`: `ref`, `table`: `t`, `mode`: `replace`}";
        VERIFY_HAS(folder.run(kafkaFlow(kafka, bounded, replacing)).message, "rows of earlier runs");
        VERIFY_HAS(folder
                       .run(kafkaFlow(kafka, bounded,
                                      "{`type`: `filter`, `condition`: `1 / (id - 7) > 0`}," + toFile))
                       .message,
                   "offset 7 of orders[0]");
        QCOMPARE(kafka.committed("orders", "g"), 3);

        COMPARE_TEXT(
            folder
                .run(kafkaFlow(kafka, bounded,
                               "{`type`: `sort`, `orderBy`: `id`}, {`type`: `limit`, `count`: 2}," + toFile))
                .message,
            "");
        COMPARE_TEXT(folder.read("out.csv"), "id,buyer\n3,3\n4,4\n");
        QCOMPARE(kafka.committed("orders", "g"), 10);
    }

    void messagesBecomeRowsOrBadRows() {
        MockKafka kafka({{"orders", 1}});
        for (const char* payload : {"{\n `id`: 12.50\n}", "{`id`: `a\nb`}", "[1]"})
            kafka.send("orders", withQuotes(payload), "k");
        kafka.send("orders", std::nullopt, "k");
        for (int id = 0; id < 3000; ++id)
            kafka.send("orders",
                       withQuotes(id == 1500 ? "{`id`: 9007199254740993, `late`: 1}" : "{`id`: 0}"));
        kafka.flush();
        const FlowFolder folder;
        const FlowFolder::Outcome outcome = folder.run(kafkaFlow(
            kafka, ", `stopAtEnd`: true, `metadata`: true",
            "{`type`: `filter`, `condition`: `id > 0`}, {`type`: `select`, `drop`: [`kafka_time`]}," +
                toFile +
                ", {`type`: `select`, `columns`: [`file`, `line`, `text`, `error_code`], `from`: {`in`: "
                "`in.error`}},"
                "{`type`: `writeCsv`, `path`: `bad.csv`, `header`: false}"));
        COMPARE_TEXT(outcome.message, "");
        COMPARE_TEXT(folder.read("out.csv"), "id,late,kafka_topic,kafka_partition,kafka_offset,kafka_key\n"
                                             "12.50,,orders,0,0,k\n9007199254740993,1,orders,0,1504,\n");
        COMPARE_TEXT(folder.read("bad.csv"),
                     withQuotes("orders[0],1,`{``id``: ``a\nb``}`,bad_row\norders[0],2,[1],bad_row\n"));
        QCOMPARE(outcome.report.nodes.front().counts.skipped, uint64_t{0});
    }

    void aTopicFeedsAnotherThroughALookupThatIsKeptCurrent() {
        MockKafka kafka({{"orders", 1}, {"names", 2}, {"named", 1}});
        kafka.send("names", "old", "1");
        kafka.send("names", "Ana", "1");
        kafka.flush();
        const FlowFolder folder;
        FlowDocument document =
            kafkaFlow(kafka, "",
                      "{`type`: `compute`, `fields`: [{`name`: `name`, `expression`: `LOOKUP(id, 'n')`}]},"
                      "{`type`: `writeKafka`, `connectionId`: `k`, `topic`: `named`, `key`: `id`}");
        document.lookups =
            Json::parse(withQuotes("{`n`: {`type`: `kafka`, `connectionId`: `k`, `topic`: `names`}}"));
        RunningFlow flow(folder, document);
        const auto comesOutAs = [&](const char* payload, const char* expected) {
            return eventually([&] {
                kafka.send("orders", withQuotes(payload));
                kafka.flush();
                const std::vector<std::string> messages = kafka.messages("named");
                return !messages.empty() && messages.back() == withQuotes(expected);
            });
        };
        QVERIFY2(comesOutAs("{`id`: 1}", "1 {`id`:1,`name`:`Ana`}"), flow.errors().c_str());
        kafka.send("names", "Bo", "1");
        QVERIFY(comesOutAs("{`id`: 1, `more`: true}", "1 {`id`:1,`name`:`Bo`,`more`:true}"));
        kafka.send("names", std::nullopt, "1");
        QVERIFY(comesOutAs("{`id`: 1}", "1 {`id`:1,`name`:null}"));
        QCOMPARE(flow.terminate(), 0);
    }

    void aRefusedDeliveryFailsTheRun() {
        MockKafka kafka({{"orders", 1}, {"copy", 1}});
        sendOrders(kafka, 0, 3);
        constexpr int16_t produceRequest = 0;
        rd_kafka_mock_push_request_errors(kafka.cluster(), produceRequest, 1,
                                          RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED);
        const FlowFolder folder;
        VERIFY_HAS(
            folder.run(kafkaFlow(kafka, "", "{`type`: `writeKafka`, `connectionId`: `k`, `topic`: `copy`}"))
                .message,
            "cannot write to `copy`");
    }

    void aQuietTopicHoldsUpNoCheck() {
        const MockKafka kafka({{"orders", 2}});
        const FlowFolder folder;
        VERIFY_HAS(folder.run(kafkaFlow(kafka, inGroup, toOutput)).message, "has no JSON objects yet");
        const FlowDocument typed = kafkaFlow(kafka, inGroup + ", `types`: {`id`: `int`}", toOutput);
        COMPARE_TEXT(folder.run(typed, {.taps = {{"in", "out"}}, .dryRun = true}).message, "");
        FlowDocument misspelt = typed;
        misspelt.nodes.front().config.set("topic", "order");
        VERIFY_HAS(folder.run(misspelt).message, "`orders`");
    }

    void propertiesCannotUndoTheSafeSettings() {
        const MockKafka kafka({{"orders", 1}});
        const FlowFolder folder;
        const auto problemWith = [&](const std::string& properties) {
            return folder
                .run(kafkaFlow(kafka, ", `stopAtEnd`: true, `types`: {`id`: `int`}", toFile, properties))
                .message;
        };
        for (const char* property : {"`enable.auto.offset.store`: true", "`acks`: 0",
                                     "`topic.request.required.acks`: 0", "`enable.idempotence`: false",
                                     "`auto.offset.reset`: `latest`", "`plugin.library.paths`: `absent`",
                                     "`ssl.engine.location`: `absent`", "`sasl.kerberos.kinit.cmd`: `true`"})
            VERIFY_HAS(problemWith(property), "cannot be set");
        COMPARE_TEXT(problemWith("`acks`: `all`, `linger.ms`: 1"), "");
        VERIFY_HAS(problemWith("`lingr.ms`: 1"), "no property `lingr.ms`");

        const Plan plan = bindFlow(kafkaFlow(kafka, "", toOutput, "`sasl.password`: `open sesame`"),
                                   builtinRegistry(), folder.environment());
        QVERIFY(plan.references->redact("say open sesame").find("sesame") == std::string::npos);
    }
};

ROWFLOW_SUITE(KafkaTest)

}

#include "kafka_test.moc"
