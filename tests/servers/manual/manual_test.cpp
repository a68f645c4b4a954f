#include "tests/servers/manual/page_reader.h"

#include <QDir>

namespace rowflow::test {

class ManualTest : public QObject {
    Q_OBJECT

    /// Why the example does not hold; empty if it does.
    static QString faultOf(PageReader& reader, const ManualExample& example) {
        try {
            reader.follow(example);
            return {};
        } catch (const std::exception& error) {
            return example.place + ": " + error.what();
        }
    }

    std::optional<StandIns> standIns_;

private slots:
    void initTestCase() { standIns_.emplace(); }

    void examplesHold_data() {
        QTest::addColumn<QString>("path");
        for (const QString& path : manualPaths()) {
            if (!ManualPage(path).examples.empty())
                QTest::addRow("%s", qPrintable(path)) << path;
        }
    }

    void examplesHold() {
        QFETCH(const QString, path);
        PageReader reader(*standIns_);
        for (const ManualPage page(path); const ManualExample& example : page.examples) {
            const QString fault = faultOf(reader, example);
            QVERIFY2(fault.isEmpty(), qUtf8Printable(fault));
        }
        QCOMPARE(reader.unusedFiles(), QStringList());
    }

    void wrongExamplesAreNoticed() {
        PageReader reader(*standIns_);
        for (const auto& [language, text, fault] : std::vector<std::array<QString, 3>>{
                 {"", "flowrun --help", "no known kind"},
                 {"json", "{\"orderBy\": \"qty\"}", "no flow, node or line"},
                 {"json", "{\"id\": \"s\", \"type\": \"sort\", \"config\": {\"by\": \"qty\"}}", "no setting"},
                 {"json", "\"lookup\": {}", "exited with 2"},
                 {"json", "\"lookupServer\": {\"url\": \"http://127.0.0.1:1\"}", "no stand-in"},
                 {"sql", "LOWR(email)", "exited with 2"},
                 {"python", "rowflow.start()", "no plugin"},
                 {"sh", "flowrun absent.flow.json | cat\ntrue", "exited with"},
                 {"sh", "flowrun f.flow.json --spark local --sparks 2", "no option --sparks"},
                 {"sh", "tests/benchmarks/absent", "there is no"},
                 {"console", "flowrun --help", "not a command"},
                 {"console", "$ seq 3\n1\n…\n4", "not as shown"}}) {
            const QString found = faultOf(reader, {"here", language, text + '\n', ""});
            QVERIFY2(found.contains(fault), qUtf8Printable(text + '\n' + found));
        }
    }

    void linksResolve() {
        const QDir source(ROWFLOW_SOURCE_DIR);
        QStringList broken;
        for (const QString& path : manualPaths()) {
            for (const ManualPage page(path); const QString& target : page.linkTargets) {
                const QString name = target.section('#', 0, 0);
                const QString anchor = target.section('#', 1);
                const QString file = name.isEmpty() ? path : QFileInfo(path).path() + '/' + name;
                if (!target.startsWith("https://") &&
                    (!source.exists(file) ||
                     (!anchor.isEmpty() && !ManualPage(file).anchors.contains(anchor))))
                    broken += path + " links to " + target;
            }
        }
        QVERIFY2(broken.isEmpty(), qUtf8Printable(broken.join('\n')));
    }

    void theReadmeLeadsToEveryPage() {
        const QStringList targets = ManualPage("README.md").linkTargets;
        for (const QString& path : manualPaths())
            QVERIFY2(path == "README.md" || targets.contains(path), qPrintable(path));
    }

    void cleanupTestCase() { standIns_.reset(); }
};

ROWFLOW_SUITE(ManualTest)

}

#include "manual_test.moc"
