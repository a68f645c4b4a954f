#include "runtime/os/staged_folder.h"

#include "runtime/diagnostics/errors.h"
#include "runtime/os/staged_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <thread>

namespace rowflow {
namespace {

[[noreturn]] void failToWrite(const std::filesystem::path& path) {
    throw RunError("cannot write {}: {}. Check \"path\", its permissions and the free space.", path.string(),
                   std::strerror(errno));
}

}

StagedFolder::StagedFolder(const std::filesystem::path& folder) : hidden_(folder / ".rowflow-files") {
    newFolders_.make(folder);
    const auto deadline = std::chrono::steady_clock::now() + StagedFile::longestWait;
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
        if (::mkdir(hidden_.c_str(), ACCESSPERMS) != 0 && errno != EEXIST)
            failToWrite(folder);
        lock_ = Descriptor(::open(hidden_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
        // Whoever had it until now has removed it.
        if (lock_ && ::flock(lock_.number(), LOCK_EX | LOCK_NB) == 0 &&
            FileStamp::of(hidden_.string()).inode == FileStamp::of(lock_.number()).inode)
            return;
        if (std::chrono::steady_clock::now() > deadline)
            throw RunError("cannot write into {}: another run has been writing there for {} seconds. Run "
                           "this one later.",
                           folder.string(), StagedFile::longestWait.count());
    }
}

StagedFolder::~StagedFolder() {
    std::error_code gone;
    std::filesystem::remove_all(hidden_, gone);
}

Descriptor StagedFolder::create(const std::filesystem::path& path) {
    StagedFile::check(NewFolders::firstToCreate(path));
    Entry& entry = files_.try_emplace(path, Entry{"", FileStamp::of(path.string())}).first->second;
    constexpr size_t longestEndings = 32;
    const std::string endings = path.stem().extension().string() + path.extension().string();
    entry.name = std::to_string(++created_) +
                 endings.substr(endings.size() - std::min(endings.size(), longestEndings));
    ::unlink(pathOf(entry).c_str());
    Descriptor file(::open(pathOf(entry).c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, DEFFILEMODE));
    if (!file)
        failToWrite(path);
    copyAccess(path, file, path);
    return file;
}

std::filesystem::path StagedFolder::currentOf(const std::filesystem::path& path) const {
    const auto found = files_.find(path);
    return found == files_.end() ? path : pathOf(found->second);
}

void StagedFolder::prepare() {
    struct stat own {};
    ::fstat(lock_.number(), &own);
    for (const auto& [path, entry] : files_) {
        newFolders_.make(path.parent_path());
        StagedFile::check(path);
        if (struct stat folder{};
            ::stat((path.parent_path() / ".").c_str(), &folder) != 0 || folder.st_dev != own.st_dev)
            throw RunError(
                "cannot write {}: its folder is on another disk than {}. Give each disk a node of its own.",
                path.string(), hidden_.parent_path().string());
        if (FileStamp::of(path.string()) != entry.replaced)
            throw RunError("{} has changed during this run, and replacing it would lose that change. Run the "
                           "flow again.",
                           path.string());
    }
    save();
}

void StagedFolder::commit() {
    size_t moved = 0;
    for (const auto& [path, entry] : files_) {
        if (::rename(pathOf(entry).c_str(), path.c_str()) != 0)
            throw UnknownOutcome("{} of {} files are in their places, and {} cannot be: {}.", moved,
                                 files_.size(), path.string(), std::strerror(errno));
        ++moved;
    }
    save();
}

/// One call for all files, where a call for each would take minutes.
void StagedFolder::save() const {
    if (::syncfs(lock_.number()) != 0)
        failToWrite(hidden_.parent_path());
}

}
