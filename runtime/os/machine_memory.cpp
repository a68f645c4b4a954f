#include "runtime/os/machine_memory.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <malloc.h>

namespace rowflow {

uint64_t allowedMemory() {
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
    return allowed;
}

void keepLargeBuffers() {
    ::mallopt(M_MMAP_THRESHOLD, 16 << 20);
    ::mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

void returnFreeMemory() {
    ::malloc_trim(0);
}

}
