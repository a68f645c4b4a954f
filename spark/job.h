#pragma once

#include "runtime/run/report.h"
#include "spark/cluster.h"
#include "spark/job_state.h"

class QTemporaryDir;

namespace rowflow::spark {

struct JobOptions {
    /// As `JobState::tuning`.
    Tuning tuning;
    /// For each stage; 0 to go by the cluster's cores and the size of the files.
    size_t tasks = 0;
    /// Where the job's own folder is made. By default beside the first file that it writes, or else here.
    std::string sharedFolder;
};

/// One run of a flow on a cluster. The driver runs the flow as ever, with its sinks, commits and events, but
/// with a stand-in for each node that tasks run. So that no task can change anything, tasks have no sinks.
class Job {
public:
    static constexpr size_t mostTasks = 1000;

    /// `registry` and `cluster` outlive the job.
    Job(const Registry& registry, Cluster& cluster, JobOptions options);
    ~Job();

    /// As `bindFlow`, and starts the cluster. The plan is for one run, which the job outlives and which
    /// nothing asks for its progress. Whatever is in the way is among the plan's problems.
    Plan start(const FlowDocument& flow, const Environment& environment);

    /// Any thread may call it, as when the process is about to end.
    void removeFolder();

    // For the stand-ins.

    JobState& state() { return state_; }
    /// Runs the stage and those that feed it, unless they have run. Throws NodeFailure or RunError.
    void complete(size_t stage, const RunContext& run);
    /// The sum over the tasks.
    NodeReport reportOf(size_t node) const;
    /// The node that numbered a row, if any did.
    std::optional<size_t> originOf(uint64_t place) const;

private:
    void makeFolder();
    void countTasks(size_t cores, const RunContext& run);
    void replaceNodes(Plan& plan);
    void throwFirstFailure(size_t stage) const;

    const Registry& registry_;
    JobState state_;
    Cluster& cluster_;
    JobOptions options_;
    std::mutex folderMutex_;
    std::unique_ptr<QTemporaryDir> folder_;
    /// For each source, its operator in the driver's run.
    std::map<size_t, const Operator*> sources_;
};

}
