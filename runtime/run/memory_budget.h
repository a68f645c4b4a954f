#pragma once

#include <atomic>
#include <cstdint>

namespace rowflow {

/// Half of what the machine, or the control group of this process, allows.
uint64_t defaultMemoryLimit();

/// The memory in which the nodes of one run may keep rows.
class MemoryBudget {
public:
    /// `limit` is for the whole process, so some of it is set aside for the batches under way.
    MemoryBudget(uint64_t limit, unsigned threads);

    uint64_t size() const { return size_; }

private:
    friend class MemoryShare;

    uint64_t size_;
    std::atomic<uint64_t> used_ = 0;
};

/// What one holder has taken from a budget, and gives back when it goes. Any thread may use it.
class MemoryShare {
public:
    explicit MemoryShare(MemoryBudget& budget) : budget_(budget) {}
    ~MemoryShare() { resize(0); }

    /// Both count the bytes in any case, and give false if the holder must now shed some or stop growing.
    /// A small share always fits, so that no node can starve another.
    bool add(uint64_t bytes);
    bool resize(uint64_t bytes);

    /// How much more would fit.
    uint64_t room() const;
    uint64_t size() const { return size_; }

private:
    MemoryBudget& budget_;
    std::atomic<uint64_t> size_ = 0;
};

}
