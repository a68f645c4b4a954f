#include "app/editor/canvas/flow_scene.h"
#include "app/editor/model/flow_excerpt.h"
#include "app/editor/model/tidy_layout.h"
#include "app/editor/model/wording.h"
#include "runtime/plan/graph.h"
#include "tests/support/flow_folder.h"
#include "tests/support/suites.h"

#include <QDir>

#include <random>

namespace rowflow::test {

class DocumentTest : public QObject {
    Q_OBJECT
private slots:
    void randomEditsUndoneGiveTheFirstDocument();
    void savingChangesOnlyWhatWasEdited_data();
    void savingChangesOnlyWhatWasEdited();
    void savingElsewhereKeepsPathsTrue();
    void laysOutWithoutOverlaps();
};

namespace {

const char* const handWritten = R"({ "$schema": "flow.schema.json", "version": 1,
    "connections": { "crm": { "type": "sqlite", "path": "crm.db" } },
    "nodes": [
        { "type": "readCsv", "id": "a",   "config": { "path": "caf\u00e9 \"].csv" }, "position": [0.0, 0] },

        { "id": "b", "type": "filter", "position": [288, 0] },
        { "id": "c", "type": "lookup", "position": [576, 0], "config": {
            "lookupConnectionId": "crm"
        } }
    ],
    "edges": [ { "from": "a.out", "to": "b.in" } ]
}
)";

class RandomEditor {
public:
    explicit RandomEditor(unsigned seed) : random_(seed) {}

    void change(FlowEdit& edit) {
        FlowDocument& flow = edit.flow;
        const int kind = flow.nodes.size() < 2 ? 0 : below(14);
        if (kind < 2) {
            edit.add(any(edit.registry.nodeTypes()), snapped(QPointF(below(2000), below(2000))));
            return;
        }
        const NodeEntry node = any(flow.nodes);
        const NodeShape shape = shapeOf(flow, edit.registry, node);
        const ShownPort& port = any(shape.ports);
        const PortEnd end{{node.id, port.name}, port.isInput};
        const std::vector<PortEnd> takers = wireTakers(flow, edit.registry, end);
        Selection some{{node.id, any(flow.nodes).id}};
        if (!flow.notes.empty() && below(2) == 0)
            some.notes.insert(below(static_cast<int>(flow.notes.size())));

        if (kind < 6 && !takers.empty())
            edit.wire(edgeBetween(end, any(takers).name));
        else if (kind == 6 && !flow.edges.empty())
            edit.splice(node.id, Edge(any(flow.edges)));
        else if (kind == 7)
            edit.remove(some, below(2) == 0);
        else if (kind == 8)
            edit.rename(node.id, fmt::format("Name \"{}\"", below(9)));
        else if (kind == 9)
            edit.configure(
                node.id, Json::object({{"mode", below(2) == 0 ? "put" : "lookup"}, {"maxErrors", below(9)}}));
        else if (kind == 10)
            insertExcerpt(edit, excerptOf(flow, edit.registry, some), QPointF(below(900), below(900)));
        else if (kind == 11)
            flow.notes.push_back({"A\nnote", snapped(QPointF(below(900), 0))});
        else if (kind == 12)
            tidyLayout(flow, edit.registry);
        else
            edit.move(some, QPointF(below(200), -below(200)));
    }

private:
    int below(int limit) { return static_cast<int>(random_() % limit); }

    template <class Items>
    const typename Items::value_type& any(const Items& items) {
        return items[random_() % items.size()];
    }

    std::mt19937 random_;
};

}

void DocumentTest::randomEditsUndoneGiveTheFirstDocument() {
    const FlowFolder folder;
    folder.write("a.flow.json", handWritten);
    for (unsigned seed = 1; seed <= 20; ++seed) {
        OpenFlow flow(builtinRegistry());
        const FlowScene scene(flow, nullptr);
        flow.open(toQt(folder.path("a.flow.json")));
        const FlowDocument first = flow.document();
        RandomEditor editor(seed);
        for (int step = 0; step < 150; ++step) {
            flow.edit("edit", [&](FlowEdit& edit) { editor.change(edit); });
            const FlowDocument& now = flow.document();
            const std::vector<Problem> problems = planGraph({now}, flow.registry).problems;
            COMPARE_TEXT(problems.empty() ? "" : problems.front().text(), "");
            QCOMPARE(scene.nodes().size() + scene.wires().size() + scene.notes().size(),
                     now.nodes.size() + now.edges.size() + now.notes.size());
            QVERIFY(parseFlow(Json::parse(formatFlow(now))) == now);
            QVERIFY(parseFlow(Json::parse(formatFlow(now, handWritten))) == now);
        }
        const FlowDocument last = flow.document();
        QVERIFY(flow.history().count() > 100);
        flow.history().setIndex(0);
        QVERIFY(flow.document() == first);
        COMPARE_TEXT(formatFlow(flow.document(), handWritten), handWritten);
        flow.history().setIndex(flow.history().count());
        QVERIFY(flow.document() == last);
    }
}

