#include "connections/storage/local_storage.h"

#include "connections/storage/file_pattern.h"
#include "runtime/os/staged_file.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

namespace rowflow {
namespace {

namespace fs = std::filesystem;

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

/// The program's own descriptors are closed on exec, so one that is not was opened by whoever started it.
void checkInherited(int descriptor, const std::string& name) {
    if (::fcntl(descriptor, F_GETFD) != 0 || (::fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY)
        throw RunError("cannot write {}: it is not open for writing. Redirect it, or change {}.", name,
                       SettingKey{"path"});
}

class LocalFile : public ReadableFile {
public:
    explicit LocalFile(const std::string& path)
        : name_(inputNameOf(path)), file_(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                      : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
        struct stat status {};
        if (!file_ || ::fstat(file_.number(), &status) != 0 || S_ISDIR(status.st_mode))
            throw RunError("cannot open {}: {}. Check {}; a relative one starts from the flow file's folder.",
                           name_, file_ ? "it is a folder" : std::strerror(errno), SettingKey{"path"});
        // Standard input may be a file of which the shell has already read a part.
        isPipe_ = !S_ISREG(status.st_mode) || ::lseek(file_.number(), 0, SEEK_CUR) != 0;
    }

    std::optional<FileStamp> stamp() const override {
        return isPipe_ ? std::nullopt : std::optional(FileStamp::of(file_.number()));
    }

    size_t read(uint64_t offset, char* into, size_t size, const RunContext* run) const override {
        for (pollfd waiting{file_.number(), POLLIN, 0}; isPipe_ && ::poll(&waiting, 1, 50) <= 0;) {
            if (run)
                run->throwIfStopping();
        }
        const ssize_t count = isPipe_ ? ::read(file_.number(), into, size)
                                      : ::pread(file_.number(), into, size, static_cast<off_t>(offset));
        if (count < 0)
            throw RunError("cannot read {}: {}.", name_, std::strerror(errno));
        return count;
    }

    std::string localPath() const override { return isPipe_ ? "" : pathOfDescriptor(file_.number()); }

private:
    std::string name_;
    Descriptor file_;
    bool isPipe_ = false;
};

class ReplacedFile : public WritableFile {
public:
    explicit ReplacedFile(const std::string& path) : staged_(path) {}

    void write(std::string_view bytes) override { staged_.write(bytes); }
    void prepare() override { staged_.stage(); }
    void commit() override { staged_.commit(); }
    std::string localPath() const override { return staged_.pathOfContent(); }

private:
    StagedFile staged_;
};

class InPlaceFile : public WritableFile {
public:
    explicit InPlaceFile(const std::string& path) : name_(outputNameOf(path)) {
        if (const std::optional<int> descriptor = outputDescriptorOf(path)) {
            // Opening it again would lose the place, or the appending, that the shell has asked for.
            checkInherited(*descriptor, name_);
            file_ = Descriptor(::fcntl(*descriptor, F_DUPFD_CLOEXEC, 0));
        } else {
            file_ = Descriptor(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
        }
        if (!file_)
            throw RunError("cannot write {}: {}. Check {} and its permissions.", name_, std::strerror(errno),
                           SettingKey{"path"});
    }

    void write(std::string_view bytes) override {
        if (!writeAll(file_.number(), bytes))
            throw RunError("cannot write {}: {}. Check what receives it.", name_, std::strerror(errno));
    }

    void prepare() override {}
    void commit() override {}

private:
    std::string name_;
    Descriptor file_;
};

class LocalStorage : public Storage {
public:
    std::unique_ptr<ReadableFile> open(const std::string& path) const override {
        return std::make_unique<LocalFile>(path);
    }

    bool exists(const std::string& path) const override { return isPresent(path); }

    std::set<std::string> matches(const std::string& folder, std::string_view pattern) const override {
        std::set<std::string> files;
        addMatches(folder, pattern, files);
        return files;
    }

    std::unique_ptr<WritableFile> create(const std::string& path) const override {
        if (isWrittenInPlace(path))
            return std::make_unique<InPlaceFile>(path);
        return std::make_unique<ReplacedFile>(path);
    }

    void checkWritable(const std::string& path) const override {
        if (const std::optional<int> descriptor = outputDescriptorOf(path))
            checkInherited(*descriptor, outputNameOf(path));
        else if (!isWrittenInPlace(path))
            StagedFile::check(path);
    }

    bool isWrittenInPlace(const std::string& path) const override {
        std::error_code absent;
        return outputDescriptorOf(path) || fs::is_other(fs::status(path, absent));
    }

    std::string realPath(const std::string& path) const override {
        std::error_code unreadable;
        const fs::path real = fs::weakly_canonical(linkChain(path).back(), unreadable);
        return unreadable ? path : real.string();
    }

    bool isSameFile(const std::string& path, const std::string& other) const override {
        std::error_code absent;
        return fs::equivalent(path, other, absent);
    }
};

}

std::unique_ptr<Storage> makeLocalStorage() {
    return std::make_unique<LocalStorage>();
}

std::optional<int> outputDescriptorOf(const std::string& path) {
    return path == "-" ? STDOUT_FILENO : descriptorNamed(path);
}

}
