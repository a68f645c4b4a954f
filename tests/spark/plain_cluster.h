#pragma once

#include "spark/job.h"
#include "tests/support/flow_folder.h"

namespace rowflow::test {

/// Runs real tasks in this process, last first, and hands them their blocks shuffled.
class PlainCluster : public spark::Cluster {
public:
    explicit PlainCluster(size_t cores, const Registry& registry = builtinRegistry())
        : cores_(cores), registry_(registry) {}

    size_t start(const std::string& folder, const std::shared_ptr<const References>&,
                 const RunContext&) override;
    std::vector<Json> run(const spark::StageRequest& request, const RunContext&) override;

    FlowFolder::Outcome runFlow(const FlowFolder& folder, const FlowDocument& flow, Tuning tuning = {},
                                size_t tasks = 0);

    /// Each task runs again before its blocks are used, as after the loss of a worker.
    bool losesBlocks = false;
    /// The tasks of a stage run in processes of their own, since those in one would share an HTTP client.
    bool runsAtOnce = false;
    std::function<void()> beforeStage;

    bool started = false;
    std::vector<spark::StageRequest> requests;
    /// All that went through the cluster, and all that was in the job's folder.
    std::string seen;
    /// How many bytes of blocks each task of the latest stage was given.
    std::vector<size_t> bytesByTask;

private:
    struct Written {
        std::vector<std::pair<spark::BlockHeader, std::string>> blocks;
        Json result;
    };

    std::string inputOf(const spark::StageRequest& request, size_t task);
    Written runOne(const std::string& input) const;

    size_t cores_;
    const Registry& registry_;
    std::string folder_;
    /// By stage, and then by task.
    std::map<size_t, std::vector<std::string>> inputs_;
    std::map<size_t, std::vector<Written>> written_;
};

}
