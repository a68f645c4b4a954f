#pragma once

#include "runtime/columns/batch.h"
#include "runtime/columns/schema.h"

#include <shared_mutex>

namespace rowflow {

class TemporaryFile;

/// All the rows of a port, packed column by column, so that both a whole column and any one cell are quick to
/// read. The stores of a process share one allowance of memory, and go on in private temporary files.
///
/// One thread at a time appends. Any thread may read meanwhile, the rows that are already there.
class RowStore {
public:
    static constexpr uint64_t mostRows = 2'000'000'000;

    /// One batch as bytes.
    struct Block {
        /// Null once the bytes are in the file.
        std::shared_ptr<char[]> memory;
        const char* bytes = nullptr;
        size_t size = 0;
        size_t rows = 0;
        /// Where each column starts.
        std::vector<size_t> offsets;
    };

    struct Limits {
        /// Of this store, in memory and on disk together.
        uint64_t bytes;
        /// Of all stores.
        uint64_t memory;

        /// A quarter of the machine's memory, and as much as half the free temporary space has room for.
        static Limits usual();
    };

    explicit RowStore(Schema schema, Limits limits = Limits::usual());
    ~RowStore();

    const Schema& schema() const { return schema_; }
    uint64_t rows() const;
    uint64_t bytes() const;
    size_t blocks() const;
    /// It has refused a block, so it has only the start of its port's rows.
    bool isFull() const;

    /// From any thread.
    Block pack(const Batch& batch) const;
    /// Does nothing once it is full. Throws RunError if the file cannot be written.
    void append(Block block);

    /// The rows of one block with their numbers from 0. Columns that are not listed are null pointers. The
    /// cells last as long as the store.
    Batch read(size_t block, std::span<const size_t> columns) const;
    /// The same for any rows, in the order given.
    Batch gather(std::span<const uint32_t> rows, std::span<const size_t> columns) const;

private:
    void moveToFile(Block& block);

    const Schema schema_;
    const Limits limits_;
    mutable std::shared_mutex mutex_;
    std::vector<Block> blocks_;
    /// For each block, and then for the next.
    std::vector<uint64_t> firstRows_{0};
    uint64_t bytes_ = 0;
    uint64_t bytesInMemory_ = 0;
    bool isFull_ = false;
    std::unique_ptr<TemporaryFile> file_;
    std::shared_ptr<const char> mapped_;
};

}
