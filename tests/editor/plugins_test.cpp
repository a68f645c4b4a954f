#include "app/editor/look/icons.h"
#include "connections/installation.h"
#include "nodes/builtins.h"
#include "tests/editor/editor_driver.h"

namespace rowflow::test {

class PluginsTest : public QObject {
    Q_OBJECT
private slots:
    void initTestCase();
    void aNodeHasItsIconFormAndPreviewOnceTheFlowIsTrusted();
    void aCrashLeavesTheEditorWorking();
    void theListSaysWhatIsNotLoaded();

private:
    void restartWithPlugins(EditorDriver& editor) const;

    Registry registry_;
    PluginSurvey survey_;
};

void PluginsTest::initTestCase() {
    registerBuiltins(registry_);
    // Both templates have one name, so the second is left out.
    survey_ = loadPlugins(registry_, {installationFolder() / "tests/template",
                                      ROWFLOW_SOURCE_DIR "/tests/sample_plugins/python",
                                      ROWFLOW_SOURCE_DIR "/resources/plugin-templates/python"});
}

void PluginsTest::restartWithPlugins(EditorDriver& editor) const {
    editor.window.reset();
    editor.window =
        std::make_unique<EditorWindow>(registry_, keychainOver(editor.keychain), QString(), survey_);
    editor.window->show();
    QVERIFY(QTest::qWaitForWindowExposed(editor.window.get()));
    editor.front();
}

void PluginsTest::aNodeHasItsIconFormAndPreviewOnceTheFlowIsTrusted() {
    const NodeType& type = registry_.nodeType("emailDomain");
    QVERIFY(nodeIcon(&type).pixmap(32).toImage() !=
            nodeIcon(&registry_.nodeType("echo")).pixmap(32).toImage());

    EditorDriver editor;
    restartWithPlugins(editor);
    editor.clickButton("Dismiss");
    editor.openChain(
        R"([{"type": "readCsv", "path": "orders.csv"}, {"id": "d", "type": "emailDomain", "column": "id"}])");
    editor.clickAt(editor.output("d"));
    editor.waitForRows("until you trust this flow");
    editor.clickButton("Review…");
    editor.clickButton("Trust this flow");
    editor.doubleClickAt(editor.header("d"));
    editor.waitForWords("The column that holds the address.");
    editor.fill("column", "email");
    editor.waitForRows("|DE|example.com");
    editor.picture("plugin-form");

    editor.clickButton("Apply");
    editor.clickAt(editor.header("d"));
    editor.press(Qt::CTRL | Qt::Key_D);
    QCOMPARE(editor.document().nodes.size(), 3U);
    QVERIFY(editor.flow().isTrusted());
}

void PluginsTest::aCrashLeavesTheEditorWorking() {
    EditorDriver editor;
    restartWithPlugins(editor);
    editor.folder.write("in.csv", "t\ncrash\n");
    editor.openChain(R"([{"type": "readCsv", "path": "in.csv"}, {"id": "o", "type": "obey"}])");
    editor.flow().setTrusted(true);
    editor.clickAt(editor.output("o"));
    editor.waitForRows("about to crash");
    editor.picture("plugin-crash");
    editor.folder.write("in.csv", "t\nfine\n");
    editor.page().workspace.refresh();
    editor.waitForRows("fine|1");
}

void PluginsTest::theListSaysWhatIsNotLoaded() {
    EditorDriver editor;
    restartWithPlugins(editor);
    editor.waitForWords("The plugin email-domain is not loaded.");
    editor.clickButton("Show plugins");
    for (const char* words :
         {"Adds node emailDomain.", "Loaded", "Clashing", "A plugin of this name was found first"})
        editor.waitForWords(words);
    editor.picture("plugins");
    editor.clickButton("Close");
    QVERIFY(!editor.words().contains("is not loaded"));
}

ROWFLOW_SUITE(PluginsTest)

}

#include "plugins_test.moc"
