#pragma once

#include "runtime/diagnostics/errors.h"
#include "runtime/os/file_stamp.h"
#include "runtime/run/run_context.h"

#include <optional>
#include <set>

namespace rowflow {

/// The bytes of a file that is open. Its methods throw RunError, and any thread may call them.
class ReadableFile {
public:
    virtual ~ReadableFile() = default;

    /// What the file has now. None for a pipe, whose bytes come only once and in order.
    virtual std::optional<FileStamp> stamp() const = 0;
    /// Gives how many bytes it put there, which is 0 only at the end. A pipe ignores `offset`. A wait ends
    /// when `run` stops; that is null while binding.
    virtual size_t read(uint64_t offset, char* into, size_t size, const RunContext* run) const = 0;
    /// A name by which a library can open these very bytes and seek in them, or empty.
    virtual std::string localPath() const { return {}; }
};

/// The next content of a file. Destroyed before `commit` it leaves no trace, unless it is written in place.
class WritableFile {
public:
    virtual ~WritableFile() = default;

    virtual void write(std::string_view bytes) = 0;
    /// As those of a Change.
    virtual void prepare() = 0;
    virtual void commit() = 0;
    /// A name by which this process can read what has been written, or empty.
    virtual std::string localPath() const { return {}; }
};

/// A place that has files. Its methods get whole paths, with the scheme, and throw RunError. Any thread may
/// use it.
class Storage {
public:
    virtual ~Storage() = default;

    virtual std::unique_ptr<ReadableFile> open(const std::string& path) const = 0;
    /// Whether a file or folder has this very name, which is then no pattern.
    virtual bool exists(const std::string& path) const = 0;
    /// The files that `pattern` matches within `folder`, which is empty or ends in a slash.
    virtual std::set<std::string> matches(const std::string& folder, std::string_view pattern) const = 0;

    virtual std::unique_ptr<WritableFile> create(const std::string& path) const = 0;
    /// Throws if the file could plainly not be written. Changes nothing.
    virtual void checkWritable(const std::string& path) const = 0;
    /// Whether readers see the bytes at once, as with a pipe.
    virtual bool isWrittenInPlace(const std::string& /*path*/) const { return false; }

    /// The same text for all paths that lead to one file, whether or not it exists yet.
    virtual std::string realPath(const std::string& path) const { return path; }
    /// Whether both exist and are one file.
    virtual bool isSameFile(const std::string& path, const std::string& other) const {
        return path == other && exists(path);
    }
};

/// From now on the paths that start with `scheme://` belong to it, in the whole process. Throws an Error if
/// the scheme is taken.
void registerStorage(const std::string& scheme, std::unique_ptr<const Storage> storage);

/// Paths without a scheme are local files. For an unknown scheme, it gives a storage that refuses to read or
/// write.
const Storage& storageOf(std::string_view path);

/// For messages.
inline std::string inputNameOf(const std::string& path) {
    return path == "-" ? "standard input" : path;
}
inline std::string outputNameOf(const std::string& path) {
    return path == "-" ? "standard output" : path;
}

/// These two ask the storage of `path`.
std::string realPath(const std::string& path);
bool isSameFile(const std::string& path, const std::string& other);

}
