#include "connections/storage/file_pattern.h"

#include "connections/storage/storage.h"

#include <QRegularExpression>

#include <fnmatch.h>

#include <algorithm>
#include <array>

namespace rowflow {
namespace {

std::vector<std::string>& programOutputs() {
    static std::vector<std::string> paths;
    return paths;
}

bool isPattern(const std::string& path) {
    return path.find_first_of(wildcards, fixedFolderSize(path)) != std::string::npos &&
           !storageOf(path).exists(path);
}

struct PatternMatches {
    std::set<std::string> files;
    /// How many more are outputs.
    size_t written = 0;
};

PatternMatches matchesOf(const std::string& path, const std::vector<std::string>& ownOutputs) {
    const size_t fixed = fixedFolderSize(path);
    std::set<std::string> matches =
        storageOf(path).matches(path.substr(0, fixed), std::string_view(path).substr(fixed));
    // Flows often lie beside their data.
    std::erase_if(matches, [&](const std::string& match) {
        return std::ranges::any_of(std::array{".flow.json", ".test.json"}, [&](const char* ending) {
            return match.ends_with(ending) && !path.ends_with(ending);
        });
    });
    const size_t written = std::erase_if(matches, [&](const std::string& match) {
        const auto isMatch = [&](const std::string& output) { return isSameFile(match, output); };
        return std::ranges::any_of(ownOutputs, isMatch) || std::ranges::any_of(programOutputs(), isMatch);
    });
    return {std::move(matches), written};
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

bool hasFiles(const std::string& path) {
    return storageOf(path).exists(path) || (isPattern(path) && !matchesOf(path, {}).files.empty());
}

bool mayOverlap(const std::string& path, const std::string& output) {
    static const QRegularExpression mark(R"(\{\{.*?\}\})");
    const std::string read = realPath(path);
    const std::string written = realPath(QString::fromStdString(output).replace(mark, "*").toStdString());
    // With "**" a star may stand for folders too.
    const int flags = read.find("**") == std::string::npos ? FNM_PATHNAME : 0;
    const std::string pattern = QString::fromStdString(read).replace("**/", "*").toStdString();
    return read == written || (isPattern(path) && ::fnmatch(pattern.c_str(), written.c_str(), flags) == 0) ||
           (output.find("{{") != std::string::npos &&
            ::fnmatch(written.c_str(), read.c_str(), FNM_PATHNAME) == 0);
}

std::vector<std::string> findFiles(const std::string& path, const std::vector<std::string>& ownOutputs) {
    if (!isPattern(path))
        return {path};
    const auto [files, written] = matchesOf(path, ownOutputs);
    if (files.empty())
        throw RunError("no file matches {}{}. Check {}; a relative one starts from the flow file's folder.",
                       path, written > 0 ? ", other than what this flow writes" : "", SettingKey{"path"});
    return {files.begin(), files.end()};
}

}
