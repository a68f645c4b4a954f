#include "runtime/run/memory_budget.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace rowflow {

uint64_t defaultMemoryLimit() {
    static const uint64_t allowed = [] {
        auto least = static_cast<uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
        std::ifstream groups("/proc/self/cgroup");
        for (std::string line; std::getline(groups, line);) {
            const bool unified = line.starts_with("0::");
            if (!unified && line.find(":memory:") == std::string::npos)
                continue;
            // A limit on any group above this one holds too.
            for (std::filesystem::path group = line.substr(line.find(":/") + 1);;
                 group = group.parent_path()) {
                std::ifstream file(unified
                                       ? "/sys/fs/cgroup" + group.string() + "/memory.max"
                                       : "/sys/fs/cgroup/memory" + group.string() + "/memory.limit_in_bytes");
                if (uint64_t bytes = 0; file >> bytes)
                    least = std::min(least, bytes);
                if (!group.has_relative_path())
                    break;
            }
        }
        return least;
    }();
    return allowed / 2;
}

MemoryBudget::MemoryBudget(uint64_t limit, unsigned threads)
    : size_(limit - std::min(limit / 2, (uint64_t{32} + uint64_t{8} * threads) << 20)) {}

bool MemoryShare::add(uint64_t bytes) {
    size_ += bytes;
    budget_.used_ += bytes;
    return room() > 0;
}

bool MemoryShare::resize(uint64_t bytes) {
    budget_.used_ += bytes - size_.exchange(bytes);
    return room() > 0;
}

uint64_t MemoryShare::room() const {
    const auto leftOf = [](uint64_t most, uint64_t used) { return most - std::min(most, used); };
    return std::max(leftOf(budget_.size_, budget_.used_), leftOf(budget_.size_ / 8, size_));
}

}
