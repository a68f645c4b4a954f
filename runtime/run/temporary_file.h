#pragma once

#include <memory>
#include <string_view>

class QTemporaryFile;

namespace rowflow {

/// A private file in the temporary folder that has no name, so that not even a kill leaves it behind.
class TemporaryFile {
public:
    TemporaryFile();
    ~TemporaryFile();

    void append(std::string_view bytes);
    /// Reads exactly `size` bytes. Any thread may call it.
    void read(uint64_t offset, char* into, size_t size) const;

    uint64_t size() const { return size_; }
    int descriptor() const;

private:
    std::unique_ptr<QTemporaryFile> file_;
    uint64_t size_ = 0;
};

}
