#include "runtime/run/memory_budget.h"

#include "runtime/os/machine_memory.h"

#include <algorithm>

namespace rowflow {
namespace {

constexpr uint64_t bytesOfProgram = 32 << 20;
constexpr uint64_t bytesOfWorker = 8 << 20;

uint64_t leftOf(uint64_t most, uint64_t used) {
    return most - std::min(most, used);
}

void noteFreed(uint64_t bytes, uint64_t budget) {
    constexpr uint64_t leastWorthReturning = 4 << 20;
    static std::atomic<uint64_t> freed = 0;
    if (bytes > 0 && (freed += bytes) > std::max(budget / 8, leastWorthReturning) && freed.exchange(0) > 0)
        returnFreeMemory();
}

}

uint64_t defaultMemoryLimit() {
    return allowedMemory() / 2;
}

unsigned workersWithin(uint64_t limit, unsigned threads) {
    constexpr uint64_t alwaysAllowed = 4;
    return std::min<uint64_t>(threads,
                              std::max(alwaysAllowed, leftOf(limit / 2, bytesOfProgram) / bytesOfWorker));
}

MemoryBudget::MemoryBudget(uint64_t limit, unsigned threads)
    : size_(limit - std::min(limit / 2, bytesOfProgram + bytesOfWorker * threads)) {}

uint64_t MemoryBudget::workspace() const {
    return std::max(leftOf(size_, used_), size_ / 8);
}

MemoryShare::~MemoryShare() {
    release(size_);
    --budget_.shares_;
}

bool MemoryShare::add(uint64_t bytes) {
    size_ += bytes;
    budget_.used_ += bytes;
    return room() > 0;
}

bool MemoryShare::resize(uint64_t bytes) {
    const uint64_t before = size_.exchange(bytes);
    budget_.used_ += bytes - before;
    noteFreed(leftOf(before, bytes), budget_.size_);
    return room() > 0;
}

void MemoryShare::release(uint64_t bytes) {
    size_ -= bytes;
    budget_.used_ -= bytes;
    noteFreed(bytes, budget_.size_);
}

uint64_t MemoryShare::room() const {
    const uint64_t divided = budget_.size_ / 8;
    return std::max(leftOf(budget_.size_ - divided, budget_.used_), leftOf(divided / budget_.shares_, size_));
}

}
