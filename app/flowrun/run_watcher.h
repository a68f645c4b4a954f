#pragma once

#include "runtime/run/run.h"

#include <mutex>
#include <thread>

namespace rowflow {

/// A thread that turns Ctrl+C and SIGTERM into a cancelled run or a drained stream, and draws the progress
/// on a terminal.
/// Create it before any other thread.
class RunWatcher {
public:
    /// `beforeForcedExit` runs if the process must end without waiting, as while the flow is still binding.
    RunWatcher(bool showsProgress, std::function<void()> beforeForcedExit);
    ~RunWatcher();

    RunReport execute(const Plan& plan, RunOptions options);
    /// As `Environment::onStream`.
    void noteStream(const std::string& name, bool isWaiting);
    /// For `beforeForcedExit`: how the run ends.
    RunStatus forcedStatus() const { return awaited_.empty() ? RunStatus::Cancelled : RunStatus::Succeeded; }

private:
    void watch();
    void drain();
    void drawProgress(double seconds) const;

    bool showsProgress_;
    std::function<void()> beforeForcedExit_;
    std::mutex mutex_;
    const Plan* plan_ = nullptr;
    Run* run_ = nullptr;
    bool hasStream_ = false;
    /// The stream whose first rows the binding waits for, if it does.
    std::string awaited_;
    bool isDraining_ = false;
    /// Whoever ended it is not at the terminal to see that, so the flow's notifications must tell.
    bool isTerminated_ = false;
    bool finished_ = false;
    mutable bool drawn_ = false;
    std::thread thread_;
};

}
