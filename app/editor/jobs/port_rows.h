#pragma once

#include "app/editor/jobs/latest_job.h"
#include "app/editor/jobs/shown_rows.h"

namespace rowflow {

inline constexpr size_t rowsOfSample = 1000;

/// A dry run that reads as little as gives true rows at `tap`.
RunOptions sampleOptions(const PortName& tap, const Environment& environment);

// These block.

/// As many as the node needs. A later one would read all rows even to bind.
void bindStagesUpTo(Plan& plan, const std::string& node);

/// All the rows at `tap`; or a sample, where the plan's environment has an allowance and they would have to
/// come from a server. `showEarly` is called from another thread as soon as there are some.
ShownRowsPtr rowsAt(const Plan& plan, const PortName& tap, const LatestJob::Ticket& ticket,
                    const std::function<void(const ShownRowsPtr&)>& showEarly = {});

/// The first rows, which are marked as growing. Null unless they can be had at once and from local files.
ShownRowsPtr glanceAt(const Plan& plan, const PortName& tap, const LatestJob::Ticket& ticket);

}
