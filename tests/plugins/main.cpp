#include "tests/support/suites.h"

#include <QTemporaryDir>

int main(int argc, char** argv) {
    // The user's own plugins stay out.
    const QTemporaryDir home;
    qputenv("XDG_DATA_HOME", home.path().toUtf8());
    qunsetenv("ROWFLOW_PLUGIN_PATH");
    // The system's Python starts far sooner than a version manager's.
    qputenv("PATH", "/usr/bin:" + qgetenv("PATH"));
    const QCoreApplication application(argc, argv);
    return rowflow::test::runSuites(argc, argv);
}
