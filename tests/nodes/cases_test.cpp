#include "tests/nodes/case_file.h"
#include "tests/support/suites.h"

namespace rowflow::test {

class CasesTest : public QObject {
    Q_OBJECT

private slots:
    void flow_data() {
        QTest::addColumn<QString>("body");
        for (const auto& [name, body] : loadCases())
            QTest::newRow(qPrintable(name)) << body;
    }

    void flow() {
        QFETCH(const QString, body);
        checkCase(body);
    }
};

ROWFLOW_SUITE(CasesTest)

}

#include "cases_test.moc"
