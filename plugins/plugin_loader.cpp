#include "plugins/plugin_loader.h"

#include "connections/installation.h"
#include "plugins/plugin_kinds.h"
#include "plugins/type_checks.h"
#include "runtime/diagnostics/foreign_exception.h"
#include "runtime/functions/function_name_taken.h"
#include "runtime/plan/plan.h"
#include "runtime/text/utf8.h"

#include <QStandardPaths>

#include <algorithm>
#include <set>

namespace rowflow {
namespace {

namespace fs = std::filesystem;

/// The trait of every node type that a plugin adds.
struct FromPlugin {
    std::string name;
};

/// A plugin can do anything that its settings tell it to, so a flow from elsewhere may not drive it unasked.
struct PluginBind {
    std::string plugin;
    std::function<BoundNode(BindContext&)> bind;

    BoundNode operator()(BindContext& node) const {
        if (!node.references().environment().trusted)
            throw RunError("the plugin {} is not used until you trust this flow.", inQuotes(plugin));
        node.isForeign();
        BoundNode bound = bind(node);
        const PlannedNode& planned = node.planned();
        for (size_t i = 0; i < planned.type->errorPort(); ++i) {
            const Port& port = planned.type->outputs[i];
            if (port.kind == PortKind::Rows && !planned.outputs[i].schema &&
                planned.type->hasPort(port, node.settings()))
                throw FlowError("the plugin {} did not call setOutput for {}. Correct the plugin.",
                                inQuotes(plugin), inQuotes(port.name));
        }
        return bound;
    }
};

/// Deep enough for a folder of projects that each have a build folder.
constexpr int deepestFolder = 2;

void findPlugins(const fs::path& folder, int depth, std::vector<fs::path>& found) {
    std::error_code failure;
    // What else is beside a manifest, such as Python's own libraries, belongs to that plugin.
    if (fs::is_regular_file(folder / manifestName, failure))
        return found.push_back(folder / manifestName);
    std::set<fs::path> entries;
    for (fs::directory_iterator entry(folder, failure); !failure && entry != fs::directory_iterator();
         entry.increment(failure))
        entries.insert(entry->path());
    for (const fs::path& path : entries) {
        if (path.filename().string().starts_with('.'))
            continue;
        if (const bool isFolder = fs::is_directory(path, failure); isFolder && depth < deepestFolder)
            findPlugins(path, depth + 1, found);
        else if (!isFolder && path.extension() == ".so")
            found.push_back(path);
    }
}

void listFolders(const std::vector<std::string>& given, PluginSurvey& survey) {
    std::vector<std::string> asked = given;
    for (const QString& folder : qEnvironmentVariable("ROWFLOW_PLUGIN_PATH").split(':'))
        asked.push_back(folder.toStdString());
    // Unlike in PATH, an empty entry does not stand for the working directory.
    std::erase(asked, "");
    for (const std::string& name : asked) {
        std::error_code failure;
        const fs::path& folder = survey.folders.emplace_back(fs::absolute(name, failure));
        if (!fs::is_directory(folder, failure))
            survey.missingFolders.push_back(folder);
    }
    const fs::path own = QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation).toStdString();
    if (own.is_absolute())
        survey.folders.push_back(own / "rowflow/plugins");
    survey.folders.push_back(installationFolder() / "lib/rowflow/plugins");
}

class PluginAdder {
public:
    PluginAdder(Registry& registry, const std::vector<PluginReport>& earlier)
        : registry_(registry), earlier_(earlier) {}

