#include "tests/plugins/sample_plugins.h"

#include "connections/installation.h"
#include "plugins/plugin_loader.h"

namespace rowflow::test {

std::string nativePluginFolder(const std::string& name) {
    return installationFolder() / "tests" / name;
}

void useSamplePlugins() {
    if (builtinRegistry().findNodeType("echo"))
        return;
    const PluginSurvey survey = loadPlugins(const_cast<Registry&>(builtinRegistry()),
                                            {nativePluginFolder("template"), nativePluginFolder("sample"),
                                             nativePluginFolder("reach"), pythonPluginFolder});
    if (!survey.complaints().empty())
        throw std::runtime_error(survey.complaints().front());
}

Flowrun::Flowrun(const FlowFolder& folder, const QStringList& arguments, const QStringList& variables) {
    setWorkingDirectory(folder.path("").c_str());
    setProcessChannelMode(MergedChannels);
    start("env", QStringList("XDG_DATA_HOME=" + QString::fromStdString(folder.path("data"))) + variables +
                     QStringList(QString::fromStdString(installationFolder() / "bin/flowrun")) + arguments);
}

std::string Flowrun::outcome() {
    waitForFinished();
    return fmt::format("{}\n{}", exitCode(), readAll().toStdString());
}

}
