#include "runtime/run/spool.h"

#include "runtime/columns/row_codec.h"
#include "runtime/os/temporary_file.h"

namespace rowflow {
namespace {

/// Goes before each row: its size, and its offset from the batch's first row number.
struct RowHeader {
    uint32_t size;
    uint32_t numberOffset;
};

}

Spool::Spool(const std::vector<ColumnType>& types, const ColumnSet& kept, MemoryBudget* budget,
             size_t mostInMemory)
    : width_(types.size()), kept_(markedIn(kept.empty() ? ColumnSet(width_, true) : kept)),
      roomInMemory_(mostInMemory), share_(budget ? std::make_unique<MemoryShare>(*budget) : nullptr) {
    for (const size_t column : kept_)
        types_.push_back(types[column]);
}

Spool::Spool(Spool&&) noexcept = default;
Spool& Spool::operator=(Spool&&) noexcept = default;
Spool::~Spool() = default;

Spool::Block Spool::pack(const Batch& batch, size_t origin) const {
    const PackedRows rows = packRows(withColumns(batch, kept_).columns, batch.rows, sizeof(RowHeader));
    for (size_t row = 0; row < batch.rows; ++row) {
        const RowHeader header{static_cast<uint32_t>(rows.row(row).size()),
                               static_cast<uint32_t>(batch.numbers[row] - batch.numbers.first)};
        std::memcpy(rows.bytes.get() + rows.offsets[row], &header, sizeof header);
    }
    return {rows.bytes, rows.offsets.back(), batch.rows, batch.numbers.first, origin};
}

void Spool::append(Block block) {
    rows_ += block.rows;
    fileOffsets_.push_back(file_ ? file_->size() : 0);
    if (block.size <= roomInMemory_ && (!share_ || block.size <= share_->room())) {
        roomInMemory_ -= block.size;
        if (share_)
            share_->add(block.size);
    } else {
        if (!file_)
            file_ = std::make_unique<TemporaryFile>();
        file_->append({block.bytes.get(), block.size});
        block.bytes.reset();
    }
    blocks_.push_back(std::move(block));
}

Batch Spool::read(size_t index) const {
    Block block = blocks_[index];
    if (!block.bytes) {
        block.bytes = allocateText(block.size);
        file_->read(fileOffsets_[index], block.bytes.get(), block.size);
    }
    std::vector<const char*> cursors(block.rows);
    auto offsets = std::make_shared<RowList>(block.rows);
    const char* at = block.bytes.get();
    for (size_t row = 0; row < block.rows; ++row) {
        RowHeader header{};
        std::memcpy(&header, at, sizeof header);
        cursors[row] = at + sizeof header;
        (*offsets)[row] = header.numberOffset;
        at += header.size;
    }
    return spreadColumns(
        {unpackRows(types_, cursors, block.bytes), block.rows, {block.firstRow, std::move(offsets)}}, kept_,
        width_);
}

}
