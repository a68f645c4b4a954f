#pragma once

#include "runtime/plan/flow_resources.h"
#include "spark/job_plan.h"
#include "spark/travelling_rows.h"

namespace rowflow::spark {

/// Rows that the driver has put in a file for tasks.
struct StagedRows {
    RowRange all;
    /// Offsets at which the file may be divided.
    std::vector<uint64_t> marks;
};

struct StageState {
    size_t tasks = 1;
    /// For a stage that begins with a reader: as `dividedFiles` gives it.
    Json files;
    /// By task, once it has run.
    std::vector<Json> results;
};

/// What the driver knows of a job.
struct JobState {
    FlowDocument flow;
    Plan plan;
    JobPlan layout;
    /// For each task. A memory limit of 0 stands for the task's share of its machine.
    Tuning tuning;
    /// Shared by all machines.
    std::string folder;
    std::vector<StageState> stages;
    /// By exchange.
    std::map<size_t, StagedRows> staged;
    /// For each node.
    std::vector<Slots> numbering;

    /// What each task that sends into the exchange told the driver.
    std::vector<Json> sentInto(size_t exchange) const {
        std::vector<Json> sent;
        for (const Json& result : stages[layout.exchanges[exchange].from].results)
            sent.push_back(result["sent"][std::to_string(exchange)]);
        return sent;
    }

    /// Gets an entry "failed-N" for each task that fails, or else "done" once the stage is over.
    std::string marksFolder(size_t stage) const { return fmt::format("{}/stage-{}", folder, stage); }
};

}
