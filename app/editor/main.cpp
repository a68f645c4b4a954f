#include "app/editor/look/theme.h"
#include "app/editor/model/flow_files.h"
#include "app/editor/model/wording.h"
#include "app/editor/window/editor_window.h"
#include "app/process.h"
#include "connections/installation.h"
#include "connections/secrets.h"
#include "nodes/builtins.h"

#include <QApplication>
#include <QCommandLineParser>

using namespace rowflow;

int main(int argc, char** argv) {
    prepareProcess();
    QCoreApplication::setOrganizationName("rowflow");
    QGuiApplication::setDesktopFileName("rowflow");
    QCommandLineParser parser;
    parser.setApplicationDescription("Builds and runs Rowflow flows.");
    const QCommandLineOption help = parser.addHelpOption();
    const QCommandLineOption version = parser.addVersionOption();
    parser.addPositionalArgument("FILE", "A flow to open, or a data file to start one from.", "[FILE]");
    const QCommandLineOption example("example", "Opens your own copy of an example, such as orders.", "NAME");
    const QCommandLineOption pluginPath("plugin-path",
                                        "Also loads the plugins in this folder. May be repeated.", "DIR");
    const QCommandLineOption noPlugins("no-plugins", "Loads no plugins.");
    parser.addOptions({example, pluginPath, noPlugins});
    {
        // Neither needs the display, without which a QApplication aborts.
        const QCoreApplication withoutDisplay(argc, argv);
        parser.parse(QCoreApplication::arguments());
        if (parser.isSet(help))
            parser.showHelp();
        if (parser.isSet(version))
            parser.showVersion();
    }
    const QApplication application(argc, argv);
    parser.process(application);

    Registry registry;
    registerBuiltins(registry);
    std::vector<std::string> pluginFolders;
    for (const QString& folder : parser.values(pluginPath))
        pluginFolders.push_back(folder.toStdString());
    const PluginSurvey plugins =
        parser.isSet(noPlugins) ? PluginSurvey() : loadPlugins(registry, pluginFolders);
    const QString examples = pathText(installationFolder() / "share/rowflow/examples");
    applyTheme(savedThemeChoice());
    {
        EditorWindow window(registry, {findSecret, storeSecret}, examples, plugins);
        window.show();
        if (parser.isSet(example))
            window.open(ownCopyOf(examples + '/' + parser.value(example) + flowSuffix));
        else if (!parser.positionalArguments().isEmpty())
            window.open(parser.positionalArguments().front());
        QApplication::exec();
    }
    // A preview may still be waiting on a server or a pipe. It has nothing to finish, so it is not awaited.
    std::quick_exit(0);
}
