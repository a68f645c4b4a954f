#include "algorithms/memory/partitioned_file.h"

#include "runtime/columns/column.h"

#include <numeric>

namespace rowflow {

/// A block begins with the offset of each part, and of its own end.
void PartitionedFile::Layout::allocate() {
    ends_.front() = ends_.size() * sizeof(uint64_t);
    std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
    block_.resize(ends_.back());
    std::memcpy(block_.data(), ends_.data(), ends_.front());
}

void PartitionedFile::append(std::string_view block) {
    offsets_.push_back(file_.size());
    file_.append(block);
}

PartitionedFile::Records PartitionedFile::read(size_t block, size_t firstPart, size_t endPart) const {
    std::vector<uint64_t> starts(endPart - firstPart + 1);
    file_.read(offsets_[block] + firstPart * sizeof(uint64_t), reinterpret_cast<char*>(starts.data()),
               starts.size() * sizeof(uint64_t));
    const size_t size = starts.back() - starts.front();
    Records records{allocateText(size), size};
    file_.read(offsets_[block] + starts.front(), records.bytes.get(), size);
    return records;
}

}
