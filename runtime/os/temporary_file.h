#pragma once

#include "runtime/os/descriptor.h"

#include <cstdint>
#include <memory>

namespace rowflow {

/// A private file in the temporary folder that has no name, so that not even a kill leaves it behind.
class TemporaryFile {
public:
    TemporaryFile();

    void append(std::string_view bytes);
    /// Reads exactly `size` bytes. Any thread may call it.
    void read(uint64_t offset, char* into, size_t size) const;
    /// Its first `mostBytes` as memory, of which only those may be read that have been appended by then.
    std::shared_ptr<const char> map(uint64_t mostBytes) const;

    /// In the temporary folder.
    static uint64_t freeSpace();

    uint64_t size() const { return size_; }
    int descriptor() const { return file_.number(); }

private:
    Descriptor file_;
    uint64_t size_ = 0;
};

}
