#include "tests/streams/mock_kafka.h"
#include "tests/streams/stream_flows.h"

#include <list>

namespace rowflow::test {
namespace {

using namespace std::string_literals;

/// Runs small_broker.py, which lists its commands.
class SmallBroker {
public:
    SmallBroker() {
        process_.setProcessChannelMode(QProcess::ForwardedErrorChannel);
        process_.start("python3", {ROWFLOW_SOURCE_DIR "/tests/streams/small_broker.py"});
        address_ = nextLine();
    }

    ~SmallBroker() {
        process_.closeWriteChannel();
        process_.waitForFinished();
    }

    const std::string& brokers() const { return address_; }

    void tell(const std::string& command) {
        process_.write(withQuotes(command + '\n').c_str());
        nextLine();
    }

private:
    std::string nextLine() {
        while (!process_.canReadLine() && process_.waitForReadyRead()) {
        }
        return process_.readLine().trimmed().toStdString();
    }

    QProcess process_;
    std::string address_;
};

FlowDocument withKafka(const std::string& brokers, const std::string& nodes, const std::string& more = "") {
    FlowDocument flow = flowOf(nodes);
    flow.connections.set(
        "k", Json::parse(withQuotes("{`type`: `kafka`, `brokers`: `" + brokers + '`' + more + '}')));
    return flow;
}

std::string reader(const std::string& more = "") {
    return "{`id`: `in`, `type`: `readKafka`, `connectionId`: `k`, `topic`: `orders`" + more + "},";
}

FlowDocument withLookup(FlowDocument flow, const std::string& topic = "orders") {
    flow.lookups =
        Json::parse(withQuotes("{`n`: {`type`: `kafka`, `connectionId`: `k`, `topic`: `" + topic + "`}}"));
    return flow;
}

const std::string bounded = ", `stopAtEnd`: true";
const std::string goesOn = ", `onLostMessages`: `warn`";
const std::string toHeadlessFile = "{`type`: `writeCsv`, `path`: `out.csv`, `header`: false}";
const std::string unnamedJsonPipe = "{`type`: `readJson`, `path`: `-`, `stream`: true},";
const std::string lookUp = "{`type`: `compute`, `fields`: [{`name`: `v`, `expression`: `LOOKUP(k, 'n')`}]},";
const std::string watchful = ", `properties`: {`topic.metadata.refresh.interval.ms`: 100}";

std::string logIn(const std::string& mechanism) {
    return ", `user`: `u`, `password`: `sesame`, `properties`: {`security.protocol`: `SASL_PLAINTEXT`, "
           "`sasl.mechanisms`: `" +
           mechanism + "`}";
}

std::string row(int id) {
    return withQuotes(fmt::format("{{`id`:{}}}\n", id));
}

void sendRows(MockKafka& kafka, const std::string& topic, int count) {
    for (int id = 0; id < count; ++id)
        kafka.send(topic, row(id));
    kafka.flush();
}

}

class KafkaAccidentsTest : public QObject {
    Q_OBJECT

private slots:
    // The runs go side by side, since each waits 3 s to join its group.
    void aGroupMissesNoMessageUnsaid() {
        MockKafka kafka({{"orders", 2}, {"old", 1}});
        sendRows(kafka, "orders", 4);
        for (int id = 0; id < 12; ++id) {
            kafka.send("old",
                       withQuotes(fmt::format("{{`id`:{},`pad`:`{}`}}", id, std::string(600'000, 'x'))));
            kafka.flush();
        }
        const FlowFolder folder;
        const auto start = [&](const std::string& topic, const std::string& group, int64_t offset,
                               const std::string& more) {
            kafka.commit(topic, group, 0, offset);
            FlowDocument flow =
                withKafka(kafka.brokers(), reader(", `group`: `" + group + '`' + more) +
                                               "{`type`: `select`, `columns`: [`id`]}," + toOutput);
            flow.nodes.front().config.set("topic", topic);
            return RunningFlow(folder, flow);
        };
        RunningFlow pastEnd = start("orders", "a", 50, bounded);
        RunningFlow rewound = start("orders", "b", 50, bounded + goesOn);
        RunningFlow grown = start("orders", "c", 2, bounded + ", `startFrom`: `latest`");
        RunningFlow expired = start("old", "d", 1, bounded);
        RunningFlow expiredStream = start("old", "e", 1, "");
        RunningFlow excused = start("old", "f", 1, bounded + goesOn);

        QCOMPARE(pastEnd.wait(), 1);
        VERIFY_HAS(pastEnd.errors(), "orders[0] ends at offset 2, but was read up to 50");
        QCOMPARE(kafka.committed("orders", "a"), 50);
        QCOMPARE(rewound.wait(), 0);
        QCOMPARE(std::ranges::count(rewound.output(), '\n'), 4);
        VERIFY_HAS(rewound.errors(), "the 2 messages there may be unread");
        QCOMPARE(kafka.committed("orders", "b"), 4);

        QCOMPARE(grown.wait(), 0);
        COMPARE_TEXT(grown.output() + grown.errors(), row(1) + row(3));

        QCOMPARE(excused.wait(), 0);
        const auto lost = 11 - std::ranges::count(excused.output(), '\n');
        const std::string loss =
            fmt::format("{} messages expired unread: old[0] from offset 1 to {}", lost, lost);
        VERIFY_HAS(excused.errors(), loss);
        QCOMPARE(kafka.committed("old", "f"), 12);
        for (RunningFlow* flow : {&expired, &expiredStream}) {
            QCOMPARE(flow->wait(), 1);
            VERIFY_HAS(flow->errors(), loss + ". To go on");
        }
    }

    void aGroupGoesOnAfterAnOffsetThatWasRefusedByMistake() {
        MockKafka kafka({{"orders", 1}});
        sendRows(kafka, "orders", 1);
        const FlowFolder folder;
        std::list<RunningFlow> flows;
        for (const std::string strategy : {"range", "cooperative-sticky"}) {
            const std::string group = ", `group`: `" + strategy + '`';
            const std::string properties =
                ", `properties`: {`partition.assignment.strategy`: `" + strategy + "`}";
            flows.emplace_back(folder, withKafka(kafka.brokers(), reader(group) + toOutput, properties));
        }
        for (RunningFlow& flow : flows)
            COMPARE_TEXT(flow.lines(1), row(0));
        constexpr int16_t fetchRequest = 1;
        const std::vector refusals(4, RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE);
        rd_kafka_mock_push_request_errors_array(kafka.cluster(), fetchRequest, refusals.size(),
                                                refusals.data());
        kafka.send("orders", row(7));
        for (RunningFlow& flow : flows) {
            COMPARE_TEXT(flow.lines(1), row(7));
            QCOMPARE(flow.terminate(), 0);
            COMPARE_TEXT(flow.output() + flow.errors(), "");
        }
    }

    void aStreamNoticesALossAndANewPartition() {
        SmallBroker broker;
        broker.tell("add 0 a {`id`:0}");
        const FlowFolder folder;
        RunningFlow strict(folder, withKafka(broker.brokers(), reader() + toOutput, watchful));
        RunningFlow lenient(folder, withKafka(broker.brokers(), reader(goesOn) + toOutput, watchful));
        RunningFlow lookup(
            folder, withLookup(withKafka(broker.brokers(), unnamedJsonPipe + lookUp + toOutput, watchful)));
        const auto looksUp = [&](const std::string& part) {
            lookup.write(withQuotes("{`k`: `a`}\n"));
            return lookup.lines(1).find(part) != std::string::npos;
        };
        QVERIFY(looksUp(":0}"));
        for (RunningFlow* flow : {&strict, &lenient})
            COMPARE_TEXT(flow->lines(1), row(0));
        broker.tell("add 1 a {`id`:1}");
        for (RunningFlow* flow : {&strict, &lenient})
            COMPARE_TEXT(flow->lines(1), row(1));
        QVERIFY(eventually([&] { return looksUp(":1}"); }));

        broker.tell("expire 0 5");
        for (RunningFlow* flow : {&strict, &lookup}) {
            QCOMPARE(flow->wait(), 1);
            VERIFY_HAS(flow->errors(), "5 messages expired unread");
        }
        broker.tell("add 0 a {`id`:2}");
        COMPARE_TEXT(lenient.lines(1), row(2));
        broker.tell("clear 0");
        broker.tell("add 0 a {`id`:3}");
        COMPARE_TEXT(lenient.lines(1), row(3));
        QCOMPARE(lenient.terminate(), 0);
        VERIFY_HAS(lenient.errors(), "5 messages expired unread");
        VERIFY_HAS(lenient.errors(), "made anew");
    }

    void aKeyThatMovedToAnotherPartitionHasItsLastValue() {
        SmallBroker broker;
        for (const char* message : {"0 a old", "1 b old", "0 pause x", "1 pause x", "1 a new", "0 b new"}) {
            broker.tell("add "s + message);
            QTest::qSleep(2);
        }
        const FlowFolder folder;
        const std::string keys = "{`type`: `rows`, `columns`: [`k`], `rows`: [[`a`], [`b`]]},";
        COMPARE_TEXT(
            folder.run(withLookup(withKafka(broker.brokers(), keys + lookUp + toHeadlessFile))).message, "");
        COMPARE_TEXT(folder.read("out.csv"), "a,new\nb,new\n");
    }

    void aRefusedPasswordFailsAtOnce() {
        SmallBroker broker;
        broker.tell("add 0 a {`id`:0}");
        const FlowFolder folder;
        const auto flowWith = [&](const std::string& nodes, const std::string& mechanism = "PLAIN") {
            return withKafka(broker.brokers(), nodes, logIn(mechanism) + ", `timeoutMs`: 600000");
        };
        RunningFlow reading(folder, flowWith(reader() + toOutput));
        RunningFlow lookup(folder, withLookup(flowWith(unnamedJsonPipe + lookUp + toOutput)));
        RunningFlow writing(
            folder, flowWith(unnamedJsonPipe +
                             "{`id`: `f`, `type`: `filter`, `condition`: `id > 0`}, {`type`: `writeKafka`, "
                             "`connectionId`: `k`, `topic`: `orders`}, {`type`: `writeJson`, `path`: `-`, "
                             "`lines`: true, `from`: {`in`: `f.rejected`}}"));
        lookup.write(withQuotes("{`k`: `a`}\n"));
        writing.write(row(0));
        for (RunningFlow* flow : {&reading, &lookup, &writing})
            VERIFY_HAS(flow->lines(1), ":0}");
        broker.tell("refuse");
        writing.write(row(1));
        RunningFlow starting(folder, flowWith(reader() + toOutput, "SCRAM-SHA-256"));
        for (RunningFlow* flow : {&reading, &lookup, &writing, &starting}) {
            QCOMPARE(flow->wait(), 1);
            VERIFY_HAS(flow->errors(), "invalid credentials");
            QCOMPARE(flow->errors().find("before 2.6.1") != std::string::npos,
                     flow == &starting && rd_kafka_version() < 0x020601ff);
        }
    }

    void aLeaderThatMovesAtTheStartIsFollowed() {
        MockKafka kafka({{"orders", 2}});
        sendRows(kafka, "orders", 1);
        constexpr int16_t offsetsRequest = 2;
        const std::vector errors{
            RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION, RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE,
            RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION, RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE};
        rd_kafka_mock_push_request_errors_array(kafka.cluster(), offsetsRequest, errors.size(),
                                                errors.data());
        const FlowFolder folder;
        COMPARE_TEXT(folder.run(withKafka(kafka.brokers(), reader(bounded) + toHeadlessFile)).message, "");
        COMPARE_TEXT(folder.read("out.csv"), "0\n");
    }

    void framedJsonIsReadAndOtherFramingIsNamed() {
        const std::string confluent = "\0\0\0\0\n"s;
        MockKafka kafka({{"orders", 1}, {"avro", 1}, {"numbered", 1}});
        kafka.send("orders", confluent + row(1), confluent + "\"a\"");
        kafka.send("orders", "\3\0"s + std::string(16, '\xfe') + row(2), confluent + "7");
        kafka.send("avro", confluent + "\6Ana", "a");
        kafka.send("numbered", "Ana", "\0\0\0\7"s);
        kafka.flush();
        const FlowFolder folder;
        const auto run = [&](const std::string& nodes, const std::string& topic) {
            FlowDocument flow = withLookup(withKafka(kafka.brokers(), nodes + toHeadlessFile), topic);
            if (flow.nodes.front().config.has("topic"))
                flow.nodes.front().config.set("topic", topic);
            const std::string message = folder.run(flow).message;
            return message.empty() ? folder.read("out.csv") : message;
        };
        const std::string read =
            reader(bounded + ", `metadata`: true") + "{`type`: `select`, `columns`: [`kafka_key`, `id`]},";
        const std::string lookedUp =
            "{`type`: `rows`, `columns`: [`k`], `rows`: [[`a`], [`7`]]}," + lookUp +
            "{`type`: `filter`, `condition`: `v LIKE '{%'`}, {`type`: `select`, `columns`: [`k`]},";
        COMPARE_TEXT(run(read, "orders"), "a,1\n7,2\n");
        COMPARE_TEXT(run(lookedUp, "orders"), "a\n7\n");
        for (const std::string& nodes : {read, lookedUp})
            VERIFY_HAS(run(nodes, "avro"), "Schema Registry framing around something other than JSON");
        VERIFY_HAS(run(lookedUp, "numbered"), "the key is binary");
        kafka.send("orders", confluent + "\0\n\3Ana"s);
        kafka.flush();
        VERIFY_HAS(run(read, "orders"), "orders[0], offset 2: the message is in Schema Registry framing");
    }

    void aTombstoneIsARowOrAWarning() {
        MockKafka kafka({{"orders", 1}});
        kafka.send("orders", row(1), "a");
        kafka.send("orders", std::nullopt, "a");
        kafka.flush();
        const FlowFolder folder;
        const std::string ids = "{`type`: `select`, `columns`: [`id`]}," + toOutput;
        RunningFlow rows(folder, withKafka(kafka.brokers(), reader(bounded + ", `metadata`: true") + ids));
        RunningFlow skipping(folder, withKafka(kafka.brokers(), reader(bounded) + ids));
        QCOMPARE(rows.wait(), 0);
        COMPARE_TEXT(rows.output() + rows.errors(), row(1) + withQuotes("{`id`:null}\n"));
        QCOMPARE(skipping.wait(), 0);
        VERIFY_HAS(skipping.errors(), "skipped 1 message with a key and no payload");
    }

    void aRaisedLimitCarriesALargeMessage() {
        const MockKafka kafka({{"orders", 1}});
        const FlowFolder folder;
        const std::string cell(9'000'000, 'x'); // NOLINT(bugprone-string-constructor)
        folder.write("in.jsonl", withQuotes("{`t`: `" + cell + "`}\n"));
        const auto run = [&](const std::string& nodes) {
            return folder
                .run(withKafka(kafka.brokers(), nodes, ", `properties`: {`message.max.bytes`: 100000000}"))
                .message;
        };
        COMPARE_TEXT(
            run("{`type`: `readJson`, `path`: `in.jsonl`}, {`type`: `writeKafka`, `connectionId`: `k`, "
                "`topic`: `orders`}"),
            "");
        COMPARE_TEXT(run(reader(bounded) + toHeadlessFile), "");
        QVERIFY(folder.read("out.csv") == cell + '\n');
    }
};

ROWFLOW_SUITE(KafkaAccidentsTest)

}

#include "kafka_accidents_test.moc"
