#pragma once

#include "runtime/flow/environment.h"
#include "runtime/os/descriptor.h"

namespace rowflow {

/// Digests that tell runs apart. They are stored, and give away no value.
struct RunIdentity {
    explicit RunIdentity(const Environment& environment);

    std::string flow;
    std::string connections;
    std::string parameters;
};

/// A lock among the processes that share a state folder, which ends with its owner however that ends.
class StateLock {
public:
    StateLock(const std::filesystem::path& stateFolder, const std::string& name);
    /// The one that runs of a flow with the same parameters and connections share.
    static StateLock forRun(const Environment& environment);

    /// Why the state folder cannot hold locks, or empty. A lock with a problem can always be taken.
    const std::string& problem() const { return problem_; }
    bool tryToTake();
    void take();
    void release() { file_ = Descriptor(); }

private:
    bool lock(int command);

    Descriptor file_;
    int64_t offset_;
    std::string problem_;
};

}
