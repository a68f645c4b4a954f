#pragma once

#include <sys/types.h>

#include <array>
#include <filesystem>
#include <string>
#include <vector>

namespace rowflow {

/// The file of the running program. Empty if the system does not say.
std::filesystem::path programPath();

/// Has this process killed when the one that started it ends.
void endWithParent();

/// Lets the process's other threads go before this one, and before those that it starts. It cannot be undone.
void lowerThreadPriority();

/// Starts a process in `group`, or in a new one for 0, with only these three descriptors. QProcess will not
/// do, since it belongs to one thread and a program serves whichever worker has a batch.
pid_t spawnInGroup(const std::vector<std::string>& command, const std::vector<std::string>& environment,
                   const std::filesystem::path& folder, pid_t group, const std::array<int, 3>& standard);

}
