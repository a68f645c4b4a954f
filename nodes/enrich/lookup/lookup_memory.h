#pragma once

#include "runtime/run/memory_budget.h"

#include <memory>

namespace rowflow {

/// Ends a load, or the search for some keys, that would pass the memory limit.
struct OutOfRoom {};

/// What a loaded table, or the answers for one batch, take of the run's budget. Any thread may use it.
class LookupMemory {
public:
    /// What each worker has room for outside the budget.
    static constexpr uint64_t bytesOfBatch = 1 << 20;

    /// It may always take `guaranteed` bytes.
    LookupMemory(MemoryBudget& budget, uint64_t guaranteed) : share_(budget), guaranteed_(guaranteed) {}

    /// Throws OutOfRoom.
    void take(uint64_t bytes) {
        if (share_.add(bytes))
            return;
        hasPassedLimit_ = true;
        if (share_.size() > guaranteed_)
            throw OutOfRoom();
    }
    void release(uint64_t bytes) { share_.release(bytes); }

    uint64_t room() const { return share_.room(); }
    bool hasPassedLimit() const { return hasPassedLimit_; }

private:
    MemoryShare share_;
    uint64_t guaranteed_;
    std::atomic<bool> hasPassedLimit_ = false;
};

/// Whatever it counts holds it. Where it is null, nothing is counted.
using LookupMemoryPtr = std::shared_ptr<LookupMemory>;

}
