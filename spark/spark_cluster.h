#pragma once

#include "plugins/process/child_program.h"
#include "spark/cluster.h"

namespace rowflow::spark {

/// Apache Spark, through python/driver.py.
class SparkCluster : public Cluster {
public:
    struct Options {
        std::string master;
        /// Of the application.
        std::string name;
        /// Spark's properties.
        Json properties = Json::object();
        /// What starts a task on a worker.
        std::vector<std::string> taskCommand;
    };

    explicit SparkCluster(Options options) : options_(std::move(options)) {}
    ~SparkCluster() override;

    size_t start(const std::string& folder, const std::shared_ptr<const References>& references,
                 const RunContext& run) override;
    std::vector<Json> run(const StageRequest& request, const RunContext& run) override;

    /// Ends the application, and waits for that unless a stage is under way.
    void stop();

private:
    Json ask(const Json& request, const RunContext& run);

    Options options_;
    ChildProgram::Launch launch_;
    std::unique_ptr<ChildProgram> driver_;
    bool isIdle_ = false;
};

}
