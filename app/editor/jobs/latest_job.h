#pragma once

#include "runtime/run/run.h"

#include <QObject>

#include <mutex>

namespace rowflow {

/// Does work off the GUI thread. Jobs are numbered: starting one makes the one before it stale, which
/// stops its binding or its run, and drops its results. A job may outlive this object, so it must hold only
/// values.
class LatestJob {
    struct Shared;

public:
    /// What the work sees of its job.
    class Ticket {
    public:
        bool isStale() const;
        /// Calls `receive` on the GUI thread, unless the job is stale by then.
        void deliver(std::function<void()> receive) const;
        /// Runs the plan until it ends, or the job is stopped or stale.
        RunReport execute(const Plan& plan, RunOptions options) const;
        /// The same, for work that makes its own plans.
        auto executor() const {
            return [this](const Plan& plan, RunOptions options) { return execute(plan, std::move(options)); };
        }

    private:
        friend LatestJob;
        Ticket(std::shared_ptr<Shared> shared, uint64_t number)
            : shared_(std::move(shared)), number_(number) {}

        std::shared_ptr<Shared> shared_;
        uint64_t number_;
    };

    LatestJob();
    LatestJob(const LatestJob&) = delete;
    ~LatestJob();

    /// If `work` throws, `failed` gets the message on the GUI thread: an empty one if `stop` was the cause.
    void start(std::function<void(const Ticket&)> work, std::function<void(const QString&)> failed);
    void drop();
    /// Interrupts the job's binding or run, but still takes its results.
    void stop();
    /// Of the job's run, while there is one.
    std::optional<RunProgress> progress() const;

    /// Blocks until all jobs of the process have ended.
    static void waitForAll();

private:
    QObject receiver_;
    std::shared_ptr<Shared> shared_;
};

}
