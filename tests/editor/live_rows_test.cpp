#include "app/editor/model/column_steps.h"
#include "app/editor/model/wording.h"
#include "runtime/columns/convert.h"
#include "runtime/plan/disabled_nodes.h"
#include "tests/editor/editor_driver.h"

#include <random>

#include <QTcpServer>
#include <QTcpSocket>

namespace rowflow::test {

/// Every port shows all its rows, with no run.
class LiveRowsTest : public QObject {
    Q_OBJECT
private slots:
    void showsTrueTotalsAndCounts();
    void rerunsOnlyWhatFollowsAnEdit();
    void noticesAChangedFile();
    void asksAServerOnlyAfterAClick();
    void sendsAPostOnlyAfterAClick();
    void showsNoTotalOfASample();
    void aMessageHasAButtonForItsSetting();
    void randomEditsShowWhatAFreshRunGives();
};

namespace {

std::string salesRows(int count, int offset = 0) {
    std::string text = "n,shop,amount\n";
    for (int row = 1; row <= count; ++row)
        text += fmt::format("{},s{},{}.25\n", row, (row + offset) % 7, (row * 31 + offset) % 100);
    return text;
}

QString labelOfWire(const EditorDriver& editor, const std::string& to) {
    const auto& wires = editor.scene().wires();
    return std::ranges::find_if(wires, [&](const auto& wire) { return wire.first.to.node == to; })
        ->second->label();
}

void openOnServer(EditorDriver& editor, const std::string& nodes) {
    editor.folder.sql(
        "crm.db", "CREATE TABLE many (n INTEGER PRIMARY KEY, k INTEGER); WITH RECURSIVE s(n) AS (SELECT 1 "
                  "UNION ALL SELECT n + 1 FROM s WHERE n < 80000) INSERT INTO many SELECT n, n % 3 FROM s");
    FlowDocument flow = chainOf(nodes);
    flow.connections = Json::parse(R"({"crm": {"type": "server", "host": "crm.db", "password": "hunter2"}})");
    editor.openText(formatFlow(flow));
    editor.flow().setTrusted(true);
}

/// In the form of `EditorDriver::rows`, by a run that shares nothing with the editor. Absent if it has no
/// rows.
std::optional<std::pair<std::string, uint64_t>> freshRows(const EditorDriver& editor, const PortName& port,
                                                          size_t most) {
    const std::optional<PortName> tap = enabledSourceOf(editor.document(), editor.flow().registry, port);
    const Plan plan = bindFlow(editor.document(), editor.flow().registry, editor.folder.environment());
    const std::optional<size_t> index = tap ? plan.findNode(tap->node) : std::nullopt;
    if (!tap || !index)
        return std::nullopt;
    RunReport report = Run(plan, {{.rewrites = false}, {*tap}, most, true}).execute();
    if (report.status != RunStatus::Succeeded)
        return std::nullopt;
    const size_t output = findPort(plan.nodes[*index].type->outputs, tap->port).value_or(0);
    std::string text =
        fmt::to_string(fmt::join(namesOf(plan.nodes[*index].outputs[output].schema.value_or(Schema())), "|"));
    for (const Batch& batch : report.tapped[*tap]) {
        for (size_t row = 0; row < batch.rows; ++row) {
            for (const ColumnPtr& column : batch.columns)
                text += (&column == batch.columns.data() ? '\n' : '|') +
                        (column->isNull(row) ? "NULL" : spell(*column, row));
        }
    }
    return std::pair(text, report.nodes[*index].counts.outputs[output]);
}

/// Does to a flow and its files what a user might.
class RandomUser {
public:
    RandomUser(EditorDriver& editor, unsigned seed) : editor_(editor), random_(seed) {}

    /// True if it has changed a file.
    bool act() {
        const size_t choice = below(20);
        if (choice < 6)
            addNode();
        else if (choice < 9)
            reconfigure();
        else if (choice < 12)
            editor_.flow().history().undo();
        else if (choice < 13)
            editor_.flow().history().redo();
        else if (choice < 14)
            editor_.flow().edit(
                "disable", [&](FlowEdit& edit) { edit.flow.findNode(anyNode().id)->isDisabled ^= true; });
        else if (choice < 15)
            changeFile();
        else
            editor_.page().previewer.watch(PortEnd{anyPort()});
        return choice == 14;
    }

private:
    size_t below(size_t count) { return random_() % count; }
    const NodeEntry& anyNode() { return editor_.document().nodes[below(editor_.document().nodes.size())]; }

    PortName anyPort() {
        const NodeEntry& node = anyNode();
        const NodeType& type = editor_.flow().registry.nodeType(node.type);
        return {node.id, type.outputs[below(3) == 0 ? below(type.notifyPort()) : 0].name};
    }

