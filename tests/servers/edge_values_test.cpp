#include "tests/servers/test_servers.h"
#include "tests/support/suites.h"

#include <QRegularExpression>

namespace rowflow::test {
namespace {

/// A row of the table, in which only one column has a value.
struct Edge {
    size_t column;
    Json cell;
    /// Empty if the cell must be refused.
    std::string sql;
};

struct EdgeColumn {
    std::string declaration;
    bool isKey;
};

struct EdgeTable {
    std::vector<EdgeColumn> columns;
    std::vector<Edge> edges;
};

/// What edge_values.txt has for the database with this letter.
EdgeTable edgesFor(char database) {
    static const QRegularExpression heading(R"(^\[(\w+)\] (key )?(.*))");
    QFile file(ROWFLOW_SOURCE_DIR "/tests/servers/edge_values.txt");
    if (!file.open(QIODevice::ReadOnly))
        throw std::runtime_error("cannot read edge_values.txt");
    EdgeTable table;
    bool applies = false;
    for (const QString& line : QString(file.readAll()).split('\n')) {
        if (const QRegularExpressionMatch match = heading.match(line); match.hasMatch()) {
            applies = match.captured(1).contains(database);
            if (applies)
                table.columns.push_back({match.captured(3).toStdString(), match.hasCaptured(2)});
        } else if (applies && line.startsWith('"')) {
            table.edges.push_back({table.columns.size() - 1,
                                   Json::parse(line.section(" => ", 0, 0).toStdString()),
                                   line.section(" => ", 1).toStdString()});
        }
    }
    return table;
}

}

/// Holds what Rowflow writes and finds against what the database's own client has written.
class EdgeValuesTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase_data() {
        QTest::addColumn<QString>("backEnd");
        for (const char* backEnd :
             {"sqlite", "postgres", "mariadb", "mysql", "odbc", "odbc-mariadb", "odbc-sqlite"})
            QTest::newRow(backEnd) << backEnd;
    }

    void init() {
        QFETCH_GLOBAL(const QString, backEnd);
        SKIP_UNLESS_INSTALLED(backEnd);
        folder_ = std::make_unique<FlowFolder>();
        server_ = backEnd.endsWith("sqlite") ? nullptr : &serverBehind(backEnd.toStdString());
        const CaseDatabase database = caseDatabase(backEnd.toStdString());
        connection_ = database.open ? database.open(*folder_) : Json();
        table_ = edgesFor(!server_ ? 's' : server_->isMysql() ? 'm' : 'p');
        std::string definition = "id INT PRIMARY KEY, part INT DEFAULT 1";
        std::string script;
        for (size_t column = 0; column < table_.columns.size(); ++column) {
            definition += fmt::format(", c{} {}", column, table_.columns[column].declaration);
            if (table_.columns[column].isKey)
                script += fmt::format("CREATE INDEX i{0} ON theirs (c{0}, part);\n", column);
        }
        for (size_t id = 0; id < table_.edges.size(); ++id) {
            if (const Edge& edge = table_.edges[id]; !edge.sql.empty())
                script +=
                    fmt::format("INSERT INTO theirs (id, c{}) VALUES ({}, {});\n", edge.column, id, edge.sql);
        }
        client(fmt::format("CREATE TABLE theirs ({0}); CREATE TABLE ours ({0});\n{1}", definition, script));
    }

