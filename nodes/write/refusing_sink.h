#pragma once

#include "nodes/write/file_sink.h"

namespace rowflow {

/// Thrown by a `FileFormat::format` that will not write some rows of its batch. Throwing leaves the usual
/// batch with a single pass over its cells.
struct RefusedRows : std::exception {
    explicit RefusedRows(RowErrors errors) : errors(std::move(errors)) {}

    RowErrors errors;
};

/// Makes those rows errors of the node, and gives `writer` the others.
std::unique_ptr<Operator> settingRefusedRowsAside(std::unique_ptr<Operator> writer);

/// As `bindFileSink`, for a format that may throw RefusedRows.
BoundNode bindRefusingSink(BindContext& node, const FileFormat& format);

}
