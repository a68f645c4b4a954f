#pragma once

#include "connections/formats/file_table.h"
#include "runtime/plan/bind_context.h"
#include "runtime/plan/plan.h"

namespace rowflow::spark {

/// Null unless the node is a source of files.
const FileTable* fileTableOf(const PlannedNode& node);

/// The files of a reader whose work tasks can share; else null.
const FileTable* filesReadBy(const PlannedNode& node);

uint64_t bytesReadBy(const PlannedNode& reader);

/// Cuts the reader's files at the ends of rows. Gives what `bindPieces` needs, with the pieces for each of at
/// most `tasks` tasks under "pieces".
Json dividedFiles(const PlannedNode& reader, size_t tasks, const RunContext& run);

/// Binds a node that reads one task's pieces as the reader would.
BoundNode bindPieces(BindContext& node, const Json& divided, size_t task);

}
