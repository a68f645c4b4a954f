#include "tests/nodes/case_file.h"
#include "tests/spark/plain_cluster.h"
#include "tests/support/suites.h"

#include <QRegularExpression>

namespace rowflow::test {

/// The flow cases of the nodes hold on a cluster too.
class CasesOnClusterTest : public QObject {
    Q_OBJECT

private slots:
    void flow_data() {
        // Each task of a Lookup asks, loads and spills for itself.
        const QRegularExpression ofOneProcess(
            "^\\S+\\.(lookup|requests|keysFetched|keysFiltered|rowsLoaded|strategy|spilled) .*\n",
            QRegularExpression::MultilineOption);
        QTest::addColumn<QString>("body");
        for (auto [name, body] : loadCases()) {
            // A task's Distinct has every column as a key, so it refuses each cut id.
            const bool findsColumns = body.contains("\"type\": \"pivot\"") && !body.contains("\"values\": ");
            if (!body.contains("\"type\": \"cache\"") && !findsColumns && !name.startsWith("loads") &&
                !name.contains("Distinct minds a cut id"))
                QTest::newRow(qPrintable(name)) << body.remove(ofOneProcess);
        }
    }

    void flow() {
        QFETCH(const QString, body);
        // Groups that fail have an order only within one task.
        const size_t tasks = body.contains("The group is") ? 1 : 0;
        checkCase(body, {},
                  [tasks](const FlowFolder& folder, const FlowDocument& flow, const RunOptions& options) {
                      return PlainCluster(options.tuning.batchRows % 3 + 2)
                          .runFlow(folder, flow, options.tuning, tasks);
                  });
    }
};

ROWFLOW_SUITE(CasesOnClusterTest)

}

#include "cases_on_cluster_test.moc"