    /// Each keeps the three columns, or renames none that the others use.
    Json configFor(const std::string& type) {
        const size_t number = below(90);
        const std::map<std::string, std::string> configs{
            {"filter", fmt::format(R"({{"condition": "amount > {}"}})", number / 2)},
            {"compute",
             fmt::format(R"~({{"fields": [{{"name": "amount", "expression": "amount + 600 / (n - {})"}}]}})~",
                         number)},
            {"sort", fmt::format(R"({{"orderBy": "amount{}"}})", number % 2 == 0 ? " DESC" : "")},
            {"limit", fmt::format(R"({{"count": {}}})", number * 70)},
            {"distinct", fmt::format(R"({{"keys": ["shop", "n % {}"]}})", number + 1)},
            {"aggregate", fmt::format(R"~({{"groupBy": ["shop", {{"expression": "n % {}", "name": "n"}}],
                                          "fields": [{{"name": "amount", "expression": "SUM(amount)"}}]}})~",
                                      number + 1)},
            {"pivot",
             R"~({"groupBy": ["n", "shop", "amount"], "column": "n % 2", "fields": [{"name": "c", "expression": "COUNT(*)"}]})~"},
            {"lookup", fmt::format(R"({{"lookupConnectionId": "crm", "table": "shops", "onFailure": "{}",
                                       "keys": [{{"expression": "shop", "column": "shop"}}], "fields": ["city"]}})",
                                   number % 2 == 0 ? "emit" : "drop")}};
        return configs.contains(type) ? Json::parse(configs.at(type)) : Json();
    }

    void addNode() {
        constexpr const char* types[] = {"filter",   "compute",   "sort",  "limit",
                                         "distinct", "aggregate", "pivot", "lookup"};
        const std::string type = types[below(std::size(types))];
        std::string id;
        editor_.flow().edit("add", [&](FlowEdit& edit) {
            id = addStep(edit, anyPort(), {.type = type, .config = configFor(type)}, below(2) == 0);
        });
        editor_.page().previewer.watch(PortEnd{{id, "out"}});
    }

    void reconfigure() {
        const NodeEntry node = anyNode();
        if (const Json config = configFor(node.type); !config.isNull())
            editor_.flow().edit("configure", [&](FlowEdit& edit) { edit.configure(node.id, config); });
    }

    void changeFile() {
        ++changes_;
        if (below(2) == 0)
            editor_.folder.write("sales.csv", salesRows(9000 + changes_, changes_));
        else
            editor_.folder.sql("crm.db", fmt::format("UPDATE shops SET city = city || '{}'", changes_));
    }

    EditorDriver& editor_;
    std::mt19937 random_;
    int changes_ = 0;
};

}

