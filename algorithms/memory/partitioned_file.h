#pragma once

#include "runtime/os/temporary_file.h"

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace rowflow {

/// Blocks of records in a temporary file. Within a block the records are grouped into parts, so that any
/// range of parts can be read back without the others.
class PartitionedFile {
public:
    /// Records that are read back, followed by `textPadding`.
    struct Records {
        std::shared_ptr<char[]> bytes;
        size_t size;
    };

    /// Lays out one block, on any thread: `count` each record, and then `place` each.
    class Layout {
    public:
        explicit Layout(size_t parts) : ends_(parts + 1) {}

        void count(size_t part, size_t size) { ends_[part + 1] += size; }
        void allocate();
        char* place(size_t part, size_t size) { return block_.data() + (ends_[part] += size) - size; }
        std::string finish() { return std::move(block_); }

    private:
        std::vector<uint64_t> ends_;
        std::string block_;
    };

    /// One thread at a time appends; any may read.
    void append(std::string_view block);
    Records read(size_t block, size_t firstPart, size_t endPart) const;
    size_t blocks() const { return offsets_.size(); }

private:
    TemporaryFile file_;
    std::vector<uint64_t> offsets_;
};

}
