#include "connections/storage/file_pattern.h"

#include "connections/storage/input_file.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <set>

namespace rowflow {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view wildcards = "*?[";

std::vector<std::string>& programOutputs() {
    static std::vector<std::string> paths;
    return paths;
}

bool isPresent(const std::string& path) {
    std::error_code unreadable;
    return fs::exists(fs::symlink_status(path, unreadable));
}

/// Adds the files that `rest` matches within `folder`, which is empty or ends in a slash.
void addMatches(const std::string& folder, std::string_view rest, std::set<std::string>& matches) {
    const size_t slash = rest.find('/');
    const std::string step(rest.substr(0, slash));
    const bool isLast = slash == std::string_view::npos;
    const std::string_view following = isLast ? "*" : rest.substr(slash + 1);
    std::error_code problem;
    if (!isLast && (step.find_first_of(wildcards) == std::string::npos || isPresent(folder + step))) {
        if (fs::is_directory(folder + step + '/', problem))
            addMatches(folder + step + '/', following, matches);
        return;
    }
    const bool anyDepth = step == "**";
    if (anyDepth)
        addMatches(folder, following, matches);
    fs::directory_iterator entries(folder.empty() ? "." : folder, problem);
    if (problem && problem != std::errc::no_such_file_or_directory)
        throw RunError("cannot list the folder {}: {}. Check its permissions.", folder, problem.message());
    for (const fs::directory_entry& entry : entries) {
        const std::string name = entry.path().filename().string();
        // Office keeps a file named ~$… beside each one that is open.
        if (name.starts_with("~$") ||
            (name != step && ::fnmatch(step.c_str(), name.c_str(), FNM_PERIOD) != 0))
            continue;
        if (!entry.is_directory(problem)) {
            if (isLast && !anyDepth && !entry.is_other(problem))
                matches.insert(folder + name);
        } else if (anyDepth ? !entry.is_symlink(problem) : !isLast) {
            addMatches(folder + name + '/', anyDepth ? rest : following, matches);
        }
    }
}

}

size_t fixedFolderSize(const std::string& pattern) {
    size_t size = 0;
    for (size_t slash = 0; (slash = pattern.find('/', size)) != std::string::npos; size = slash + 1) {
        if (pattern.find_first_of(wildcards, size) < slash && !isPresent(pattern.substr(0, slash)))
            break;
    }
    return size;
}

void leaveOutOfPatterns(std::string path) {
    programOutputs().push_back(std::move(path));
}

void refuseOwnOutput(const std::string& pattern, const std::string& match, const std::string& output) {
    if (isSameFile(match, output))
        throw RunError("{} matches {}, which this flow writes. Narrow the pattern, or write elsewhere.",
                       pattern, match);
}

std::vector<std::string> findFiles(const std::string& path, const std::vector<std::string>& ownOutputs) {
    const size_t fixed = fixedFolderSize(path);
    if (path.find_first_of(wildcards, fixed) == std::string::npos || isPresent(path))
        return {path};
    std::set<std::string> matches;
    addMatches(path.substr(0, fixed), std::string_view(path).substr(fixed), matches);
    // Flows often lie beside their data.
    std::erase_if(matches, [&](const std::string& match) {
        return match.ends_with(".flow.json") && !path.ends_with(".flow.json");
    });
    const size_t written = std::erase_if(matches, [&](const std::string& match) {
        const auto isMatch = [&](const std::string& output) { return isSameFile(match, output); };
        return std::ranges::any_of(ownOutputs, isMatch) || std::ranges::any_of(programOutputs(), isMatch);
    });
    if (matches.empty())
        throw RunError(
            "no file matches {}{}. Check \"path\"; a relative one starts from the flow file's folder.", path,
            written > 0 ? ", other than what this flow writes" : "");
    return {matches.begin(), matches.end()};
}

}
