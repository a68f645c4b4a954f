#include "app/editor/jobs/latest_job.h"
#include "app/editor/look/theme.h"
#include "tests/support/suites.h"

#include <QApplication>
#include <QTemporaryDir>

int main(int argc, char** argv) {
    // Settings and recovery files stay out of the user's own folders.
    const QTemporaryDir home;
    for (const char* variable : {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"})
        qputenv(variable, home.path().toUtf8());
    QCoreApplication::setOrganizationName("rowflow");
    QCoreApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    const QApplication application(argc, argv);
    rowflow::applyTheme(rowflow::ThemeChoice::Light);
    const int status = rowflow::test::runSuites(argc, argv);
    rowflow::LatestJob::waitForAll();
    return status;
}
