#include "connections/storage/file_pattern.h"

#include "connections/storage/storage.h"

#include <algorithm>

namespace rowflow {
namespace {

std::vector<std::string>& programOutputs() {
    static std::vector<std::string> paths;
    return paths;
}

}

size_t fixedFolderSize(const std::string& pattern) {
    size_t size = 0;
    for (size_t slash = 0; (slash = pattern.find('/', size)) != std::string::npos; size = slash + 1) {
        if (pattern.find_first_of(wildcards, size) < slash &&
            !storageOf(pattern).exists(pattern.substr(0, slash)))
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
    if (path.find_first_of(wildcards, fixed) == std::string::npos || storageOf(path).exists(path))
        return {path};
    std::set<std::string> matches =
        storageOf(path).matches(path.substr(0, fixed), std::string_view(path).substr(fixed));
    // Flows often lie beside their data.
    std::erase_if(matches, [&](const std::string& match) {
        return match.ends_with(".flow.json") && !path.ends_with(".flow.json");
    });
    const size_t written = std::erase_if(matches, [&](const std::string& match) {
        const auto isMatch = [&](const std::string& output) { return isSameFile(match, output); };
        return std::ranges::any_of(ownOutputs, isMatch) || std::ranges::any_of(programOutputs(), isMatch);
    });
    if (matches.empty())
        throw RunError("no file matches {}{}. Check {}; a relative one starts from the flow file's folder.",
                       path, written > 0 ? ", other than what this flow writes" : "", SettingKey{"path"});
    return {matches.begin(), matches.end()};
}

}
