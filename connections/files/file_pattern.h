#pragma once

#include <string>
#include <vector>

namespace rowflow {

/// The files that a reader's `path` stands for, sorted by their bytes. That is the path itself if it
/// exists or has none of `*`, `?` and `[`. `ownOutputs` are left out of the matches of a pattern.
/// Throws RunError if nothing matches.
std::vector<std::string> findFiles(const std::string& path, const std::vector<std::string>& ownOutputs);

/// How many bytes at the start of a pattern are folders that all its matches share.
size_t fixedFolderSize(const std::string& pattern);

}
