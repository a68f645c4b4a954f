#pragma once

#include "runtime/columns/batch.h"
#include "runtime/run/memory_budget.h"

namespace rowflow {

class TemporaryFile;

/// Batches that wait for their turn: the first in memory, the rest in a temporary file.
class Spool {
public:
    /// A batch as bytes, apart from its columns' types.
    struct Block {
        std::shared_ptr<char[]> bytes;
        size_t size;
        size_t rows;
        uint64_t firstRow;
        /// As `Output::origin`.
        size_t origin;
    };

    /// It keeps only the columns in `kept`, by default all, and gives the others back as null pointers.
    /// It holds up to `mostInMemory` bytes in memory, as far as `budget` has room.
    explicit Spool(const std::vector<ColumnType>& types, const ColumnSet& kept = {},
                   MemoryBudget* budget = nullptr, size_t mostInMemory = 4 << 20);
    Spool(Spool&&) noexcept;
    Spool& operator=(Spool&&) noexcept;
    ~Spool();

    /// Any thread may pack and read; one at a time appends.
    Block pack(const Batch& batch, size_t origin = 0) const;
    void append(Block block);
    Batch read(size_t index) const;

    size_t originOf(size_t index) const { return blocks_[index].origin; }
    size_t rowsIn(size_t index) const { return blocks_[index].rows; }
    size_t batches() const { return blocks_.size(); }
    uint64_t rows() const { return rows_; }

private:
    size_t width_;
    std::vector<size_t> kept_;
    std::vector<ColumnType> types_;
    std::vector<Block> blocks_;
    std::vector<uint64_t> fileOffsets_;
    std::unique_ptr<TemporaryFile> file_;
    size_t roomInMemory_;
    std::unique_ptr<MemoryShare> share_;
    uint64_t rows_ = 0;
};

}
