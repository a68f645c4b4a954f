#pragma once

#include <atomic>

namespace rowflow {

/// Thrown to unwind work that is no longer wanted.
struct Stopped {};

/// While it lives, setting `cancelled` stops what this thread does outside a run, such as binding. It is
/// found by thread, since the tables and connections that a binding makes may outlive it.
class CancellationScope {
public:
    /// With null, nothing stops it.
    explicit CancellationScope(const std::atomic<bool>* cancelled);
    ~CancellationScope();
    CancellationScope(const CancellationScope&) = delete;
    CancellationScope& operator=(const CancellationScope&) = delete;

    /// The flag of this thread's innermost scope, or one that is never set.
    static const std::atomic<bool>& flag();

private:
    const std::atomic<bool>* outer_;
};

/// Throws Stopped. Anything that loops or waits for long outside a run calls it several times a second.
void throwIfCancelled();

}
