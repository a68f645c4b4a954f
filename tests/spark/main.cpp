#include "tests/support/suites.h"

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    // A task refuses a driver of another version.
    QCoreApplication::setApplicationVersion(ROWFLOW_VERSION);
    return rowflow::test::runSuites(argc, argv);
}
