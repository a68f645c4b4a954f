#pragma once

#include "runtime/flow/references.h"
#include "runtime/run/run_context.h"
#include "runtime/values/json.h"

namespace rowflow::spark {

/// Goes before each block that a task writes. python/driver.py reads the first three fields.
struct BlockHeader {
    /// In `part`: the block is the task's result, for the driver.
    static constexpr uint32_t result = UINT32_MAX;

    uint32_t size;
    /// The task that gets it.
    uint32_t part;
    uint32_t exchange;
    uint32_t sender;
    uint32_t sequence;
    uint32_t digest;
};

struct StageRequest {
    size_t stage;
    size_t tasks;
    /// No stage of the job has more tasks than this.
    size_t mostTasks;
    /// The stages that sent its blocks, and the exchanges among theirs that are for it.
    std::vector<size_t> senders;
    std::vector<size_t> exchanges;
    /// Whether it writes blocks besides its results.
    bool shuffles;
    /// One line, which lets a task read its order.
    std::string ticket;
};

/// Runs tasks and moves their blocks, and knows nothing of flows. A task's input is a file with the ticket
/// and its own number, a line each, and then its blocks in any order. It may be run any number of times.
class Cluster {
public:
    virtual ~Cluster() = default;

    /// Gives how many tasks can run at once. Every task must see `folder`. `references` keeps secrets out of
    /// messages. Throws RunError.
    virtual size_t start(const std::string& folder, const std::shared_ptr<const References>& references,
                         const RunContext& run) = 0;
    /// Gives the result of each task, in any order. Throws RunError.
    virtual std::vector<Json> run(const StageRequest& request, const RunContext& run) = 0;
};

}
