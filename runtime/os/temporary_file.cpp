#include "runtime/os/temporary_file.h"

#include "runtime/diagnostics/errors.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

namespace rowflow {
namespace {

std::string temporaryFolder() {
    const char* folder = std::getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

[[noreturn]] void fail() {
    const int reason = errno;
    throw RunError("cannot use a temporary file in {}: {}. {}, or set TMPDIR to another folder.",
                   temporaryFolder(), std::strerror(reason),
                   reason == ENOENT   ? "Create that folder"
                   : reason == EACCES ? "Check its permissions"
                                      : "Free some space there");
}

}

TemporaryFile::TemporaryFile() {
    std::string name = temporaryFolder() + "/rowflow-XXXXXX";
    const int descriptor = ::mkostemp(name.data(), O_CLOEXEC);
    if (descriptor < 0)
        fail();
    ::unlink(name.c_str());
    file_ = Descriptor(descriptor);
}

void TemporaryFile::append(std::string_view bytes) {
    if (!writeAll(descriptor(), bytes))
        fail();
    size_ += bytes.size();
}

std::shared_ptr<const char> TemporaryFile::map(uint64_t mostBytes) const {
    void* start = ::mmap(nullptr, mostBytes, PROT_READ, MAP_SHARED, descriptor(), 0);
    if (start == MAP_FAILED)
        fail();
    return {static_cast<const char*>(start), [start, mostBytes](const char*) { ::munmap(start, mostBytes); }};
}

uint64_t TemporaryFile::freeSpace() {
    std::error_code unknown;
    const std::filesystem::space_info space = std::filesystem::space(temporaryFolder(), unknown);
    return unknown ? 0 : space.available;
}

void TemporaryFile::read(uint64_t offset, char* into, size_t size) const {
    for (size_t done = 0; done < size;) {
        const ssize_t count =
            ::pread(descriptor(), into + done, size - done, static_cast<off_t>(offset + done));
        if (count <= 0)
            fail();
        done += count;
    }
}

}
