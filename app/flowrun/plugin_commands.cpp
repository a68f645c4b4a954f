#include "app/flowrun/commands.h"
#include "app/flowrun/text_table.h"
#include "connections/installation.h"
#include "connections/storage/output_file.h"
#include "nodes/builtins.h"
#include "plugins/plugin_loader.h"
#include "runtime/os/log.h"
#include "runtime/text/utf8.h"

#include <QDir>
#include <QRegularExpression>
#include <QScopeGuard>

#include <algorithm>

namespace rowflow {
namespace {

namespace fs = std::filesystem;

PluginSurvey pluginsFor(const CommandLine& line, Registry& registry) {
    if (line.has("no-plugins"))
        return {};
    return loadPlugins(registry,
                       line.has("plugin-path") ? line.options.at("plugin-path") : std::vector<std::string>());
}

int listPlugins(const CommandLine& line, const Registry&) {
    line.expectArguments(0, 0, "plugins");
    Registry registry;
    registerBuiltins(registry);
    const PluginSurvey survey = pluginsFor(line, registry);
    for (const PluginReport& plugin : survey.plugins) {
        const std::string details =
            plugin.state == PluginState::Loaded ? "Adds " + plugin.contents() + '.' : plugin.problem;
        fmt::print("{} ({}): {}\n",
                   forTerminal(plugin.name + (plugin.version.empty() ? "" : ' ' + plugin.version)),
                   plugin.isNative ? "native" : "process", plugin.stateName());
        for (const std::string& text : {plugin.description, details, plugin.path.string()}) {
            if (!text.empty())
                fmt::print("  {}\n", forTerminal(text));
        }
    }
    fmt::print("{}\n", survey.plugins.empty() ? "There are no plugins.\n" : "");
    for (const fs::path& folder : survey.folders)
        fmt::print("Searched {}{}\n", folder.string(),
                   std::ranges::count(survey.missingFolders, folder) > 0 ? ", which does not exist" : "");
    return survey.complaints().empty() ? Success : RunFailed;
}

/// The templates are a working plugin as they stand. These are its words, with those of the new one.
std::map<QString, QString> templateWords(const QString& name) {
    const QStringList words = name.split(QRegularExpression("[-_]"), Qt::SkipEmptyParts);
    const auto capitalised = [](const QString& word) { return word.left(1).toUpper() + word.mid(1); };
    QString type = words.front();
    for (const QString& word : words.mid(1))
        type += capitalised(word);
    // It stands in a string of CMake or Python, and the two escape alike.
    const QString prefix =
        QString::fromStdString(installationFolder()).replace('\\', "\\\\").replace('"', "\\\"");
    return {{"email-domain", name},
            {"emailDomain", type},
            {"Email domain", capitalised(words.join(' '))},
            {"/usr/local", prefix}};
}

void copyTemplate(const fs::path& source, const fs::path& target, const std::map<QString, QString>& words) {
    QStringList pattern;
    for (const auto& entry : words)
        pattern << entry.first;
    const QRegularExpression anyWord(pattern.join('|'));
    const QFileInfoList files = QDir(source).entryInfoList(QDir::Files);
    if (files.isEmpty())
        throw RunError("The templates in {} are missing. Install Rowflow again.", source.string());
    for (const QFileInfo& file : files) {
        const QString text = QString::fromStdString(readJsonText(file.filesystemFilePath()));
        QString changed;
        qsizetype end = 0;
        for (const QRegularExpressionMatch& match : anyWord.globalMatch(text)) {
            changed += text.mid(end, match.capturedStart() - end) + words.at(match.captured());
            end = match.capturedEnd();
        }
        OutputFile output(target / file.fileName().toStdString());
        output.write((changed + text.mid(end)).toStdString());
        output.prepare();
        output.commit();
    }
}

int newPlugin(const CommandLine& line, const Registry& registry) {
    line.expectArguments(1, 1, "new-plugin NAME [--python]");
    const fs::path folder = QDir::cleanPath(QString::fromStdString(line.arguments.front())).toStdString();
    const QString name = QString::fromStdString(folder.filename());
    if (!QRegularExpression(R"(\A[A-Za-z][A-Za-z0-9_-]*\z)").match(name).hasMatch())
        throw UsageError("{} cannot name a plugin. Use letters, digits, - and _, and start with a letter.",
                         inQuotes(name.toStdString()));
    const std::map<QString, QString> words = templateWords(name);
    if (const std::string type = words.at("emailDomain").toStdString(); registry.findNodeType(type))
        throw UsageError("The node type {} is built in. Choose another name.", inQuotes(type));

    std::error_code failure;
    const bool isNew = fs::create_directories(folder, failure);
    if (!isNew && fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder)))
        throw UsageError("{} already exists. Choose another name, or remove it.", folder.string());
    if (failure)
        throw RunError("Cannot create {}: {}.", folder.string(), failure.message());
    auto removal = qScopeGuard([&] {
        if (isNew)
            fs::remove_all(folder, failure);
    });
    const fs::path templates = installationFolder() / "share/rowflow/plugin-templates";
    for (const char* part : {"common", line.has("python") ? "python" : "native"})
        copyTemplate(templates / part, folder, words);
    removal.dismiss();

    if (line.quiet)
        return Success;
    const bool needsQuotes = QString::fromStdString(folder).contains(QRegularExpression("[^\\w./-]"));
    const std::string path =
        needsQuotes ? "'" + QString::fromStdString(folder).replace("'", "'\\''").toStdString() + "'"
                    : folder.string();
    printLog("Wrote {}. The node is in {}. Try it:\n\n", folder.string(),
             (folder / (line.has("python") ? "node.py" : "node.cpp")).string());
    if (!line.has("python"))
        printLog("  cmake -S {0} -B {0}/build && cmake --build {0}/build\n", path);
    printLog("  flowrun {0}/example.flow.json --plugin-path {0} -p output=-\n", path);
    return Success;
}

}

void addPlugins(const CommandLine& line, Registry& registry) {
    for (const std::string& complaint : pluginsFor(line, registry).complaints())
        printLog("Warning: {}\n", forTerminal(complaint));
}

Command pluginsCommand() {
    return {.name = "plugins",
            .usages = {{"plugins", "List the plugins, and say why any is not loaded."}},
            .run = listPlugins,
            .loadsPlugins = false};
}

Command newPluginCommand() {
    return {.name = "new-plugin",
            .usages = {{"new-plugin NAME [--python]", "Write a working plugin into the folder NAME."}},
            .run = newPlugin,
            .options = {{{"python"}, "For new-plugin: write it in Python, and not in C++."}},
            .loadsPlugins = false};
}

}
