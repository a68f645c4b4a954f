#pragma once

// How a node comes to see what the nodes before it have written in the same run.

#include "runtime/plan/bind_context.h"
#include "runtime/plan/connection_set.h"

namespace rowflow {

/// On a writer that makes its table or file if need be. A preview, in which it writes nothing, shows that as
/// empty.
struct CreatesTable {
    Schema columns;
};

/// On a node that may create, alter or drop tables.
struct ChangesDefinitions {};

/// From a setting, in which the table's name may have its schema before it.
TableUse tableUseOf(const Connection& connection, const std::string& schema, const std::string& table);

/// Declares that the node reads through the connection, and gives the one that has the rows it must see. The
/// request may name nothing. Like `BindContext::awaitWriters`, it may not return.
ConnectionPtr connectionToRead(BindContext& node, const ResolvedConnection& resolved,
                               const TableRequest& request);

/// The one through which a node checks what it is to write. It too may not return.
ConnectionPtr connectionToCheck(BindContext& node, const ConnectionPtr& connection);

/// The same for the file at `path`.
struct OwnFile {
    /// Where the run has it, under a name with the same ending. Empty unless it has written it.
    std::string path;
    /// In a preview, if the run would create it.
    TablePtr standIn;
};
OwnFile fileToRead(BindContext& node, const std::string& path);

}