    void eachValueArrivesOrIsRefused() {
        const std::string theirs = client("SELECT * FROM theirs ORDER BY id;");
        for (const char* mode :
             {R"("append")", R"("upsert", "keys": ["id"], "absentKeys": "null")", R"("replace")"}) {
            COMPARE_TEXT(
                run(fmt::format(
                    R"({}, {{"id": "w", "type": "writeSql", "connectionId": "ref", "table": "ours", "mode": {}}},
                                            {{"type": "writeJson", "path": "refused", "lines": true, "from": {{"in": "w.error"}}}})",
                    source(), mode)),
                "");
            std::vector<std::string> refusals(table_.edges.size());
            for (const QString& line :
                 QString::fromStdString(folder_->read("refused")).split('\n', Qt::SkipEmptyParts)) {
                const Json row = Json::parse(line.toStdString());
                refusals.at(row["id"].toInt()) = row["error_message"].text() + '.';
            }
            std::string wrong;
            for (size_t id = 0; id < refusals.size(); ++id) {
                if (refusals[id].empty() == table_.edges[id].sql.empty())
                    wrong +=
                        fmt::format("\n{}: {}", describe(id), refusals[id].empty() ? "taken" : refusals[id]);
            }
            QVERIFY2(wrong.empty(), wrong.c_str());
            compareLines(client("SELECT * FROM ours ORDER BY id;"), theirs);
        }
    }

    void whatIsReadCanBeWrittenBack() {
        COMPARE_TEXT(run(R"({"type": "readSql", "connectionId": "ref", "table": "theirs"},
                            {"type": "writeSql", "connectionId": "ref", "table": "ours"})"),
                     "");
        compareLines(client("SELECT * FROM ours ORDER BY id;"), client("SELECT * FROM theirs ORDER BY id;"));
    }

    void eachKeyFindsItsRowOrMisses() {
        const char* const part = R"(, {"expression": "1", "column": "part"})";
        for (const auto& [strategy, secondKey] :
             {std::pair("batch", ""), {"batch", part}, {"perKey", part}, {"preload", ""}}) {
            std::string nodes = source();
            for (size_t column = 0; column < table_.columns.size(); ++column) {
                if (table_.columns[column].isKey)
                    nodes += fmt::format(
                        R"(, {{"type": "lookup", "lookupConnectionId": "ref", "table": "theirs", "strategy": "{1}",
                        "keys": [{{"expression": "c{0}", "column": "c{0}"}}{2}], "fields": [{{"column": "id", "as": "found{0}"}}]}})",
                        column, strategy, secondKey);
            }
            COMPARE_TEXT(run(nodes + R"(, {"type": "writeJson", "path": "found"})"), "");
            const Json rows = Json::parse(folder_->read("found"));
            std::string wrong;
            for (size_t id = 0; id < table_.edges.size(); ++id) {
                const Edge& edge = table_.edges[id];
                const std::string found = rows.items().at(id)[fmt::format("found{}", edge.column)].text();
                if (table_.columns[edge.column].isKey &&
                    found != (edge.sql.empty() ? "" : std::to_string(id)))
                    wrong +=
                        fmt::format("\n{} finds \"{}\" with {}{}", describe(id), found, strategy, secondKey);
            }
            QVERIFY2(wrong.empty(), wrong.c_str());
        }
    }

private:
    std::string client(const std::string& script) const {
        return server_ ? server_->client(script) : folder_->sql("ref.db", script);
    }

    std::string describe(size_t id) const {
        const Edge& edge = table_.edges[id];
        return fmt::format("{} in {}", edge.cell.compact(), table_.columns[edge.column].declaration);
    }

    /// A node that gives the cells as text.
    std::string source() const {
        Json types = Json::object();
        std::string lines;
        for (size_t id = 0; id < table_.edges.size(); ++id) {
            const std::string name = fmt::format("c{}", table_.edges[id].column);
            types.set(name, "text");
            lines += Json::object({{"id", id}, {name, table_.edges[id].cell}}).compact() + '\n';
        }
        folder_->write("in.jsonl", lines);
        return Json::object({{"type", "readJson"}, {"path", "in.jsonl"}, {"types", types}}).compact();
    }

    std::string run(const std::string& nodes) const {
        FlowDocument flow = chainOf('[' + nodes + ']');
        if (!connection_.isNull())
            flow.connections.set("ref", connection_);
        return folder_->run(flow).message;
    }

    /// First in a form in which a difference is easy to see.
    static void compareLines(const std::string& actual, const std::string& expected) {
        QCOMPARE(QString::fromStdString(actual).remove("NULL").split('\n'),
                 QString::fromStdString(expected).remove("NULL").split('\n'));
        COMPARE_TEXT(actual, expected);
    }

    std::unique_ptr<FlowFolder> folder_;
    const TestServer* server_ = nullptr;
    Json connection_;
    EdgeTable table_;
};

ROWFLOW_SUITE(EdgeValuesTest)

}

#include "edge_values_test.moc"
