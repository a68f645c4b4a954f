#include "app/editor/look/theme.h"
#include "app/editor/model/flow_files.h"
#include "app/editor/window/editor_window.h"
#include "app/process.h"
#include "connections/secrets.h"
#include "nodes/builtins.h"

#include <QApplication>
#include <QCommandLineParser>

using namespace rowflow;

int main(int argc, char** argv) {
    prepareProcess();
    QCoreApplication::setOrganizationName("rowflow");
    const QApplication application(argc, argv);
    QCommandLineParser parser;
    parser.setApplicationDescription("Builds and runs Rowflow flows.");
    parser.addHelpOption();
    parser.addVersionOption();
    parser.addPositionalArgument("FLOW", "A flow file to open.", "[FLOW]");
    const QCommandLineOption example("example", "Opens your own copy of an example, such as orders.", "NAME");
    parser.addOption(example);
    parser.process(application);

    Registry registry;
    registerBuiltins(registry);
    applyTheme(savedThemeChoice());
    {
        EditorWindow window(registry, {findSecret, storeSecret}, ROWFLOW_EXAMPLES);
        window.show();
        if (parser.isSet(example))
            window.open(ownCopyOf(ROWFLOW_EXAMPLES "/" + parser.value(example) + flowSuffix));
        else if (!parser.positionalArguments().isEmpty())
            window.open(parser.positionalArguments().front());
        QApplication::exec();
    }
    // A preview may still be waiting on a server or a pipe. It has nothing to finish, so it is not awaited.
    std::quick_exit(0);
}
