#pragma once

#include "app/editor/model/flow_edits.h"

namespace rowflow {

/// A source node that reads one file, and the connection that it needs for that, if any.
struct FileSource {
    NodeEntry node;
    Json connection;
};

/// Whether a node reads files with its ending. A flow may have one of those too.
bool isDataFile(const std::filesystem::path& file, const Registry& registry);

/// Chooses by the file's ending, and looks into a database for its first table, so it may block.
/// Throws an Error if no node reads such a file.
FileSource sourceFor(const std::filesystem::path& file, const Registry& registry,
                     const Environment& environment);

/// Gives the node's id.
std::string addSource(FlowEdit& edit, FileSource source, Position position);

}
