#include "runtime/flow/document.h"

#include "runtime/flow/settings.h"
#include "runtime/text/utf8.h"

#include <QFile>

#include <set>

namespace rowflow {
namespace {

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

NodeEntry parseNode(const Json& json, size_t number) {
    const std::string what =
        json["id"].isString() ? "Node " + inQuotes(json["id"].text()) : fmt::format("Node {}", number);
    requireObject(json, what, {"id", "type", "name", "position", "config"});
    NodeEntry node{textIn(json, "id", what, true), textIn(json, "type", what, true),
                   textIn(json, "name", what, false)};
    if (json.has("position")) {
        const std::vector<Json>& xy = json["position"].items();
        if (xy.size() != 2 || !xy[0].isNumber() || !xy[1].isNumber())
            throw FlowError("{}: \"position\" must be two numbers, such as [240, 0].", what);
        node.position = Position{xy[0].toDouble(), xy[1].toDouble()};
    }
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
    json.set("config", node.config);
    return json;
}

}

const NodeEntry* FlowDocument::findNode(std::string_view id) const {
    const auto found = std::ranges::find(nodes, id, &NodeEntry::id);
    return found == nodes.end() ? nullptr : &*found;
}

FlowDocument parseFlow(const Json& json) {
    checkVersion(json["version"]);
    requireObject(json, "The flow",
                  {"$schema", "version", "description", "parameters", "connections", "nodes", "edges"});
    FlowDocument flow;
    flow.description = textIn(json, "description", "The flow", false);
    for (const auto& [key, part] :
         {std::pair{"parameters", &flow.parameters}, {"connections", &flow.connections}}) {
        if (json.has(key)) {
            requireObject(json[key], inQuotes(key));
            *part = json[key];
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
    return flow;
}

Json loadJsonFile(const std::filesystem::path& path) {
    constexpr qint64 mostMegabytes = 64;
    QFile file(path);
    if (!file.open(QIODevice::ReadOnly))
        throw FlowError("Cannot read {}: {}. Check the path.", path.string(),
                        file.errorString().toStdString());
    if (file.size() > mostMegabytes << 20)
        throw FlowError("{} is larger than {} MB. Is it a data file?", path.string(), mostMegabytes);
    const QByteArray bytes = file.readAll();
    try {
        return Json::parse(bytes.mid(bytes.startsWith("\xEF\xBB\xBF") ? 3 : 0).toStdString());
    } catch (const JsonSyntaxError& error) {
        throw FlowError("Cannot read {} as JSON: {}. Correct the file.", path.string(), error.what());
    }
}

FlowDocument loadFlow(const std::filesystem::path& path) {
    const Json json = loadJsonFile(path);
    try {
        return parseFlow(json);
    } catch (const FlowError& error) {
        throw FlowError("{}: {}", path.string(), error.what());
    }
}

std::string formatFlow(const FlowDocument& flow) {
    Json json = Json::object({{"version", FlowDocument::version}});
    if (!flow.description.empty())
        json.set("description", flow.description);
    if (!flow.parameters.members().empty())
        json.set("parameters", flow.parameters);
    if (!flow.connections.members().empty())
        json.set("connections", flow.connections);
    Json nodes = Json::array();
    for (const NodeEntry& node : flow.nodes)
        nodes.items().push_back(nodeJson(node));
    Json edges = Json::array();
    for (const Edge& edge : flow.edges)
        edges.items().push_back(Json::object({{"from", edge.from.text()}, {"to", edge.to.text()}}));
    json.set("nodes", std::move(nodes));
    json.set("edges", std::move(edges));
    return json.pretty();
}

}
