#include "runtime/flow/document.h"

#include "runtime/flow/json_rewrite.h"
#include "runtime/flow/settings.h"
#include "runtime/text/byte_order_mark.h"
#include "runtime/text/utf8.h"

#include <QFile>

#include <set>
#include <utility>

namespace rowflow {
namespace {

/// The members that are kept as they were written, in the order in which they are saved.
constexpr std::pair<const char*, Json FlowDocument::*> settingsParts[] = {
    {"parameters", &FlowDocument::parameters},
    {"connections", &FlowDocument::connections},
    {"lookups", &FlowDocument::lookups},
    {"lookupServer", &FlowDocument::lookupServer},
    {"rewrites", &FlowDocument::rewrites}};

void requireObject(const Json& json, const std::string& what, const std::vector<std::string>& known = {}) {
    if (!json.isObject())
        throw FlowError("{} must be a JSON object, in braces.", what);
    try {
        checkKeys(json, known);
    } catch (const FlowError& error) {
        throw FlowError("{}: {}", what, error.what());
    }
}

const std::vector<Json>& listIn(const Json& flow, const char* key) {
    if (!flow[key].isArray() && !flow[key].isNull())
        throw FlowError("\"{}\" must be a list, in square brackets.", key);
    return flow[key].items();
}

std::string textIn(const Json& object, const char* key, const std::string& what, bool required) {
    if (required ? !object[key].isString() || object[key].text().empty()
                 : object.has(key) && !object[key].isString())
        throw FlowError("{} needs a text as its \"{}\".", what, key);
    return object[key].text();
}

Position pairIn(const Json& object, const char* key, const std::string& what) {
    const std::vector<Json>& xy = object[key].items();
    if (xy.size() != 2 || !xy[0].isNumber() || !xy[1].isNumber())
        throw FlowError("{}: \"{}\" must be two numbers, such as [240, 80].", what, key);
    return {xy[0].toDouble(), xy[1].toDouble()};
}

Note parseNote(const Json& json, size_t number) {
    const std::string what = fmt::format("Note {}", number);
    requireObject(json, what, {"text", "position", "size"});
    Note note{textIn(json, "text", what, false), pairIn(json, "position", what)};
    if (json.has("size")) {
        const Position size = pairIn(json, "size", what);
        note.width = size.x;
        note.height = size.y;
    }
    return note;
}

Group parseGroup(const Json& json, size_t number) {
    const std::string what = fmt::format("Group {}", number);
    requireObject(json, what, {"label", "nodes"});
    Group group{textIn(json, "label", what, false)};
    for (const Json& id : listIn(json, "nodes"))
        group.nodes.push_back(id.text());
    return group;
}

NodeEntry parseNode(const Json& json, size_t number) {
    const std::string what =
        json["id"].isString() ? "Node " + inQuotes(json["id"].text()) : fmt::format("Node {}", number);
    requireObject(json, what, {"id", "type", "name", "position", "disabled", "config"});
    NodeEntry node{textIn(json, "id", what, true), textIn(json, "type", what, true),
                   textIn(json, "name", what, false)};
    if (json.has("position"))
        node.position = pairIn(json, "position", what);
    if (json.has("disabled") && json["disabled"].kind() != Json::Kind::Bool)
        throw FlowError("{}: \"disabled\" must be true or false.", what);
    node.isDisabled = json["disabled"].isTrue();
    if (json.has("config")) {
        requireObject(json["config"], what + ": \"config\"");
        node.config = json["config"];
    }
    return node;
}

PortName parsePort(const Json& edge, const char* key, const std::string& what) {
    const std::string text = textIn(edge, key, what, true);
    const size_t dot = text.rfind('.');
    if (dot == std::string::npos) {
        throw FlowError("{}: {} must name a node and a port, such as {}.", what, inQuotes(text),
                        inQuotes(text + (key == std::string_view("from") ? ".out" : ".in")));
    }
    return {text.substr(0, dot), text.substr(dot + 1)};
}

void checkVersion(const Json& version) {
    if (version.isNumber() && version.toDouble() > FlowDocument::version) {
        throw FlowError("The flow has version {}, and this Rowflow reads up to version {}. Upgrade Rowflow.",
                        version.text(), FlowDocument::version);
    }
    if (version.toDouble() != FlowDocument::version)
        throw FlowError("This is not a flow file: it needs \"version\": {} at its top.",
                        FlowDocument::version);
}

Json nodeJson(const NodeEntry& node) {
    Json json = Json::object({{"id", node.id}, {"type", node.type}});
    if (!node.name.empty())
        json.set("name", node.name);
    if (node.position)
        json.set("position", Json::array({node.position->x, node.position->y}));
    if (node.isDisabled)
        json.set("disabled", true);
    json.set("config", node.config);
    return json;
}

Json flowJson(const FlowDocument& flow) {
    Json json = Json::object({{"version", FlowDocument::version}});
    if (!flow.description.empty())
        json.set("description", flow.description);
    for (const auto& [key, part] : settingsParts) {
        if (!(flow.*part).members().empty())
            json.set(key, flow.*part);
    }
    Json nodes = Json::array();
    for (const NodeEntry& node : flow.nodes)
        nodes.items().push_back(nodeJson(node));
    Json edges = Json::array();
    for (const Edge& edge : flow.edges)
        edges.items().push_back(Json::object({{"from", edge.from.text()}, {"to", edge.to.text()}}));
    json.set("nodes", std::move(nodes));
    json.set("edges", std::move(edges));
    Json notes = Json::array();
    for (const Note& note : flow.notes) {
        notes.items().push_back(Json::object({{"text", note.text},
                                              {"position", Json::array({note.position.x, note.position.y})},
                                              {"size", Json::array({note.width, note.height})}}));
    }
    if (!flow.notes.empty())
        json.set("notes", std::move(notes));
    Json groups = Json::array();
    for (const Group& group : flow.groups) {
        groups.items().push_back(Json::object(
            {{"label", group.label}, {"nodes", Json::array({group.nodes.begin(), group.nodes.end()})}}));
    }
    if (!flow.groups.empty())
        json.set("groups", std::move(groups));
    return json;
}

Json parseJsonText(std::string_view text, const std::filesystem::path& path) {
    try {
        return Json::parse(text);
    } catch (const JsonSyntaxError& error) {
        throw FlowError("Cannot read {} as JSON: {}. Correct the file.", path.string(), error.what());
    }
}

}

std::vector<std::string> afterOf(const NodeEntry& node) {
    std::vector<std::string> ids;
    std::ranges::transform(node.config["after"].items(), std::back_inserter(ids), &Json::text);
    return ids;
}

NodeEntry* FlowDocument::findNode(std::string_view id) {
    return const_cast<NodeEntry*>(std::as_const(*this).findNode(id));
}

const NodeEntry* FlowDocument::findNode(std::string_view id) const {
    const auto found = std::ranges::find(nodes, id, &NodeEntry::id);
    return found == nodes.end() ? nullptr : &*found;
}

FlowDocument parseFlow(const Json& json) {
    checkVersion(json["version"]);
    requireObject(json, "The flow",
                  {"$schema", "version", "description", "parameters", "connections", "lookups",
                   "lookupServer", "rewrites", "nodes", "edges", "notes", "groups"});
    FlowDocument flow;
    flow.description = textIn(json, "description", "The flow", false);
    for (const auto& [key, part] : settingsParts) {
        if (json.has(key)) {
            requireObject(json[key], inQuotes(key));
            flow.*part = json[key];
        }
    }
    for (const auto& [name, value] : flow.parameters.members()) {
        if (value.isArray() || value.isObject())
            throw FlowError("Parameter {} must be a text, a number, or null if it has no default.",
                            inQuotes(name));
    }

    if (listIn(json, "nodes").size() > FlowDocument::maxNodes)
        throw FlowError("The flow has more than {} nodes. Split it into several flows.",
                        FlowDocument::maxNodes);
    std::set<std::string> ids;
    std::set<std::string> names;
    for (const Json& item : listIn(json, "nodes")) {
        const NodeEntry& node = flow.nodes.emplace_back(parseNode(item, flow.nodes.size() + 1));
        if (!ids.insert(node.id).second)
            throw FlowError("Two nodes have the id {}. Give each its own.", inQuotes(node.id));
        if (!names.insert(node.shownName()).second)
            throw FlowError("Two nodes have the name {}. Give each its own.", inQuotes(node.shownName()));
    }
    for (const Json& item : listIn(json, "edges")) {
        const std::string what = fmt::format("Edge {}", flow.edges.size() + 1);
        requireObject(item, what, {"from", "to"});
        flow.edges.push_back({parsePort(item, "from", what), parsePort(item, "to", what)});
    }
    for (const Json& item : listIn(json, "notes"))
        flow.notes.push_back(parseNote(item, flow.notes.size() + 1));
    for (const Json& item : listIn(json, "groups"))
        flow.groups.push_back(parseGroup(item, flow.groups.size() + 1));
    return flow;
}

std::string readJsonText(const std::filesystem::path& path) {
    constexpr qint64 mostMegabytes = 64;
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly))
        throw FlowError("Cannot read {}: {}. Check the path.", path.string(),
                        file.errorString().toStdString());
    if (file.size() > mostMegabytes << 20)
        throw FlowError("{} is larger than {} MB. Is it a data file?", path.string(), mostMegabytes);
    const QByteArray bytes = file.readAll();
    return std::string(withoutByteOrderMark({bytes.begin(), bytes.end()}));
}

Json loadJsonFile(const std::filesystem::path& path) {
    return parseJsonText(readJsonText(path), path);
}

FlowDocument parseFlowText(std::string_view text, const std::filesystem::path& path) {
    const Json json = parseJsonText(text, path);
    try {
        return parseFlow(json);
    } catch (const FlowError& error) {
        throw FlowError("{}: {}", path.string(), error.what());
    }
}

FlowDocument loadFlow(const std::filesystem::path& path) {
    return parseFlowText(readJsonText(path), path);
}

std::string formatFlow(const FlowDocument& flow) {
    return flowJson(flow).pretty();
}

std::string formatFlow(const FlowDocument& flow, std::string_view previous) {
    const Json before = flowJson(parseFlow(Json::parse(previous)));
    return before.pretty() == previous ? formatFlow(flow) : rewriteJson(previous, before, flowJson(flow));
}

}