    PluginReport add(const fs::path& path) {
        const bool isNative = path.filename() != manifestName;
        PluginReport report{isNative ? path.stem() : path.parent_path().filename(), path, isNative};
        try {
            addOrThrow(report);
            return report;
        } catch (const PluginRefusal& refusal) {
            report.state = refusal.state;
            report.problem = refusal.what();
        } catch (const FunctionNameTaken& error) {
            report.state = PluginState::Clashing;
            report.problem = fmt::format("{} Rename one of them.", error.what());
        } catch (const std::exception& error) {
            report.state = PluginState::Broken;
            report.problem = error.what();
        } catch (...) {
            report.state = PluginState::Broken;
            report.problem = fmt::format("While it loaded, {}", foreignException);
        }
        return report;
    }

private:
    void addOrThrow(PluginReport& report) {
        const PluginRegistration registration =
            report.isNative ? openNativePlugin(report) : openProcessPlugin(report);
        for (const PluginReport& other : earlier_) {
            if (other.state == PluginState::Loaded && other.name == report.name)
                throw PluginRefusal(PluginState::Clashing,
                                    "A plugin of this name was found first: " + other.path.string());
        }
        FunctionRegistry functions = registry_.functions;
        Plugin plugin{functions.family(report.name)};
        registration(plugin);

        std::vector<std::string> nodes;
        for (NodeType& type : plugin.nodes) {
            completeAndCheck(type);
            claim("node", type.type, registry_.findNodeType(type.type), &PluginReport::nodes, nodes);
            type.bind = PluginBind{report.name, std::move(type.bind)};
            type.traits.add(FromPlugin{report.name});
        }
        std::vector<std::string> connections;
        for (ConnectionType& type : plugin.connections) {
            completeAndCheck(type);
            claim("connection", type.type, registry_.findConnectionType(type.type),
                  &PluginReport::connections, connections);
        }
        std::vector<std::string> formats;
        std::vector<FormatType> otherFormats = registry_.formatTypes();
        for (FormatType& type : plugin.formats) {
            claim("format", type.type, registry_.findFormatType(type.type), &PluginReport::formats, formats);
            completeAndCheck(type, otherFormats);
            otherFormats.push_back(type);
        }

        report.nodes = std::move(nodes);
        report.formats = std::move(formats);
        report.connections = std::move(connections);
        for (const FunctionHelp& function : functions.help()) {
            if (!registry_.functions.find(function.name))
                report.functions.push_back(function.name);
        }
        registry_.functions = std::move(functions);
        for (NodeType& type : plugin.nodes)
            registry_.add(std::move(type));
        for (ConnectionType& type : plugin.connections)
            registry_.add(std::move(type));
        for (FormatType& type : plugin.formats)
            registry_.add(std::move(type));
    }

    /// Adds `type` to the plugin's `own`, unless it is there or `isTaken`.
    void claim(std::string_view kind, const std::string& type, bool isTaken,
               std::vector<std::string> PluginReport::*list, std::vector<std::string>& own) const {
        if (std::ranges::count(own, type) > 0)
            throw Error("It has two {} types named {}. Rename one.", kind, inQuotes(type));
        own.push_back(type);
        if (!isTaken)
            return;
        const auto owner = std::ranges::find_if(
            earlier_, [&](const PluginReport& other) { return std::ranges::count(other.*list, type) > 0; });
        throw PluginRefusal(
            PluginState::Clashing,
            fmt::format("The {} type {} is {}. Give this one another name.", kind, inQuotes(type),
                        owner == earlier_.end() ? "built in"
                                                : "taken by the plugin " + inQuotes(owner->name)));
    }

    Registry& registry_;
    const std::vector<PluginReport>& earlier_;
};

}

std::string_view PluginReport::stateName() const {
    static constexpr std::string_view names[] = {"loaded", "broken", "outdated", "clashing"};
    return names[static_cast<size_t>(state)];
}

std::string PluginReport::contents() const {
    std::vector<std::string> parts;
    for (const auto& [kind, names] : {std::pair{"node", &nodes},
                                      {"connection", &connections},
                                      {"format", &formats},
                                      {"function", &functions}}) {
        if (!names->empty())
            parts.push_back(
                fmt::format("{}{} {}", kind, names->size() == 1 ? "" : "s", fmt::join(*names, ", ")));
    }
    return parts.empty() ? "nothing" : fmt::to_string(fmt::join(parts, "; "));
}

std::vector<std::string> PluginSurvey::complaints() const {
    std::vector<std::string> lines;
    lines.reserve(missingFolders.size());
    for (const fs::path& folder : missingFolders)
        lines.push_back(fmt::format("There is no folder {} to load plugins from.", folder.string()));
    for (const PluginReport& plugin : plugins) {
        if (plugin.state != PluginState::Loaded)
            lines.push_back(fmt::format("The plugin {} ({}) is not loaded. {}", inQuotes(plugin.name),
                                        plugin.path.string(), plugin.problem));
    }
    return lines;
}

PluginSurvey loadPlugins(Registry& registry, const std::vector<std::string>& folders) {
    PluginSurvey survey;
    listFolders(folders, survey);
    std::vector<fs::path> found;
    for (const fs::path& folder : survey.folders)
        findPlugins(folder, 0, found);

    PluginAdder adder(registry, survey.plugins);
    std::set<fs::path> seen;
    for (const fs::path& path : found) {
        std::error_code failure;
        const fs::path real = fs::canonical(path.parent_path(), failure) / path.filename();
        if (seen.insert(fs::weakly_canonical(real, failure)).second || failure)
            survey.plugins.push_back(adder.add(real));
    }
    return survey;
}

const std::string* pluginOf(const NodeType& type) {
    const auto* plugin = type.traits.find<FromPlugin>();
    return plugin ? &plugin->name : nullptr;
}

}
