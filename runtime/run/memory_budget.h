#pragma once

#include <atomic>
#include <cstdint>

namespace rowflow {

/// Half of what the machine, or the control group of this process, allows.
uint64_t defaultMemoryLimit();
/// Each worker has batches under way, so a small limit allows only a few.
unsigned workersWithin(uint64_t limit, unsigned threads);

/// The memory in which all the nodes of one run keep rows.
class MemoryBudget {
public:
    /// `limit` is for the whole process, so some of it is set aside for the batches under way.
    MemoryBudget(uint64_t limit, unsigned threads);

    uint64_t size() const { return size_; }
    /// What the stage that is running may use to read back spilled rows. Some is always left for that.
    uint64_t workspace() const;

private:
    friend class MemoryShare;
    uint64_t size_;
    std::atomic<uint64_t> used_ = 0;
    std::atomic<uint64_t> shares_ = 0;
};

/// What one holder has taken from a budget, and gives back when it goes. Any thread may use it.
class MemoryShare {
public:
    explicit MemoryShare(MemoryBudget& budget) : budget_(budget) { ++budget_.shares_; }
    ~MemoryShare();

    /// Both count the bytes in any case, and give false if the holder must now shed some or stop growing.
    /// An eighth of the budget is divided evenly among all holders, so that none can starve another.
    bool add(uint64_t bytes);
    bool resize(uint64_t bytes);
    void release(uint64_t bytes);

    /// How much more would fit.
    uint64_t room() const;
    uint64_t size() const { return size_; }

private:
    MemoryBudget& budget_;
    std::atomic<uint64_t> size_ = 0;
};

}
