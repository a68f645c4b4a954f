#include "runtime/os/file_stamp.h"

#include <sys/stat.h>

namespace rowflow {
namespace {

FileStamp stampFrom(const struct stat& status) {
    // Unsigned, since a file may claim any time at all.
    const uint64_t nanos =
        static_cast<uint64_t>(status.st_mtim.tv_sec) * 1'000'000'000 + status.st_mtim.tv_nsec;
    return {status.st_ino, status.st_size, static_cast<int64_t>(nanos)};
}

}

FileStamp FileStamp::of(const std::string& path) {
    struct stat status {};
    return ::stat(path.c_str(), &status) == 0 ? stampFrom(status) : FileStamp();
}

FileStamp FileStamp::of(int descriptor) {
    struct stat status {};
    return ::fstat(descriptor, &status) == 0 ? stampFrom(status) : FileStamp();
}

bool FileStamp::continues(const FileStamp& earlier) const {
    return *this == earlier || (inode == earlier.inode && size > earlier.size);
}

}
