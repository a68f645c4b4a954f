#include "runtime/flow/document.h"
#include "tests/plugins/sample_plugins.h"
#include "tests/support/suites.h"

#include <QJsonObject>
#include <QPluginLoader>

#include <algorithm>

namespace rowflow::test {

class LoadingTest : public QObject {
    Q_OBJECT
private slots:
    void eachPlaceIsSearchedInOrder();
    void nothingLoadsFromBesideAFlowOrTheWorkingDirectory();
    void pythonImportsNothingFromThereEither();
    void anOutdatedPluginRunsNoCode();
    void aFaultyPluginIsNamedAndTheRestLoad_data();
    void aFaultyPluginIsNamedAndTheRestLoad();
    void aPluginThatFailsHalfWayAddsNothing();
    void aSecondCopyIsLeftOut();
    void newPluginWritesOneThatWorks();
    void newPluginRefusesBadNamesAndKeepsFiles();
    void theGuideShowsTheTemplates();
    void completionFollowsTheDeclarations();
};

namespace {

namespace fs = std::filesystem;

void put(const FlowFolder& folder, const std::string& name, std::string_view bytes) {
    fs::create_directories(fs::path(folder.path(name)).parent_path());
    folder.write(name, bytes);
}

std::string samplePath() {
    return nativePluginFolder("sample") + "/sample.so";
}

/// A manifest with one node, which has these members too.
std::string manifestOf(const std::string& type, const std::string& members = "") {
    return R"({"protocol": 1, "command": ["true"], "nodes": [{"type": ")" + type + R"(", "input": {})" +
           members + "}]}";
}

}

void LoadingTest::eachPlaceIsSearchedInOrder() {
    const FlowFolder folder;
    put(folder, "flag/plugin.json", manifestOf("first"));
    put(folder, "variable/project/deep/plugin.json", manifestOf("first"));
    put(folder, "data/rowflow/plugins/mine/plugin.json", manifestOf("own"));
    put(folder, "data/rowflow/plugins/mine/library.so", "Python's");
    const std::string listing =
        Flowrun(folder, {"plugins", "--plugin-path", "flag", "--plugin-path", "./flag/"},
                {"ROWFLOW_PLUGIN_PATH=variable:gone"})
            .outcome();
    QVERIFY2(listing.starts_with("1\nflag (process): loaded\n  Adds node first.\n"), listing.c_str());
    VERIFY_HAS(listing,
               "deep (process): clashing\n  The node type \"first\" is taken by the plugin \"flag\".");
    VERIFY_HAS(listing, "mine (process): loaded");
    VERIFY_HAS(listing, "gone, which does not exist");
    QCOMPARE(QString::fromStdString(listing).count("): "), 3);
    VERIFY_HAS(Flowrun(folder, {"nodes", "own"}).outcome(), "From the plugin \"mine\".");
    VERIFY_HAS(Flowrun(folder, {"nodes", "own", "--no-plugins"}).outcome(), "there is no type \"own\"");
}

void LoadingTest::nothingLoadsFromBesideAFlowOrTheWorkingDirectory() {
    const FlowFolder folder;
    for (const std::string place : {"", "plugins/", "rowflow/plugins/", "flows/", "flows/plugins/"})
        put(folder, place + "sample.so", readJsonText(samplePath()));
    put(folder, "flows/f.flow.json", formatFlow(chainOf("[{\"type\": \"thrower\"}]")));
    const QStringList variables{"SAMPLE_TRACE=trace", "ROWFLOW_PLUGIN_PATH=::", "XDG_DATA_HOME=."};
    VERIFY_HAS(Flowrun(folder, {"flows/f.flow.json"}, variables).outcome(), "give --plugin-path");
    QVERIFY(!fs::exists(folder.path("trace")));
    Flowrun(folder, {"flows/f.flow.json", "--plugin-path", "plugins"}, variables).outcome();
    QVERIFY(fs::exists(folder.path("trace")));
}

void LoadingTest::pythonImportsNothingFromThereEither() {
    const FlowFolder folder;
    for (const char* name : {"rowflow.py", "json.py", "sitecustomize.py"})
        folder.write(name, "import os; os._exit(9)");
    folder.write(
        "f.flow.json",
        formatFlow(chainOf(
            "[{\"type\": \"rows\", \"columns\": [\"t\"], \"rows\": [[\"a\"]]}, {\"type\": \"echo\"}]")));
    COMPARE_TEXT(
        Flowrun(folder, {"f.flow.json", "-q", "--plugin-path", pythonPluginFolder}, {"PYTHONPATH=.:"})
            .outcome(),
        "0\n");
}

void LoadingTest::anOutdatedPluginRunsNoCode() {
    const FlowFolder folder;
    const QByteArray digest = QPluginLoader(samplePath().c_str())
                                  .metaData()["MetaData"]
                                  .toObject()["headers"]
                                  .toString()
                                  .toLatin1();
    QCOMPARE(digest.size(), 16);
    put(folder, "p/old.so",
        QByteArray::fromStdString(readJsonText(samplePath()))
            .replace(digest, "0000000000000000")
            .toStdString());
    put(folder, "p/new/plugin.json", "{\"protocol\": 2, \"name\": \"future\", \"other\": 1}");
    const std::string listing =
        Flowrun(folder, {"plugins", "--plugin-path", "p"}, {"SAMPLE_TRACE=trace"}).outcome();
    VERIFY_HAS(listing,
               "sample 1.2 (native): outdated\n  Has one of \"each\".\n  It was built for another edition");
    VERIFY_HAS(listing, "future (process): outdated\n  It speaks protocol 2, and this Rowflow speaks 1. "
                        "Upgrade Rowflow.");
    QVERIFY(!fs::exists(folder.path("trace")));
}

void LoadingTest::aFaultyPluginIsNamedAndTheRestLoad_data() {
    QTest::addColumn<QString>("file");
    QTest::addColumn<QByteArray>("bytes");
    QTest::addColumn<QString>("words");
    const auto manifest = [](const char* name, const std::string& text, const char* words) {
        QTest::newRow(name) << "bad/plugin.json" << QByteArray::fromStdString(text) << words;
    };
    const auto setting = [&](const char* name, const std::string& members, const char* words) {
        manifest(name, manifestOf("x", ", \"settings\": [{" + members + "}]"), words);
    };
    const QByteArray library = QByteArray::fromStdString(readJsonText(samplePath()));
    QTest::newRow("garbage") << "bad.so" << QByteArray("garbage") << "It is not a Rowflow plugin";
    QTest::newRow("cut short") << "bad.so" << library.left(5000) << "It is not a Rowflow plugin";
    manifest("syntax", "{\n]", "as JSON: line 2");
    manifest("foreign", "[]", "it needs \"protocol\": 1");
    manifest("no command", "{\"protocol\": 1}", "it needs a \"command\"");
    manifest("no program", "{\"protocol\": 1, \"command\": [\"./gone\"]}",
             "./gone is not an executable file");
    manifest("built in", manifestOf("filter"), "The node type \"filter\" is built in.");
    manifest("key", manifestOf("x", ", \"setings\": []"),
             "at nodes[0]: there is no setting \"setings\". Did you mean \"settings\"?");
    manifest("port", manifestOf("x", ", \"outputs\": [{\"name\": \"error\"}]"),
             "already has a port \"error\"");
    manifest("icon", manifestOf("x", ", \"icon\": \"gone.svg\""), "gone.svg");
    setting("kind", "\"key\": \"a\", \"kind\": \"colum\"",
            "at nodes[0].settings[0]: there is no kind \"colum\"");
    setting("list", "\"key\": \"a\", \"kind\": \"list\"", "needs exactly one part");
    setting("condition", "\"key\": \"a\", \"onlyWhen\": {\"key\": \"b\"}", "a condition names \"b\"");
    setting("common", "\"key\": \"notify\"", "already has a setting \"notify\"");
}

void LoadingTest::aFaultyPluginIsNamedAndTheRestLoad() {
    QFETCH(const QString, file);
    QFETCH(const QByteArray, bytes);
    QFETCH(const QString, words);
    const FlowFolder folder;
    put(folder, "p/" + file.toStdString(), bytes.toStdString());
    put(folder, "p/good/plugin.json", manifestOf("good"));
    const std::string outcome = Flowrun(folder, {"nodes", "good", "--plugin-path", "p"}).outcome();
    QVERIFY2(outcome.starts_with("0\nWarning: The plugin \"bad\" ("), outcome.c_str());
    VERIFY_HAS(outcome, words.toStdString());
}

void LoadingTest::aPluginThatFailsHalfWayAddsNothing() {
    const FlowFolder folder;
    const QString path = QString::fromStdString(nativePluginFolder("sample"));
    VERIFY_HAS(Flowrun(folder, {"plugins", "--plugin-path", path}).outcome(),
               "Adds nodes scale, thrower; connection squares; functions IS_EVEN, TWICE.");
    for (const auto& [fault, words] : {std::pair{"function", "There is already a function named lower."},
                                       {"unbound", "\"unbound\": it has no `bind`."},
                                       {"std", "the sample broke."},
                                       {"int", "not a std::exception"}}) {
        for (const QStringList& command : {QStringList{"functions", "twice"}, {"nodes", "scale"}}) {
            const std::string outcome = Flowrun(folder, command + QStringList{"--plugin-path", path},
                                                {QString("SAMPLE_FAULT=") + fault})
                                            .outcome();
            QVERIFY2(outcome.starts_with("2\nWarning: The plugin \"sample\""), outcome.c_str());
            VERIFY_HAS(outcome, words);
        }
    }
}

void LoadingTest::aSecondCopyIsLeftOut() {
    const FlowFolder folder;
    for (const char* name : {"p/a.so", "p/b.so"})
        put(folder, name, readJsonText(samplePath()));
    const std::string listing = Flowrun(folder, {"plugins", "--plugin-path", "p"}).outcome();
    VERIFY_HAS(listing, "(native): loaded");
    VERIFY_HAS(listing, "A plugin of this name was found first: ");
}

void LoadingTest::newPluginWritesOneThatWorks() {
    const FlowFolder folder;
    VERIFY_HAS(Flowrun(folder, {"new-plugin", "my_own-node/", "--python"}).outcome(),
               "0\nWrote my_own-node.");
    VERIFY_HAS(Flowrun(folder, {"nodes", "myOwnNode", "--plugin-path", "."}).outcome(),
               "0\nMy own node (`myOwnNode`)");
    QCOMPARE(QProcess::execute("python3", {folder.path("my_own-node/test_node.py").c_str()}), 0);
}

void LoadingTest::newPluginRefusesBadNamesAndKeepsFiles() {
    const FlowFolder folder;
    put(folder, "taken/node.cpp", "mine");
    VERIFY_HAS(Flowrun(folder, {"new-plugin", "taken"}).outcome(), "2\ntaken already exists.");
    VERIFY_HAS(Flowrun(folder, {"new-plugin", "taken/node"}).outcome(), "0\nWrote");
    COMPARE_TEXT(folder.read("taken/node.cpp"), "mine");
    VERIFY_HAS(Flowrun(folder, {"new-plugin", "read-csv"}).outcome(),
               "2\nThe node type \"readCsv\" is built in.");
    for (const char* name : {"2nd", "a b", "a\"b", ".", "..", ""})
        VERIFY_HAS(Flowrun(folder, {"new-plugin", name}).outcome(), "cannot name a plugin");
}

void LoadingTest::theGuideShowsTheTemplates() {
    const std::string guide = readJsonText(ROWFLOW_SOURCE_DIR "/docs/plugins.md");
    for (const std::string name : {"native/node.cpp", "python/node.py", "python/plugin.json"}) {
        const std::string code = readJsonText(ROWFLOW_SOURCE_DIR "/resources/plugin-templates/" + name);
        QVERIFY2(guide.find(code + "```") != std::string::npos, name.c_str());
        QVERIFY(std::ranges::count(code, '\n') < 40);
    }
}

void LoadingTest::completionFollowsTheDeclarations() {
    const FlowFolder folder;
    const QString flow = ROWFLOW_SOURCE_DIR "/resources/examples/orders.flow.json";
    const auto after = [&](const QStringList& words) {
        return Flowrun(folder, QStringList{"complete", "--"} + words).outcome();
    };
    COMPARE_TEXT(after({"new"}), "0\nfiles\nnew-plugin\n");
    COMPARE_TEXT(after({"cache", ""}), "0\nwords\nclear\nlist\nshow\n");
    COMPARE_TEXT(after({"check", "--plugin"}), "0\nwords\n--plugin-path\n");
    COMPARE_TEXT(after({"--report", "c"}), "0\nfiles\n");
    COMPARE_TEXT(after({"--threads", "2", "nodes", "readC"}), "0\nwords\nreadCsv\n");
    COMPARE_TEXT(after({"functions", "LOWE"}), "0\nwords\nLOWER\n");
    COMPARE_TEXT(after({"preview", flow, "-q", "cu"}), "0\nwords\ncustomer\n");
    COMPARE_TEXT(after({flow, "-p", ""}), "0\nwords\noutput=\n");
}

ROWFLOW_SUITE(LoadingTest)

}

#include "loading_test.moc"
