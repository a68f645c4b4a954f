#include "plugins/plugin_kinds.h"
#include "plugins/process/exchange_format.h"
#include "plugins/process/process_node.h"
#include "runtime/flow/document.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <QStandardPaths>

#include <algorithm>

namespace rowflow {
namespace {

/// An object in a manifest, which knows its place there for messages.
class ManifestPart {
public:
    ManifestPart(const Json& json, std::string place, const std::vector<std::string>& keys)
        : json_(json), place_(std::move(place)) {
        if (!json.isObject())
            refuse("it must be an object, in braces.");
        try {
            checkKeys(json, keys);
        } catch (const FlowError& error) {
            refuse(error.what());
        }
    }

    [[noreturn]] void refuse(std::string_view problem) const {
        throw Error("In the manifest{}{}: {}", place_.empty() ? "" : ", at ", place_, problem);
    }

    const Json& operator[](std::string_view key) const { return json_[key]; }

    std::string text(const char* key) const { return valueOf(key, Json::Kind::String, "a text").text(); }
    bool flag(const char* key) const { return valueOf(key, Json::Kind::Bool, "true or false").isTrue(); }
    const std::vector<Json>& list(const char* key) const {
        return valueOf(key, Json::Kind::Array, "a list").items();
    }

    std::string requiredText(const char* key) const {
        if (text(key).empty())
            refuse(fmt::format("it needs \"{}\".", key));
        return text(key);
    }

    std::optional<double> number(const char* key) const {
        const Json& value = valueOf(key, Json::Kind::Number, "a number");
        return value.isNull() ? std::nullopt : std::optional(value.toDouble());
    }

    std::vector<std::string> texts(const char* key) const {
        std::vector<std::string> all;
        for (const Json& item : list(key)) {
            if (!item.isString())
                refuse(fmt::format("\"{}\" must be a list of texts.", key));
            all.push_back(item.text());
        }
        return all;
    }

    /// The position among `choices` of the key's text, which is the first by default.
    size_t choice(const char* key, const std::vector<std::string>& choices) const {
        const std::string name = json_.has(key) ? text(key) : choices.front();
        const auto found = std::ranges::find(choices, name);
        if (found == choices.end())
            refuse(fmt::format("there is no {} {}. {}", key, inQuotes(name), suggestName(name, choices)));
        return found - choices.begin();
    }

    ManifestPart part(const char* key, const std::vector<std::string>& keys) const {
        return {json_[key], placeOf(key), keys};
    }

    std::vector<ManifestPart> parts(const char* key, const std::vector<std::string>& keys) const {
        std::vector<ManifestPart> all;
        for (const Json& item : list(key))
            all.emplace_back(item, fmt::format("{}[{}]", placeOf(key), all.size()), keys);
        return all;
    }

private:
    std::string placeOf(const char* key) const { return place_.empty() ? key : place_ + '.' + key; }

    const Json& valueOf(const char* key, Json::Kind kind, std::string_view wanted) const {
        if (!json_[key].isNull() && json_[key].kind() != kind)
            refuse(fmt::format("\"{}\" must be {}.", key, wanted));
        return json_[key];
    }

