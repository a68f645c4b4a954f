#pragma once

#include <cstdint>
#include <string>

namespace rowflow {

/// Enough to tell whether a name still leads to the same content.
struct FileStamp {
    uint64_t inode = 0;
    int64_t size = 0;
    int64_t modifiedNanos = 0;

    /// All zero where there is no such file.
    static FileStamp of(const std::string& path);
    static FileStamp of(int descriptor);
    /// Whether this is the same file, unchanged or grown.
    bool continues(const FileStamp& earlier) const;
    bool operator==(const FileStamp&) const = default;
};

}
