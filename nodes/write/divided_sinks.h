#pragma once

// The sinks whose `path` makes a file for each value.

#include "nodes/write/file_sink.h"

namespace rowflow {

BoundNode bindDividedFileSink(BindContext& node, const FileFormat& format);

/// For a format whose files a TableWriter makes, each when its rows are all there.
using StartFileWriter = std::function<std::unique_ptr<TableWriter>(const std::string& path, RunContext&)>;
BoundNode bindDividedTableSink(BindContext& node, StartFileWriter startWriter);

}
