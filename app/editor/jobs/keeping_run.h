#pragma once

#include "app/editor/jobs/latest_job.h"
#include "runtime/plan/kept_rows.h"

namespace rowflow {

/// A node's output, by positions in a plan.
struct OutputAt {
    size_t node;
    size_t port;
    auto operator<=>(const OutputAt&) const = default;
};

/// A dry run over all rows, which starts from the rows that are kept and adds to them. Beside the ports that
/// it is given, it keeps those that are dear to make: totals, and what came from a server.
class KeepingRun {
public:
    KeepingRun(const Plan& plan, const std::vector<OutputAt>& ports, std::vector<size_t> counted = {});

    /// Whether it would ask a server, or wait for a stream.
    bool reachesOut() const;
    /// The nodes that would ask a server.
    std::vector<size_t> remoteNodes() const;
    /// The plan as it will run.
    const Plan& plan() const { return replay_.plan; }
    /// It fills while the run lasts.
    std::shared_ptr<const RowStore> storeOf(OutputAt port) const { return stores_.at(nameOf(port)); }

    /// `onRows` is told after each batch for any store, on a worker. It may throw to end the run.
    RunReport execute(const LatestJob::Ticket& ticket, const std::function<void()>& onRows = {});

    /// Of this run or of an earlier one. Null where there is none.
    const NodeReport* reportOf(size_t node) const;

private:
    PortName nameOf(OutputAt port) const;
    void tap(OutputAt port);
    void keepResults();

    const Plan& whole_;
    Replay replay_;
    RunOptions options_;
    std::vector<OutputAt> tapped_;
    std::map<PortName, std::shared_ptr<RowStore>> stores_;
    std::vector<NodeReport> fresh_;
};

/// That of a dry run over all rows, if one is kept and would be the same in any flow.
std::shared_ptr<const NodeReport> keptReportOf(const Plan& plan, size_t node);

/// Whether its counts are those of all its rows.
bool hasWholeCounts(const Plan& plan, size_t node, const std::function<const NodeReport*(size_t)>& reportOf);

}
