#include "tests/editor/editor_driver.h"
#include "tests/streams/mock_kafka.h"

namespace rowflow::test {

class TopicsTest : public QObject {
    Q_OBJECT
private slots:
    void aStreamIsPreviewedRunAndStopped();
};

void TopicsTest::aStreamIsPreviewedRunAndStopped() {
    MockKafka kafka({{"orders", 1}, {"named", 1}});
    kafka.send("orders", R"({"id": 1, "email": "ada@example.com"})");
    kafka.flush();
    EditorDriver editor;
    FlowDocument flow = chainOf(R"([
        {"id": "orders", "type": "readKafka", "connectionId": "bus", "topic": "orders", "group": "g"},
        {"id": "customer", "type": "lookup", "lookupConnectionId": "crm", "table": "customers",
         "keys": [{"expression": "email", "column": "email"}], "fields": ["name"]},
        {"id": "named", "type": "writeKafka", "connectionId": "bus", "topic": "named", "key": "id"}])");
    flow.connections =
        Json::object({{"crm", Json::object({{"type", "sqlite"}, {"path", "crm.db"}})},
                      {"bus", Json::object({{"type", "kafka"}, {"brokers", kafka.brokers()}})}});
    editor.openText(formatFlow(flow));
    editor.flow().setTrusted(true);
    editor.clickAt(editor.header("customer"));
    editor.waitForRows("1|ada@example.com|Ada");
    editor.picture("topic-preview");
    for (const char* node : {"orders", "named"}) {
        editor.doubleClickAt(editor.header(node));
        editor.waitForWords("Topic");
        editor.picture(QString("topic-form-") + node);
        editor.press(Qt::Key_Escape);
    }
    QCOMPARE(kafka.committed("orders", "g"), 0);
    QVERIFY(kafka.messages("named").empty());

    editor.press(Qt::CTRL | Qt::Key_Return);
    kafka.send("orders", R"({"id": 2, "email": "bo@example.com"})");
    kafka.flush();
    const Runner& runner = editor.page().runner;
    waitUntil([&] { return !runner.figures().empty() && runner.figures().back().rowsIn == 2U; }, "both rows");
    editor.picture("topic-running");
    editor.clickButton("Stop");
    editor.waitForRun();
    editor.picture("topic-stopped");
    QVERIFY(runner.outcome() == RunStatus::Succeeded);
    QCOMPARE(kafka.messages("named").back(), R"(2 {"id":2,"email":"bo@example.com","name":"Bo"})");
    QCOMPARE(kafka.committed("orders", "g"), 2);
}

ROWFLOW_SUITE(TopicsTest)

}

#include "topics_test.moc"
