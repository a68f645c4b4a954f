#pragma once

#include <string>
#include <vector>

namespace rowflow {

inline constexpr std::string_view wildcards = "*?[";

/// The files that a reader's `path` stands for, sorted by their bytes. That is the path itself if it
/// exists or has none of `*`, `?` and `[`. `ownOutputs` are left out of the matches of a pattern.
/// Throws RunError if nothing matches.
std::vector<std::string> findFiles(const std::string& path, const std::vector<std::string>& ownOutputs);

/// Whether that would find a file that is there.
bool hasFiles(const std::string& path);

/// Whether a reader's `path` may stand for a file that an `output` does, in which `{{…}}` may be any text.
bool mayOverlap(const std::string& path, const std::string& output);

/// From now on no pattern matches this file, which the program itself writes. Call it before any flow binds.
void leaveOutOfPatterns(std::string path);

/// Throws RunError if a match of the pattern is the flow's `output`. It may be an earlier result or a real
/// input, and either guess would double rows or lose them.
void refuseOwnOutput(const std::string& pattern, const std::string& match, const std::string& output);

/// How many bytes at the start of a pattern are folders that all its matches share.
size_t fixedFolderSize(const std::string& pattern);

}
