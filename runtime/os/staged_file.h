#pragma once

#include "runtime/os/descriptor.h"

#include <chrono>
#include <filesystem>
#include <vector>

namespace rowflow {

/// The next content of a file, which takes its place in one step or leaves no trace. All methods throw
/// RunError.
///
/// From `stage` to `commit` the content has a hidden name that follows from the file's. That name is also the
/// lock that keeps other processes from replacing the file meanwhile, and one that a kill has left behind is
/// taken over.
class StagedFile {
public:
    static constexpr std::chrono::seconds longestWait{30};

    explicit StagedFile(std::string path);
    ~StagedFile();

    /// Finds what would make `commit` fail, changing nothing.
    static void check(const std::string& path);

    void write(std::string_view bytes);
    /// For this process alone, until the commit.
    std::string pathOfContent() const { return pathOfDescriptor(file_.number()); }
    /// Puts the content on the disk, with the old file's owner and permissions, and takes the lock.
    void stage();
    void commit();

private:
    void takeHiddenName();
    [[noreturn]] void fail() const;

    std::string path_;
    /// Where the symbolic links of the path lead.
    std::filesystem::path target_;
    std::filesystem::path hidden_;
    Descriptor file_;
    bool hasHiddenName_ = false;
    uint64_t written_ = 0;
    uint64_t flushed_ = 0;
};

/// Gives a new file the owner and the permissions of the one at `target`, if there is one. `name` is for
/// messages.
void copyAccess(const std::filesystem::path& target, const Descriptor& file, const std::string& name);

/// Each name on the way from `path` through the symbolic links that it ends in. The last need not exist.
std::vector<std::filesystem::path> linkChain(const std::filesystem::path& path);

}
