#pragma once

#include <filesystem>

namespace rowflow {

/// Gives the file a name that no file has: `to`, or else that with a number before its ending. Across disks
/// it is copied first. Throws RunError.
void moveWithoutReplacing(const std::filesystem::path& from, const std::filesystem::path& to);

/// Whether this user may add files to the folder and take them out.
bool mayChangeFolder(const std::filesystem::path& folder);

}
