#include "connections/installation.h"
#include "runtime/flow/document.h"
#include "tests/plugins/sample_plugins.h"
#include "tests/support/suites.h"

#include <QRegularExpression>

#include <set>

namespace rowflow::test {
namespace {

std::string withReachPlugin(const FlowFolder& folder, const QStringList& arguments,
                            const QStringList& variables = {}) {
    return Flowrun(folder, arguments + QStringList{"--plugin-path", nativePluginFolder("reach").c_str()},
                   variables)
        .outcome();
}

QString sourceText(const std::string& path) {
    return QString::fromStdString(readJsonText(ROWFLOW_SOURCE_DIR "/" + path));
}

}

/// What cases/reach.case cannot see.
class ReachTest : public QObject {
    Q_OBJECT

private slots:
    void theGuideListsTheInstalledHeaders() {
        const std::filesystem::path folder = installationFolder() / "include/rowflow";
        std::set<std::string> installed;
        for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
            if (!entry.is_directory())
                installed.insert(entry.path().lexically_relative(folder));
        }
        std::set<std::string> listed;
        for (const auto& match :
             QRegularExpression("`([a-z_/]+[.]h)`").globalMatch(sourceText("docs/plugins.md")))
            listed.insert(match.captured(1).toStdString());
        COMPARE_TEXT(fmt::to_string(fmt::join(installed, "\n")), fmt::to_string(fmt::join(listed, "\n")));
    }

    void theGuideShowsTheSample() {
        const QString guide = sourceText("docs/plugins.md").section("### What a native plugin may use", 1);
        const QString sample = sourceText("tests/sample_plugins/native/reach_plugin.cpp").simplified();
        const QStringList blocks = guide.split("```cpp").mid(1);
        QCOMPARE(blocks.size(), 7);
        for (const QString& block : blocks)
            QVERIFY2(sample.contains(block.section("```", 0, 0).simplified()), qPrintable(block));
    }

    void thePlannerGoesByAPluginsProperties() {
        const FlowFolder folder;
        folder.sql("ref.db", "create table t(n integer); insert into t values (1), (2), (3)");
        FlowDocument flow = chainOf(
            "[{\"type\": \"readSql\", \"connectionId\": \"ref\", \"table\": \"t\"}, {\"type\": \"prefix\", "
            "\"prefix\": \"x_\"},"
            "{\"type\": \"filter\", \"condition\": \"x_n > 2\"}, {\"type\": \"writeCsv\", \"path\": \"-\"}]");
        flow.connections = Json::parse("{\"ref\": {\"type\": \"sqlite\", \"path\": \"ref.db\"}}");
        folder.write("f.flow.json", formatFlow(flow));
        VERIFY_HAS(withReachPlugin(folder, {"explain", "f.flow.json"}), "read only the rows");
        COMPARE_TEXT(withReachPlugin(folder, {"f.flow.json", "-q"}), "0\nx_n\n3\n");
    }

    void aSpoolGoesToAFileAndBack() {
        const FlowFolder folder;
        std::string rows = "n,t\n";
        for (int n = 0; n < 30'000; ++n)
            rows += fmt::format("{},{:x<200}\n", n, "");
        folder.write("in.csv", rows);
        folder.write(
            "f.flow.json",
            formatFlow(chainOf("[{\"type\": \"readCsv\", \"path\": \"in.csv\"}, {\"type\": \"barrier\"},"
                               "{\"type\": \"writeCsv\", \"path\": \"out.csv\"}]")));
        COMPARE_TEXT(withReachPlugin(folder, {"f.flow.json", "-q"}), "0\n");
        QVERIFY(folder.read("out.csv") == rows);
    }

    void aFormatThatWouldDisturbTheOthersIsRefused() {
        const FlowFolder folder;
        VERIFY_HAS(withReachPlugin(folder, {"plugins"}), "; format words; function BIT_OR.");
        for (const auto& [fault, words] : {std::pair{"name", "The format type \"csv\" is built in."},
                                           {"ending", "the ending \"json\" belongs to JSON."},
                                           {"setting", "CSV has a different setting \"encoding\"."},
                                           {"required", "cannot be required"},
                                           {"split", "only a built-in format"}})
            VERIFY_HAS(withReachPlugin(folder, {"plugins"}, {QString("FORMAT_FAULT=") + fault}), words);
    }
};

ROWFLOW_SUITE(ReachTest)

}

#include "reach_test.moc"