void DocumentTest::savingChangesOnlyWhatWasEdited_data() {
    QTest::addColumn<QString>("before");
    QTest::addColumn<QString>("after");
    QTest::newRow("a number") << "[576, 0]"
                              << "[576, 16]";
    QTest::newRow("a name") << R"("filter", )"
                            << R"("filter", "name": "Big", )";
    QTest::newRow("a first setting") << "[288, 0] }"
                                     << R"([288, 0], "config": {"condition": "x"} })";
    QTest::newRow("a setting on its own line") << "Id\": \"crm\"\n"
                                               << "Id\": \"crm\",\n            \"table\": \"t\"\n";
    QTest::newRow("an edge") << R"("b.in" } ])"
                             << R"("b.in" }, {"from": "b.out", "to": "c.in"} ])";
    QTest::newRow("a node less") << R"(

        { "id": "b", "type": "filter", "position": [288, 0] },)"
                                 << "";
}

void DocumentTest::savingChangesOnlyWhatWasEdited() {
    QFETCH(QString, before);
    QFETCH(QString, after);
    for (const char* lineEnd : {"\n", "\r\n"}) {
        const std::string wanted =
            QString(handWritten).replace(before, after).replace('\n', lineEnd).toStdString();
        const std::string old = QString(handWritten).replace('\n', lineEnd).toStdString();
        QVERIFY(wanted != old);
        COMPARE_TEXT(formatFlow(parseFlow(Json::parse(wanted)), old), wanted);
    }
}

void DocumentTest::savingElsewhereKeepsPathsTrue() {
    const FlowFolder folder;
    folder.write("a.flow.json", handWritten);
    QVERIFY(QDir().mkdir(toQt(folder.path("inner"))));
    OpenFlow flow(builtinRegistry());
    flow.open(toQt(folder.path("a.flow.json")));
    flow.edit("rename", [](FlowEdit& edit) { edit.renameConnection("crm", "people"); });
    COMPARE_TEXT(flow.document().findNode("c")->config["lookupConnectionId"].text(), "people");

    QVERIFY_THROWS_EXCEPTION(RunError, flow.saveAs(toQt(folder.path("absent/b.flow.json"))));
    QVERIFY(flow.isModified());
    flow.saveAs(toQt(folder.path("inner/b.flow.json")));
    COMPARE_TEXT(flow.document().connections["people"]["path"].text(), folder.path("crm.db"));
    flow.history().undo();
    COMPARE_TEXT(flow.document().connections["crm"]["path"].text(), folder.path("crm.db"));
}

void DocumentTest::laysOutWithoutOverlaps() {
    FlowDocument flow;
    FlowEdit edit(flow, builtinRegistry());
    RandomEditor editor(7);
    for (int step = 0; step < 600; ++step) {
        try {
            editor.change(edit);
        } catch (const FlowError&) {
            continue;
        }
    }
    tidyLayout(flow, edit.registry);
    std::vector<QRectF> cards;
    for (const NodeEntry& node : flow.nodes) {
        const QRectF card = shapeOf(flow, edit.registry, node).rect().translated(positionOf(node));
        QVERIFY(std::ranges::none_of(cards, [&](const QRectF& other) { return other.intersects(card); }));
        cards.push_back(card);
    }
    QVERIFY(flow.edges.size() > 20);
    for (const Edge& edge : flow.edges)
        QVERIFY(positionOf(*flow.findNode(edge.from.node)).x() <
                positionOf(*flow.findNode(edge.to.node)).x());
}

ROWFLOW_SUITE(DocumentTest)

}

#include "document_test.moc"
