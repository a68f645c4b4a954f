#pragma once

#include "runtime/values/json.h"

#include <filesystem>
#include <optional>

namespace rowflow {

struct Position {
    double x = 0;
    double y = 0;
    bool operator==(const Position&) const = default;
};

struct NodeEntry {
    std::string id;
    std::string type;
    /// Empty where the node goes by its id.
    std::string name;
    std::optional<Position> position;
    Json config = Json::object();
    /// The flow runs as `withoutDisabledNodes` makes it.
    bool isDisabled = false;

    const std::string& shownName() const { return name.empty() ? id : name; }
    bool operator==(const NodeEntry&) const = default;
};

/// The ids in the node's setting `after`.
std::vector<std::string> afterOf(const NodeEntry& node);

struct PortName {
    std::string node;
    std::string port;

    /// "node.port". An id may hold dots, so the port is what follows the last one.
    std::string text() const { return node + '.' + port; }
    auto operator<=>(const PortName&) const = default;
};

struct Edge {
    PortName from;
    PortName to;
    auto operator<=>(const Edge&) const = default;
};

/// A remark on the editor's canvas. It has no effect on a run.
struct Note {
    std::string text;
    Position position;
    double width = 240;
    double height = 96;
    bool operator==(const Note&) const = default;
};

/// A labelled frame around some nodes on the canvas. It has no effect on a run.
struct Group {
    std::string label;
    /// Their ids.
    std::vector<std::string> nodes;
    bool operator==(const Group&) const = default;
};

/// A flow file's content, checked for its shape only: types, settings and wires are the binder's job.
struct FlowDocument {
    static constexpr int version = 1;
    static constexpr size_t maxNodes = 10'000;

    std::string description;
    /// Name to default value; null where the parameter must be given.
    Json parameters = Json::object();
    /// Id to settings, with "type" among them.
    Json connections = Json::object();
    /// Name to the settings of a named lookup, and the settings of the server that has more of them.
    Json lookups = Json::object();
    Json lookupServer = Json::object();
    /// The settings of the planner.
    Json rewrites = Json::object();
    std::vector<NodeEntry> nodes;
    std::vector<Edge> edges;
    std::vector<Note> notes;
    std::vector<Group> groups;

    /// For an editor, which needs the ports of the flows that this one uses. It is no part of the content.
    struct Origin {
        std::filesystem::path folder;
        bool operator==(const Origin& /*other*/) const { return true; }
    } origin;

    const NodeEntry* findNode(std::string_view id) const;
    NodeEntry* findNode(std::string_view id);
    bool operator==(const FlowDocument&) const = default;
};

/// Throws FlowError.
FlowDocument parseFlow(const Json& json);
FlowDocument loadFlow(const std::filesystem::path& path);

/// The two steps of `loadFlow`, for a caller that keeps the text. `path` is for messages.
std::string readJsonText(const std::filesystem::path& path);
FlowDocument parseFlowText(std::string_view text, const std::filesystem::path& path);

/// The text of the flow file. The same document always gives the same text.
std::string formatFlow(const FlowDocument& flow);

/// As above, but what has not changed since the flow file `previous` keeps its layout and spelling.
std::string formatFlow(const FlowDocument& flow, std::string_view previous);

/// Reads a JSON file of settings. Throws FlowError.
Json loadJsonFile(const std::filesystem::path& path);

}
