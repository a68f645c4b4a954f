#pragma once

#include "app/run_lock.h"
#include "runtime/run/report.h"

namespace rowflow {

/// The past runs of one flow file: a file of JSON lines in the state folder.
class RunHistory {
public:
    static constexpr int version = 1;
    static constexpr size_t mostRuns = 200;
    static constexpr size_t mostBytes = 1 << 20;
    static constexpr size_t mostFlows = 1000;

    explicit RunHistory(const Environment& environment);

    /// The oldest first. Throws RunError if a later version of Rowflow has written one.
    std::vector<Json> runs() const;
    /// For `Environment::lastRun`.
    std::function<Json(const std::string& node)> lastRunReader() const;
    /// Gives a warning if it cannot, and a later run would miss it.
    std::string add(const Plan& plan, const RunReport& report) const;

private:
    void append(const Json& run) const;
    void trim() const;
    void forgetOldFlows() const;

    RunIdentity identity_;
    std::filesystem::path stateFolder_;
    std::filesystem::path path_;
};

}
