#pragma once

#include "runtime/functions/function_registry.h"
#include "runtime/plan/lookup_type.h"
#include "runtime/plan/node_type.h"
#include "runtime/tables/connection.h"

#include <deque>

namespace rowflow {

struct Plan;
struct RunOptions;

/// The kinds of node, connection, file format, named lookup and function that flows can use. It outlives
/// every plan.
class Registry {
public:
    /// Adds the ports and settings that every node has. Throws an Error if the type's name is taken.
    void add(NodeType type);
    void add(ConnectionType type);
    void add(LookupType type);
    void add(FormatType type);

    const std::deque<NodeType>& nodeTypes() const { return nodeTypes_; }
    const std::deque<ConnectionType>& connectionTypes() const { return connectionTypes_; }
    const std::deque<LookupType>& lookupTypes() const { return lookupTypes_; }
    /// The first is that of files whose names and content point to no other.
    const std::vector<FormatType>& formatTypes() const { return formatTypes_; }
    const NodeType* findNodeType(std::string_view type) const;
    const ConnectionType* findConnectionType(std::string_view type) const;
    const LookupType* findLookupType(std::string_view type) const;
    const FormatType* findFormatType(std::string_view type) const;

    /// As the four above, but they throw a FlowError that gives the nearest name.
    const NodeType& nodeType(std::string_view type) const;
    const ConnectionType& connectionType(std::string_view type) const;
    const LookupType& lookupType(std::string_view type) const;
    const FormatType& formatType(std::string_view type) const;

    /// For an entry of "connections". `Other` if its type is unknown.
    ConnectionKind kindOfConnection(const Json& config) const;

    FunctionRegistry functions;
    LookupServerType lookupServer;
    /// Rewrites a copy of a plan for one run. It may change a node's `bound` and a wire's `prefilters`, but
    /// leaves nodes and wires where they are.
    std::function<void(Plan&, const RunOptions&)> planner;

private:
    std::deque<NodeType> nodeTypes_;
    std::deque<ConnectionType> connectionTypes_;
    std::deque<LookupType> lookupTypes_;
    std::vector<FormatType> formatTypes_;
};

/// `description`, `after`, `maxErrors` and `notify`.
const Settings& commonNodeSettings();

/// With the ports and settings that every node has, apart from settings whose keys it has for its own.
NodeType withCommonParts(NodeType type);
/// Those of a type that has the common ones too.
std::span<const Setting> ownSettingsOf(const NodeType& type);

}
