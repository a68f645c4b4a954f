#pragma once

#include <filesystem>
#include <vector>

namespace rowflow {

/// Folders that are made for files which may never come. Those that are still empty at the end go again.
class NewFolders {
public:
    NewFolders() = default;
    NewFolders(const NewFolders&) = delete;
    NewFolders& operator=(const NewFolders&) = delete;
    ~NewFolders();

    /// With those above it. Throws RunError.
    void make(const std::filesystem::path& folder);

    /// The path itself if its folder exists, and else the first folder on the way to it that does not.
    static std::filesystem::path firstToCreate(std::filesystem::path path);

private:
    std::vector<std::filesystem::path> made_;
};

}
