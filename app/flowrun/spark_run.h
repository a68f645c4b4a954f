#pragma once

#include "app/flowrun/command_line.h"
#include "spark/job.h"
#include "spark/spark_cluster.h"

namespace rowflow {

/// What `--spark` adds to a run.
struct SparkRun {
    /// Starts nothing. Throws UsageError.
    SparkRun(const CommandLine& line, const Registry& registry);
    /// Spark stops before the job's folder goes.
    ~SparkRun() { cluster.stop(); }

    /// Null without `--spark`.
    static std::unique_ptr<SparkRun> askedFor(const CommandLine& line, const Registry& registry);

    spark::SparkCluster cluster;
    spark::Job job;
};

/// What Spark starts for each task. It is left out of the help, but its options are those of `--spark`.
Command sparkTaskCommand();

}
