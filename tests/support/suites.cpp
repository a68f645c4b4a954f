#include "tests/support/suites.h"

#include <vector>

namespace rowflow::test {
namespace {

std::vector<std::unique_ptr<QObject> (*)()>& suites() {
    static std::vector<std::unique_ptr<QObject> (*)()> all;
    return all;
}

}

bool addSuite(std::unique_ptr<QObject> (*create)()) {
    suites().push_back(create);
    return true;
}

int runSuites(int argc, char** argv) {
    QStringList arguments(argv, argv + argc);
    const QString only = argc > 1 && argv[1][0] != '-' ? arguments.takeAt(1) : QString();
    // After more than one suite, Qt's handler raises the signal at itself without end.
    arguments << "-nocrashhandler";
    int ran = 0;
    int failed = 0;
    for (auto create : suites()) {
        const auto suite = create();
        if (only.isEmpty() || QString(suite->metaObject()->className()).endsWith(only)) {
            ++ran;
            failed += QTest::qExec(suite.get(), arguments);
        }
    }
    return ran == 0 || failed > 0 ? 1 : 0;
}

}
