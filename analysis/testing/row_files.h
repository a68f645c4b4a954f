#pragma once

#include "analysis/results/row_view.h"
#include "runtime/run/run.h"

// All of it blocks, and throws an Error if it fails.

namespace rowflow {

/// All the rows of the ports, or the first `most` of each, from a dry run. A row error that would fail a run
/// fails it.
std::map<PortName, RowView> rowsOfPorts(const Plan& plan, const std::vector<PortName>& ports,
                                        std::optional<uint64_t> most = std::nullopt);

/// The node that reads a file of test rows. It takes each line for what it is, unless `settings` say
/// otherwise.
NodeEntry readerOfTestRows(const std::filesystem::path& file, const Json& settings, const Registry& registry);

/// The setting `types` by which a reader gives such columns again.
Json typesSetting(const Schema& columns);

/// Writes each cell as it is.
void writeTestRows(const RowView& rows, const std::filesystem::path& file, const Registry& registry);

}