    const Json& json_;
    std::string place_;
};

Settings readSettings(const ManifestPart& owner, const char* key) {
    static const std::vector<std::pair<std::string, SettingKind>> kinds{
        {"text", SettingKind::Text},           {"secret", SettingKind::Secret},
        {"inputFile", SettingKind::InputFile}, {"outputFile", SettingKind::OutputFile},
        {"bool", SettingKind::Bool},           {"integer", SettingKind::Integer},
        {"number", SettingKind::Number},       {"choice", SettingKind::Choice},
        {"column", SettingKind::Column},       {"expression", SettingKind::Expression},
        {"list", SettingKind::List},           {"record", SettingKind::Record}};
    std::vector<std::string> kindNames;
    std::ranges::transform(kinds, std::back_inserter(kindNames), [](const auto& kind) { return kind.first; });

    Settings settings;
    for (const ManifestPart& part :
         owner.parts(key, {"key", "kind", "label", "help", "default", "required", "advanced", "choices",
                           "minimum", "maximum", "onlyWhen", "parts", "takesSets"})) {
        settings.push_back({.key = part.text("key"),
                            .kind = kinds[part.choice("kind", kindNames)].second,
                            .label = part.text("label"),
                            .help = part.text("help"),
                            .defaultValue = part["default"],
                            .required = part.flag("required"),
                            .advanced = part.flag("advanced"),
                            .choices = part.texts("choices"),
                            .minimum = part.number("minimum"),
                            .maximum = part.number("maximum"),
                            .parts = readSettings(part, "parts"),
                            .takesSets = part.flag("takesSets")});
        if (!part["onlyWhen"].isNull()) {
            const ManifestPart condition = part.part("onlyWhen", {"key", "values"});
            settings.back().onlyWhen = {condition.requiredText("key"), condition.list("values")};
        }
    }
    return settings;
}

std::vector<ProcessNode::ColumnSpec> readColumns(const ManifestPart& port, const Settings& settings) {
    std::vector<std::string> keys;
    std::ranges::transform(settings, std::back_inserter(keys), &Setting::key);
    std::vector<ProcessNode::ColumnSpec> columns;
    for (const ManifestPart& part : port.parts("columns", {"name", "setting", "type"})) {
        if (part.text("name").empty() == part.text("setting").empty())
            part.refuse("it needs either \"name\" or \"setting\".");
        if (part.text("name").empty() && std::ranges::count(keys, part.text("setting")) == 0)
            part.refuse(fmt::format("the node has no setting {}. {}", inQuotes(part.text("setting")),
                                    suggestName(part.text("setting"), keys)));
        columns.push_back({part.text("name"), part.text("setting"),
                           static_cast<Type>(part.choice("type", columnTypeNames()))});
    }
    return columns;
}

/// `process` has what all the nodes of the manifest share.
NodeType readNode(const ManifestPart& part, ProcessNode process) {
    NodeType type{.type = part.requiredText("type"),
                  .title = part.text("title"),
                  .category = part.text("category"),
                  .summary = part.text("summary"),
                  .settings = readSettings(part, "settings"),
                  .keywords = part.texts("keywords")};
    if (!part.text("icon").empty())
        type.icon = readJsonText(process.folder / part.text("icon"));
    process.parallel = part.flag("parallel");
    if (!part["input"].isNull()) {
        const ManifestPart input = part.part("input", {"help", "columns"});
        type.inputs.push_back({"in", input.text("help")});
        process.input = readColumns(input, type.settings);
    }
    for (const ManifestPart& output : part.parts("outputs", {"name", "help", "columns"})) {
        type.outputs.push_back({output.requiredText("name"), output.text("help")});
        process.outputs.push_back(readColumns(output, type.settings));
    }
    if (type.inputs.empty() && (process.outputs.size() != 1 || process.outputs.front().empty()))
        part.refuse("a node without \"input\" is a source, which needs one output with columns.");
    constexpr double defaultTimeoutMs = 60'000;
    const double timeoutMs = std::clamp(part.number("timeoutMs").value_or(defaultTimeoutMs), 1.0, 1e9);
    runAsProcess(type, std::move(process), static_cast<int64_t>(timeoutMs));
    return type;
}

void requireProgram(const std::string& program, const std::filesystem::path& folder) {
    const bool isPath = program.find('/') != std::string::npos;
    if (QStandardPaths::findExecutable(QString::fromStdString(isPath ? (folder / program).string() : program))
            .isEmpty())
        throw Error("Its program {} is not {}.", program,
                    isPath ? "an executable file"
                           : "in PATH. Install it, or for a file of the plugin's own write ./" + program);
}

}

PluginRegistration openProcessPlugin(PluginReport& report) {
    const Json json = loadJsonFile(report.path);
    if (json["name"].isString() && !json["name"].text().empty())
        report.name = json["name"].text();
    report.version = json["version"].text();
    report.description = json["description"].text();
    // The version comes first, since another protocol may have other keys.
    if (!json["protocol"].isNumber())
        throw Error("It is not a Rowflow manifest: it needs \"protocol\": {} at its top.", protocolVersion);
    if (json["protocol"].toDouble() != protocolVersion)
        throw PluginRefusal(PluginState::Outdated,
                            fmt::format("It speaks protocol {}, and this Rowflow speaks {}. Upgrade {}.",
                                        json["protocol"].text(), protocolVersion,
                                        json["protocol"].toDouble() > protocolVersion ? "Rowflow" : "it"));

    return [json, folder = report.path.parent_path()](Plugin& plugin) {
        const ManifestPart manifest(json, "",
                                    {"protocol", "name", "version", "description", "command", "nodes"});
        const ProcessNode shared{manifest.texts("command"), folder};
        if (shared.command.empty())
            manifest.refuse(R"(it needs a "command", such as ["python3", "node.py"].)");
        requireProgram(shared.command.front(), folder);
        for (const ManifestPart& node :
             manifest.parts("nodes", {"type", "title", "category", "summary", "icon", "settings", "input",
                                      "outputs", "parallel", "timeoutMs", "keywords"}))
            plugin.add(readNode(node, shared));
    };
}

}
