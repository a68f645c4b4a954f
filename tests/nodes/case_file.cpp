#include "tests/nodes/case_file.h"

#include "tests/support/suites.h"

#include <QDir>
#include <QRegularExpression>

namespace rowflow::test {
namespace {

struct Section {
    QString kind;
    std::string argument;
    std::string text;
};

struct Way {
    Tuning tuning;
    /// Settings for each Lookup in "ref" that does not choose its own strategy.
    const char* lookup;
};

const Way ways[] = {{{2}, "{}"},
                    {{3, 1, false}, R"({"strategy": "batch", "cacheSize": 1, "bloomFilter": true})"},
                    {{1, 2}, R"({"strategy": "preload"})"},
                    {{2, 3, true, 1}, R"({"strategy": "perKey", "cacheWithinRun": false})"}};

constexpr std::string_view earlierOutput = "from an earlier run\n";

QStringList splitAt(const QString& text, const char* marker) {
    return text.split(QRegularExpression(QString("^") + marker + ' ', QRegularExpression::MultilineOption))
        .mid(1);
}

std::vector<std::vector<Section>> runsOf(const QString& body) {
    std::vector<std::vector<Section>> runs(1);
    for (const QString& part : splitAt(body, "---")) {
        const QString heading = part.section('\n', 0, 0);
        QString text = part.section('\n', 1);
        while (text.endsWith("\n\n"))
            text.chop(1);
        if (heading == "then")
            runs.emplace_back();
        else
            runs.back().push_back({heading.section(' ', 0, 0), heading.section(' ', 1).toStdString(),
                                   text == "\n" ? "" : text.toStdString()});
    }
    return runs;
}

QStringList linesOf(const std::string& text) {
    return QString::fromStdString(text).split('\n', Qt::SkipEmptyParts);
}

class CaseRun {
public:
    CaseRun(const Way& way, const CaseDatabase& database)
        : way_(way), database_(database), reference_(database.open ? database.open(folder_) : Json()) {}

    void perform(const std::vector<Section>& sections, const FlowRunner& runner) {
        std::string sinks;
        for (const Section& section : sections)
            prepare(section, sinks);
        folder_.write("out.txt", earlierOutput);
        std::string nodes = reader_ + nodes_ + sinks;
        nodes.pop_back();
        FlowDocument flow = chainOf('[' + nodes + ']');
        if (!reference_.isNull())
            flow.connections.set("ref", reference_);
        for (const auto& [id, connection] : connections_.members())
            flow.connections.set(id, connection);
        flow.lookups = lookups_;
        for (NodeEntry& node : flow.nodes)
            applyWay(node.config);

        const FlowFolder::Outcome outcome = runner(folder_, flow, {way_.tuning});
        const auto isFailure = [](const Section& section) {
            return section.kind == "fails" || section.kind == "invalid";
        };
        QVERIFY2(outcome.succeeded() != std::ranges::any_of(sections, isFailure),
                 outcome.succeeded() ? "it succeeded" : outcome.message.c_str());
        for (const Section& section : sections)
            check(section, outcome);
    }

private:
    void applyWay(Json& config) const {
        if (config["lookupConnectionId"].text() != "ref" || config.has("strategy"))
            return;
        for (const Json settings = Json::parse(way_.lookup); const auto& [key, value] : settings.members())
            config.set(key, value);
    }

