#pragma once

#include "runtime/run/report.h"

namespace rowflow {

struct RunOptions {
    /// One thread for each core that the process may use, unless changed.
    Tuning tuning = defaultTuning();

    /// Ports whose first `tapRows` rows go into the report.
    std::vector<PortName> taps;
    size_t tapRows = 100;

    /// Runs only what feeds the taps, writes nothing, notifies no one, and goes on after row errors.
    /// Problems elsewhere in the plan do not matter.
    bool dryRun = false;
    /// In a dry run: leaves a source once the taps are full or it has given this many rows, unless that
    /// could show false results, as a part of a Join's right side would.
    std::optional<uint64_t> sampleRows;

    /// For dry runs.
    std::shared_ptr<ResultCache> resultCache;

    /// Told each warning once, after its node's title, while a stream runs.
    std::function<void(const std::string&)> onWarning;
    /// Somebody sees how many rows each node took and gave.
    bool showsCounts = true;

    /// If set, it stops a dry run in place of `Run::cancel`.
    const std::atomic<bool>* cancelled = nullptr;

    /// If set, it takes all the rows of the taps in place of the report. It is called from many threads at
    /// once, and what it gives is then run in row order.
    std::function<std::function<void()>(const PortName& tap, const Batch& rows)> onTap;
    /// Nodes that a dry run runs for their counts alone.
    std::vector<size_t> counted;

    /// As in RunContext.
    bool countsChanges = false;
    /// If set, the plan is that of an inner flow, which the node `outerNode` of that run runs. Its changes
    /// are left to that run to commit.
    RunContext* outer = nullptr;
    size_t outerNode = 0;

    static Tuning defaultTuning();
};

struct RunProgress {
    /// In the order of the plan's nodes.
    std::vector<NodeCounts> nodes;
    /// The node whose rows are flowing, and how far it has come from 0 to 1.
    std::optional<size_t> source;
    std::optional<double> fraction;
};

class Scheduler;

/// One execution of a plan, which must outlive it.
class Run {
public:
    Run(const Plan& plan, RunOptions options);
    ~Run();

    /// Blocks until the run is over. Call it once.
    RunReport execute();

    // Any thread may call these at any time.

    /// Stops the run soon. Gives false if it is committing, and must be left to finish that. With
    /// `asFailure`, what is wired to `notify` ports still runs, and gets the event of a failure.
    bool cancel(bool asFailure = false);
    /// Has a stream end once the rows that it has taken are committed, which is a success. Gives false, and
    /// does nothing, if the plan has no stream or this has been asked before.
    bool drain();
    RunProgress progress() const;

private:
    std::unique_ptr<Scheduler> scheduler_;
};

}