void LiveRowsTest::showsTrueTotalsAndCounts() {
    EditorDriver editor;
    editor.folder.write("sales.csv", salesRows(300'000));
    editor.openChain(R"~([{"id": "a", "type": "readCsv", "path": "sales.csv"},
        {"id": "b", "type": "filter", "condition": "n > 100"},
        {"id": "c", "type": "aggregate", "fields": [{"name": "total", "expression": "SUM(n)"}]},
        {"id": "d", "type": "writeCsv", "path": "out.csv"}])~");
    editor.waitForWords("300,000 rows");
    editor.waitUntilIdle();
    QCOMPARE(labelOfWire(editor, "c") + ' ' + labelOfWire(editor, "d"), "299,900 1");
    editor.clickAt(editor.header("c"));
    editor.waitForRows("total\n45000144950");
    editor.clickAt(editor.header("b"));
    editor.waitUntilIdle();
    editor.press(Qt::ALT | Qt::Key_1);
    editor.press(Qt::CTRL | Qt::Key_End);
    QCOMPARE(editor.pane().grid->current(), QPoint(2, 299'899));
    QVERIFY(editor.pane().grid->viewport()->rect().contains(editor.pane().grid->rectOf({2, 299'899})));

    editor.flow().edit("edit", [](FlowEdit& edit) { edit.set("b", "condition", "n > 104"); });
    editor.waitForWords("This edit: 4 fewer rows");
    editor.picture("live");
    QCOMPARE(editor.folder.read("out.csv"), "");
}

void LiveRowsTest::rerunsOnlyWhatFollowsAnEdit() {
    EditorDriver editor;
    editor.folder.write("sales.csv", salesRows(20'000));
    editor.openChain(R"~([{"id": "a", "type": "readCsv", "path": "sales.csv"},
        {"id": "b", "type": "aggregate", "groupBy": ["shop"], "fields": [{"name": "rows", "expression": "COUNT(*)"}]},
        {"id": "c", "type": "compute", "fields": [{"name": "twice", "expression": "rows * 2"}]}])~");
    editor.clickAt(editor.header("c"));
    editor.waitForRows("s1|2858|5716");
    editor.waitUntilIdle();
    const auto seen = editor.pane().rows().store;

    // A run of the Aggregate would keep its rows anew.
    const auto totals = [&] {
        editor.page().previewer.watch(PortEnd{{"b", "out"}});
        editor.waitUntilIdle();
        auto store = editor.pane().rows().store;
        editor.page().previewer.watch(PortEnd{{"c", "out"}});
        editor.waitUntilIdle();
        return store;
    };
    const auto first = totals();
    editor.flow().edit("edit", [](FlowEdit& edit) {
        edit.set("c", "fields",
                 Json::parse(R"~([{"name": "twice", "expression": "LEAST(rows * 2, 5715)"}])~"));
    });
    editor.waitForRows("s1|2858|5715");
    editor.waitForWords("This edit: 1 row changed");
    QVERIFY(first && totals() == first);
    editor.press(Qt::CTRL | Qt::Key_Z);
    QTRY_VERIFY(editor.pane().rows().store == seen);
    editor.press(Qt::Key_F5);
    QVERIFY(totals() != first);
}

void LiveRowsTest::noticesAChangedFile() {
    EditorDriver editor;
    editor.openChain(
        R"([{"id": "a", "type": "readCsv", "path": "day*.csv"}, {"id": "b", "type": "limit", "count": 9}])");
    editor.waitForRows("mended");
    editor.folder.write("day1.csv", "k\nfirst\n");
    editor.waitForRows("k\nfirst");
    editor.folder.write("day2.csv", "k\nsecond\n");
    editor.waitForRows("k\nfirst\nsecond");
    QTRY_COMPARE(labelOfWire(editor, "b"), "2");

    // As `cp -p` does.
    editor.waitUntilIdle();
    const std::filesystem::path file = editor.folder.path("day1.csv");
    const auto modified = std::filesystem::last_write_time(file);
    editor.folder.write("day1.csv", "k\nother\n");
    std::filesystem::last_write_time(file, modified);
    editor.waitForRows("k\nother\nsecond");
}

void LiveRowsTest::asksAServerOnlyAfterAClick() {
    EditorDriver editor;
    editor.folder.write("sales.csv", salesRows(70'000));
    openOnServer(editor, R"([{"id": "a", "type": "readCsv", "path": "sales.csv"},
        {"id": "b", "type": "lookup", "lookupConnectionId": "crm", "table": "many", "fields": ["k"],
         "keys": [{"expression": "n", "column": "n"}]}, {"id": "c", "type": "filter", "condition": "k = 0"}])");
    editor.waitUntilIdle();
    QCOMPARE(serverLog().requests, 0);
    editor.clickAt(editor.header("b"));
    editor.waitForWords("Sample: the first 1,000 rows");
    editor.waitForWords("for the keys of 70,000 rows, in up to");
    editor.waitUntilIdle();
    editor.picture("cost");
    QCOMPARE(labelOfWire(editor, "c"), "");

    editor.clickButton("Get all rows");
    editor.waitForWords("70,000 rows · 100% matched");
    editor.waitUntilIdle();
    const int asked = serverLog().requests;
    editor.clickAt(editor.header("c"));
    editor.waitForWords("23,333 rows");
    QVERIFY(!editor.words().contains("To show all rows"));
    QCOMPARE(serverLog().requests, asked);
}

void LiveRowsTest::sendsAPostOnlyAfterAClick() {
    QTcpServer api;
    QVERIFY(api.listen(QHostAddress::LocalHost));
    int requests = 0;
    connect(&api, &QTcpServer::newConnection, &api, [&] {
        QTcpSocket* client = api.nextPendingConnection();
        connect(client, &QTcpSocket::readyRead, client, [&requests, client] {
            if (client->readAll().startsWith("POST")) {
                ++requests;
                client->write("HTTP/1.1 200 OK\r\nContent-Length: 11\r\n\r\n{\"v\":\"new\"}");
            }
        });
    });
    EditorDriver editor;
    FlowDocument flow = chainOf(R"([{"id": "a", "type": "rows", "columns": ["k"], "rows": [["x"]]},
        {"id": "b", "type": "lookup", "lookupConnectionId": "api", "method": "POST", "path": "/{{key}}",
         "keys": [{"expression": "k"}], "fields": ["v"]}])");
    flow.connections.set(
        "api",
        Json::object({{"type", "http"}, {"baseUrl", fmt::format("http://127.0.0.1:{}", api.serverPort())}}));
    editor.openText(formatFlow(flow));
    editor.flow().setTrusted(true);
    editor.waitUntilIdle();
    editor.canvas().goTo("b");
    editor.waitForWords("may change something");
    editor.waitUntilIdle();
    QCOMPARE(requests, 0);
    editor.press(Qt::Key_F7);
    editor.waitForRows("x|new");
    editor.waitUntilIdle();
    QCOMPARE(requests, 1);
}

void LiveRowsTest::showsNoTotalOfASample() {
    for (
        const char* node :
        {R"~({"id": "b", "type": "aggregate", "fields": [{"name": "c", "expression": "COUNT(*)"}]})~",
         R"~({"id": "b", "type": "pivot", "column": "k > 9", "fields": [{"name": "c", "expression": "COUNT(*)"}]})~"}) {
        EditorDriver editor;
        openOnServer(
            editor,
            fmt::format(R"([{{"id": "a", "type": "readSql", "connectionId": "crm", "table": "many"}}, {}])",
                        node));
        editor.clickAt(editor.header("b"));
        editor.waitUntilIdle();
        editor.waitForWords("a reads all of table \"many\"");
        QVERIFY(!editor.pane().rows().store);
        QVERIFY(editor.page().previewer.findings().empty());
        editor.picture("no-total");
        editor.press(Qt::Key_F7);
        editor.waitForRows("\n80000");
    }
}

void LiveRowsTest::aMessageHasAButtonForItsSetting() {
    EditorDriver editor;
    editor.folder.write("stale.csv", "Report\n\nk,v\na,10\nb,25\nc,7\nTotal,48\n");
    editor.folder.sql("crm.db",
                      "CREATE TABLE twice (k, name); INSERT INTO twice VALUES ('a', 'One'), ('a', 'Two')");
    editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "stale.csv"},
        {"id": "b", "type": "lookup", "lookupConnectionId": "crm", "table": "twice", "fields": ["name"],
         "keys": [{"expression": "k", "column": "k"}]}])");
    editor.waitForWords("may be totals");
    editor.picture("messages-reader");
    editor.clickAt(editor.header("b"));
    editor.waitForWords("A run would fail");
    editor.picture("messages");
    QVERIFY(editor.words().contains("On several matches") && !editor.words().contains("onMultiple"));
    editor.press(Qt::ALT | Qt::Key_2);
    editor.picture("problems");
    editor.press(Qt::ALT | Qt::Key_1);
    const Finding warning = editor.pane().rows().findings.at(1);
    editor.clickButton(warning.remedies.at(0).text);
    COMPARE_TEXT(editor.configOf("a"), R"({"path":"stale.csv","skip":true})");
    editor.waitUntilIdle();
    QCOMPARE(editor.pane().rows().findings.size(), 1);
}

void LiveRowsTest::randomEditsShowWhatAFreshRunGives() {
    const int seeds = 2 * std::max(1, qEnvironmentVariableIntValue("ROWFLOW_TEST_ROUNDS"));
    int tables = 0;
    for (int seed = 0; seed < seeds; ++seed) {
        EditorDriver editor;
        editor.folder.write("sales.csv", salesRows(9000));
        editor.folder.sql(
            "crm.db",
            "CREATE TABLE shops (shop, city); INSERT INTO shops VALUES ('s1', 'Rome'), ('s4', 'Oslo')");
        editor.openChain(R"([{"id": "a", "type": "readCsv", "path": "sales.csv"}])");
        RandomUser user(editor, seed);
        for (int step = 0; step < 50; ++step) {
            // Now and then the next act comes while the last is still being worked out.
            const bool hasChangedFile = user.act() | (step % 4 == 0 && user.act());
            const std::optional<PortEnd> port = editor.page().previewer.watched();
            if (!port)
                continue;
            constexpr size_t allRows = 20'000;
            const auto fresh = freshRows(editor, port->name, allRows);
            const auto isShown = [&] {
                return editor.page().previewer.isIdle() &&
                       (fresh ? editor.rows(allRows) == fresh->first : !editor.pane().rows().store);
            };
            editor.waitUntilIdle();
            if (hasChangedFile)
                QTest::qWait(1000);
            editor.waitUntilIdle();
            QVERIFY2(isShown(), fmt::format("seed {}, step {}, {} of {}\nShown: {}", seed, step,
                                            port->name.text(), formatFlow(editor.document()), editor.rows(3))
                                    .c_str());
            tables += fresh && fresh->second > 0 ? 1 : 0;
            for (const auto& [edge, wire] : editor.scene().wires()) {
                const auto rows =
                    wire->label().isEmpty() || step % 5 != 0 ? std::nullopt : freshRows(editor, edge.from, 1);
                QVERIFY2(!rows || groupedNumber(rows->second) == wire->label(),
                         fmt::format("seed {}, step {}, {} of {}", seed, step, edge.from.text(),
                                     formatFlow(editor.document()))
                             .c_str());
            }
        }
    }
    QVERIFY2(tables > seeds * 15, qPrintable(QString::number(tables)));
}

ROWFLOW_SUITE(LiveRowsTest)
}

#include "live_rows_test.moc"