    void prepare(const Section& section, std::string& sinks) {
        const auto& [kind, argument, text] = section;
        if (kind == "file" || kind == "bytes") {
            folder_.write(
                argument,
                kind == "file"
                    ? text
                    : QByteArray::fromPercentEncoding(linesOf(text).join("").toUtf8()).toStdString());
            if (argument.starts_with("in."))
                reader_ = fmt::format(R"({{"id": "input", "type": "{}", "path": "{}"}},)",
                                      argument == "in.csv" ? "readCsv" : "readJson", argument);
        } else if (kind == "sql") {
            database_.sql(folder_, text);
        } else if (kind == "connections") {
            connections_ = Json::parse(text);
        } else if (kind == "lookups") {
            lookups_ = Json::parse(text);
        } else if (kind == "nodes") {
            nodes_ = text + ',';
        } else if (kind == "out" || kind == "json") {
            sinks.insert(0, kind == "out" ? R"({"type": "writeCsv", "path": "out.txt"},)"
                                          : R"({"type": "writeJson", "path": "out.txt", "lines": true},)");
        } else if (kind == "port") {
            sinks += fmt::format(
                R"({{"type": "select", "columns": ["{}"], "from": {{"in": "{}"}}}}, {{"type": "writeCsv", "path": "{}.txt"}},)",
                linesOf(text).first().replace(",", "\",\"").toStdString(), argument, argument);
        }
    }

    void check(const Section& section, const FlowFolder::Outcome& outcome) const {
        const auto& [kind, argument, text] = section;
        if (kind == "out" || kind == "json") {
            COMPARE_TEXT(folder_.read("out.txt"), outcome.succeeded() ? text : std::string(earlierOutput));
        } else if (kind == "port" || kind == "expect") {
            COMPARE_TEXT(folder_.read(kind == "port" ? argument + ".txt" : argument), text);
        } else if (kind == "query") {
            COMPARE_TEXT(database_.sql(folder_, argument), text);
        } else if (kind == "report") {
            for (const QString& line : linesOf(text)) {
                const Json* value = &outcome.json["nodes"];
                for (const QString& key : line.section(' ', 0, 0).split('.'))
                    value = &(*value)[key.toStdString()];
                QCOMPARE(line.section(' ', 0, 0) + ' ' + value->compact().c_str(), line);
            }
        } else if (kind == "warns") {
            std::string said;
            for (const NodeReport& node : outcome.report.nodes)
                said += fmt::to_string(fmt::join(node.extras.warnings, "\n"));
            QVERIFY2(said.empty() == linesOf(text).empty(), said.c_str());
            for (const QString& words : linesOf(text))
                QVERIFY2(said.find(words.toStdString()) != std::string::npos, said.c_str());
        } else if (kind == "fails" || kind == "invalid") {
            QVERIFY2(outcome.report.status == (kind == "fails" ? RunStatus::Failed : RunStatus::Invalid),
                     outcome.message.c_str());
            for (const QString& words : linesOf(text))
                QVERIFY2(outcome.message.find(words.toStdString()) != std::string::npos,
                         outcome.message.c_str());
        } else {
            QVERIFY2(QStringList({"file", "bytes", "sql", "connections", "lookups", "nodes"}).contains(kind),
                     qPrintable(kind));
        }
    }

    const Way& way_;
    const CaseDatabase& database_;
    FlowFolder folder_;
    Json reference_;
    std::string reader_;
    std::string nodes_;
    Json connections_;
    Json lookups_;
};

}

std::vector<std::pair<QString, QString>> loadCases(const QString& program) {
    std::vector<std::pair<QString, QString>> cases;
    for (const QFileInfo& entry :
         QDir(ROWFLOW_SOURCE_DIR "/tests/" + program + "/cases").entryInfoList({"*.case"})) {
        QFile file(entry.filePath());
        if (!file.open(QIODevice::ReadOnly))
            throw std::runtime_error("cannot read " + entry.filePath().toStdString());
        for (const QString& body : splitAt(file.readAll(), "==="))
            cases.emplace_back(entry.baseName() + " - " + body.section('\n', 0, 0), body);
    }
    return cases;
}

void checkCase(const QString& body, const CaseDatabase& database, const FlowRunner& runner) {
    for (const Way& way : ways) {
        CaseRun run(way, database);
        for (const std::vector<Section>& sections : runsOf(body)) {
            run.perform(sections, runner);
            if (QTest::currentTestFailed())
                return qInfo("with batches of %zu rows and %s", way.tuning.batchRows, way.lookup);
        }
    }
}

}
