#include "runtime/os/staged_file.h"

#include "runtime/diagnostics/errors.h"
#include "runtime/os/file_stamp.h"

#include <QCryptographicHash>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstring>
#include <thread>

namespace rowflow {
namespace {

namespace fs = std::filesystem;

constexpr mode_t usualMode = 0666;

/// Of one length, since the file's own name may be as long as a name can be.
fs::path hiddenNameFor(const fs::path& target) {
    const QByteArray digest =
        QCryptographicHash::hash(target.filename().c_str(), QCryptographicHash::Sha1).toHex();
    return target.parent_path() / (".rowflow-" + digest.left(16).toStdString());
}

bool isNameOf(const fs::path& name, const Descriptor& file) {
    return FileStamp::of(name.string()).inode == FileStamp::of(file.number()).inode;
}

/// Removes the file unless a living process has it locked.
bool removeAbandoned(const fs::path& name) {
    const Descriptor other(::open(name.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    return other && ::flock(other.number(), LOCK_EX | LOCK_NB) == 0 && isNameOf(name, other) &&
           ::unlink(name.c_str()) == 0;
}

/// Access control lists are among them. Those that only the system may set are left to it.
void copyAttributes(const fs::path& from, const Descriptor& to) {
    constexpr size_t mostBytes = 1 << 16;
    std::string names(mostBytes, '\0');
    names.resize(std::max<ssize_t>(::listxattr(from.c_str(), names.data(), names.size()), 0));
    // The folder may have given the new file a list that the old one did not have.
    ::fremovexattr(to.number(), "system.posix_acl_access");
    std::string value(mostBytes, '\0');
    for (size_t at = 0; at < names.size(); at += std::strlen(&names[at]) + 1) {
        if (const ssize_t size = ::getxattr(from.c_str(), &names[at], value.data(), value.size()); size >= 0)
            ::fsetxattr(to.number(), &names[at], value.data(), size, 0);
    }
}

}

std::vector<fs::path> linkChain(const fs::path& path) {
    constexpr size_t mostLinks = 40;
    std::vector<fs::path> chain{fs::absolute(path)};
    for (std::error_code noLink; chain.size() <= mostLinks;) {
        const fs::path next = fs::read_symlink(chain.back(), noLink);
        if (noLink)
            break;
        chain.push_back(chain.back().parent_path() / next);
    }
    return chain;
}

void StagedFile::check(const std::string& path) {
    const fs::path target = linkChain(path).back();
    const fs::path folder = target.parent_path();
    const auto refuse = [&](std::string_view reason, std::string_view advice) {
        throw RunError("cannot write {}: {}. {}", path, reason, advice);
    };
    constexpr std::string_view checkPath = "Check \"path\" and its permissions.";
    struct statx old {};
    const bool exists = ::statx(AT_FDCWD, target.c_str(), 0, STATX_BASIC_STATS, &old) == 0;
    if (!exists && errno != ENOENT && errno != ENOTDIR)
        refuse(std::strerror(errno), checkPath);
    if (exists && S_ISDIR(old.stx_mode))
        refuse("it is a folder", "Add a file's name to \"path\".");
    struct stat parent {};
    if (::stat(folder.c_str(), &parent) == 0 && !S_ISDIR(parent.st_mode))
        refuse(fmt::format("{} is not a folder", folder.string()), "Change \"path\".");
    if (!S_ISDIR(parent.st_mode))
        refuse(fmt::format("the folder {} does not exist", folder.string()),
               "Create it, or change \"path\".");
    if (::access(folder.c_str(), W_OK) != 0 || (exists && ::access(target.c_str(), W_OK) != 0))
        refuse(std::strerror(errno), checkPath);
    if (!exists)
        return;
    if ((old.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0)
        refuse("it is mounted by itself, so it cannot be replaced", "Mount its folder instead.");
    const uid_t user = ::geteuid();
    const bool isGuarded =
        (parent.st_mode & S_ISVTX) != 0 && user != 0 && user != old.stx_uid && user != parent.st_uid;
    if (isGuarded || (old.stx_attributes & STATX_ATTR_APPEND) != 0)
        refuse("this user may not replace it", checkPath);
}

StagedFile::StagedFile(std::string path)
    : path_(std::move(path)), target_(linkChain(path_).back()), hidden_(hiddenNameFor(target_)) {
    check(path_);
    file_ = Descriptor(::open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, usualMode));
    if (file_)
        return;
    if (errno != EOPNOTSUPP)
        fail();
    // NFS and SMB have no files without a name.
    takeHiddenName();
    try {
        copyAccess(target_, file_, path_);
    } catch (const RunError&) {
        ::unlink(hidden_.c_str());
        throw;
    }
}

StagedFile::~StagedFile() {
    if (hasHiddenName_)
        ::unlink(hidden_.c_str());
}

void StagedFile::write(std::string_view bytes) {
    if (!writeAll(file_.number(), bytes))
        fail();
    written_ += bytes.size();

    // The disk works while the run does, so little is left for `stage` to wait for.
    constexpr uint64_t flushEvery = 16 << 20;
    if (written_ - flushed_ >= flushEvery) {
        ::sync_file_range(file_.number(), static_cast<off_t>(flushed_), 0, SYNC_FILE_RANGE_WRITE);
        flushed_ = written_;
    }
}

void StagedFile::stage() {
    check(path_);
    copyAccess(target_, file_, path_);
    if (::fsync(file_.number()) != 0)
        fail();
    if (!hasHiddenName_)
        takeHiddenName();
}

void StagedFile::commit() {
    if (::rename(hidden_.c_str(), target_.c_str()) != 0)
        fail();
    hasHiddenName_ = false;
    file_ = Descriptor();
    // So that a bookmark, which is committed later, cannot outlive the rename in a power cut.
    const Descriptor folder(::open(target_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (folder && ::fsync(folder.number()) != 0 && errno != EINVAL)
        throw UnknownOutcome("{} was replaced, but its folder cannot be saved: {}. Check the disk.", path_,
                             std::strerror(errno));
}

void StagedFile::takeHiddenName() {
    const bool isUnnamed = static_cast<bool>(file_);
    const auto tryName = [&] {
        if (isUnnamed) {
            ::flock(file_.number(), LOCK_EX);
            return ::linkat(AT_FDCWD, pathOfDescriptor(file_.number()).c_str(), AT_FDCWD, hidden_.c_str(),
                            AT_SYMLINK_FOLLOW) == 0;
        }
        Descriptor created(::open(hidden_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, usualMode));
        if (!created)
            return false;
        ::flock(created.number(), LOCK_EX);
        file_ = std::move(created);
        // Until it was locked, another process may have taken it for abandoned.
        const bool isOurs = isNameOf(hidden_, file_);
        errno = EEXIST;
        return isOurs;
    };
    const auto deadline = std::chrono::steady_clock::now() + longestWait;
    while (!tryName()) {
        if (errno != EEXIST)
            fail();
        if (removeAbandoned(hidden_))
            continue;
        if (std::chrono::steady_clock::now() > deadline)
            throw RunError("cannot write {}: another run has been writing it for {} seconds. Run this one "
                           "later or, if there is no other, delete {}.",
                           path_, longestWait.count(), hidden_.string());
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    hasHiddenName_ = true;
}

void copyAccess(const fs::path& target, const Descriptor& file, const std::string& name) {
    struct stat old {};
    if (::stat(target.c_str(), &old) != 0)
        return;
    // Only root can give a file away, but any member of the group can keep that.
    const bool keepsGroup = ::fchown(file.number(), old.st_uid, old.st_gid) == 0 ||
                            ::fchown(file.number(), static_cast<uid_t>(-1), old.st_gid) == 0;
    struct stat own {};
    const bool groupMatters = (old.st_mode & S_IRGRP) >> 3 != (old.st_mode & S_IROTH);
    if (!keepsGroup && groupMatters && ::fstat(file.number(), &own) == 0 && own.st_gid != old.st_gid)
        throw RunError("cannot write {}: this user is not in its group, whose members could then no longer "
                       "read it. Join the group, or delete the old file.",
                       name);
    copyAttributes(target, file);
    ::fchmod(file.number(), old.st_mode & ACCESSPERMS);
}

void StagedFile::fail() const {
    const int reason = errno;
    throw RunError("cannot write {}: {}. {}", path_, std::strerror(reason),
                   reason == ENOSPC || reason == EDQUOT ? "Free some space there, or choose another \"path\"."
                   : reason == EFBIG ? "Raise the limit on a file's size, or choose another \"path\"."
                                     : "Check \"path\" and its permissions.");
}

}
