#pragma once

// What a native plugin includes, as <rowflow/plugin.h>. docs/plugins.md says which parts it may rely on.

#include "expressions/expression.h"
#include "nodes/traits/distribution.h"
#include "runtime/columns/convert.h"
#include "runtime/functions/aggregate.h"
#include "runtime/functions/row_body.h"
#include "runtime/plan/bind_context.h"
#include "runtime/run/spool.h"

#ifdef _GLIBCXX_DEBUG
#error "_GLIBCXX_DEBUG changes the containers that a plugin shares with Rowflow. Use _GLIBCXX_ASSERTIONS."
#endif

namespace rowflow {

/// Collects what one plugin offers. Rowflow takes all of it or, if any part is at fault, none.
struct Plugin {
    /// Under the plugin's name in the help.
    FunctionRegistry::Family functions;
    std::vector<NodeType> nodes;
    std::vector<ConnectionType> connections;
    std::vector<FormatType> formats;

    void add(NodeType type) { nodes.push_back(std::move(type)); }
    void add(ConnectionType type) { connections.push_back(std::move(type)); }
    void add(FormatType type) { formats.push_back(std::move(type)); }
};

/// Each native plugin defines this. It is called before any flow is read.
void registerPlugin(Plugin& plugin);

struct RowWiseColumn {
    /// It replaces an input column of the same name, and otherwise goes last.
    std::string name;
    /// The keys of the settings whose values the body takes. Each is a Column, an Expression, or a List of
    /// either. One that is not set gives NULL.
    std::vector<std::string> arguments;
    /// From `rowBody`.
    Overload body;
};

/// Binds a node that sends each row from its first input to its first output, with these columns set.
BoundNode rowWise(BindContext& node, const std::vector<RowWiseColumn>& columns);

/// The node's Expression or Column setting `key`, over its first input. With `wanted`, it gives values of
/// that type. One that is not set gives NULL.
ExpressionPtr expressionOf(const BindContext& node, const std::string& key,
                           std::optional<Type> wanted = std::nullopt);

/// The connection that the node's Connection setting `key` names. The node counts as one that reads it.
ConnectionPtr connectionOf(BindContext& node, const std::string& key);

/// Binds a source that reads the files at its InputFile setting `path` in a registered format.
BoundNode readFiles(BindContext& node, const std::string& format);

/// All of a text file, such as one of a FileRequest. It may be compressed, or in any registered storage.
/// Throws RunError.
std::string readFileText(const std::string& path);

}
