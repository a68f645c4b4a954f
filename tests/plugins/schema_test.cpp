#include "tests/nodes/case_file.h"
#include "tests/plugins/sample_plugins.h"
#include "tests/support/suites.h"

#include <QDirIterator>
#include <QRegularExpression>

namespace rowflow::test {

class SchemaTest : public QObject {
    Q_OBJECT
private slots:
    void itAcceptsFlowsThatRun();
    void itRefusesMistakes();
};

namespace {

/// The flows that an outside validator refuses, each with its number.
std::string refusedBySchema(const std::vector<std::string>& flows) {
    const FlowFolder folder;
    folder.write("schema.json",
                 Flowrun(folder, {"schema", "--plugin-path", nativePluginFolder("template").c_str()})
                     .outcome()
                     .substr(2));
    folder.write("flows.json", fmt::format("[{}]", fmt::join(flows, ",")));
    QProcess python;
    python.setWorkingDirectory(folder.path("").c_str());
    python.setProcessChannelMode(QProcess::MergedChannels);
    python.start("python3", {"-c", R"(
import json, jsonschema
schema = json.load(open("schema.json"))
jsonschema.Draft7Validator.check_schema(schema)
for number, flow in enumerate(json.load(open("flows.json"))):
    for error in jsonschema.Draft7Validator(schema).iter_errors(flow):
        print(number, *error.absolute_path, error.validator)
)"});
    python.waitForFinished(120'000);
    return python.readAll().toStdString();
}

std::vector<std::string> flowsThatRun() {
    std::vector<std::string> flows;
    for (QDirIterator file(ROWFLOW_SOURCE_DIR "/resources", {"*.flow.json"}, QDir::Files,
                           QDirIterator::Subdirectories);
         file.hasNext();)
        flows.push_back(readJsonText(file.next().toStdString()));
    const QRegularExpression nodes(R"(^--- nodes\n(.*?)^--- )",
                                   QRegularExpression::MultilineOption |
                                       QRegularExpression::DotMatchesEverythingOption);
    for (const auto& entry : loadCases()) {
        if (const QRegularExpressionMatch match = nodes.match(entry.second);
            match.hasMatch() && !entry.second.contains("--- invalid"))
            flows.push_back(formatFlow(chainOf('[' + match.captured(1).toStdString() + ']')));
    }
    return flows;
}

std::string flowWith(const std::string& type, const std::string& config) {
    return fmt::format(R"({{"version": 1, "nodes": [{{"id": "a", "type": "{}", "config": {{{}}}}}]}})", type,
                       config);
}

}

void SchemaTest::itAcceptsFlowsThatRun() {
    std::vector<std::string> flows = flowsThatRun();
    QVERIFY(flows.size() > 50);
    flows.push_back(flowWith(
        "readCsv", "\"path\": \"a\", \"header\": \"${param:h}\", \"skipRows\": \"2\", \"maxErrors\": null"));
    COMPARE_TEXT(refusedBySchema(flows), "");
}

void SchemaTest::itRefusesMistakes() {
    COMPARE_TEXT(
        refusedBySchema({"{\"version\": 2}", "{\"version\": 1, \"node\": []}", flowWith("filtre", ""),
                         flowWith("filter", ""), flowWith("emailDomain", "\"column\": \"a\", \"colum\": 1"),
                         flowWith("readCsv", "\"path\": \"a\", \"skipRows\": -1"),
                         "{\"version\": 1, \"connections\": {\"c\": {\"type\": \"sqlite\"}}}",
                         "{\"version\": 1, \"edges\": [{\"from\": \"a\", \"to\": \"b.in\"}]}"}),
        "0 version const\n1 additionalProperties\n2 nodes 0 type enum\n3 nodes 0 config required\n"
        "4 nodes 0 config additionalProperties\n5 nodes 0 config skipRows anyOf\n"
        "6 connections c required\n7 edges 0 from pattern\n");
}

ROWFLOW_SUITE(SchemaTest)

}

#include "schema_test.moc"
