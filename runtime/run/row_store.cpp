#include "runtime/run/row_store.h"

#include "runtime/os/machine_memory.h"
#include "runtime/os/temporary_file.h"

#include <algorithm>
#include <atomic>
#include <numeric>

// A column of values is its cells as they are in memory, and then a flag for each NULL. A column of text is
// the width of its lengths, the offset of every 32nd text, the lengths, and the texts. The top bit of a
// length marks a NULL, which may have a word.

namespace rowflow {
namespace {

constexpr size_t rowsPerOffset = 32;
constexpr size_t alignment = alignof(Decimal);

std::atomic<uint64_t> memoryOfAllStores = 0;

template <class Length>
constexpr Length nullBit = Length{1} << (8 * sizeof(Length) - 1);

size_t aligned(size_t size) {
    return (size + alignment - 1) / alignment * alignment;
}

size_t widthOf(const ColumnType& type) {
    return visitStorage(type.storage(), []<class T>(std::type_identity<T>) { return sizeof(T); });
}

size_t sizeOfOffsets(size_t rows) {
    return (2 + rows / rowsPerOffset) * sizeof(uint64_t);
}

template <class Visit>
void visitLength(size_t width, Visit visit) {
    if (width == 1)
        visit(uint8_t{0});
    else
        visit(uint32_t{0});
}

/// A column of text in a block.
template <class Length>
struct PackedTexts {
    PackedTexts(const char* column, size_t rows)
        : offsets(reinterpret_cast<const uint64_t*>(column) + 1),
          lengths(reinterpret_cast<const Length*>(column + sizeOfOffsets(rows))),
          texts(reinterpret_cast<const char*>(lengths + rows)) {}

    size_t sizeAt(size_t row) const { return lengths[row] & (nullBit<Length> - 1); }
    bool isNull(size_t row) const { return lengths[row] >= nullBit<Length>; }

    std::string_view at(size_t row) const {
        size_t offset = offsets[row / rowsPerOffset];
        for (size_t before = row - row % rowsPerOffset; before < row; ++before)
            offset += sizeAt(before);
        return {texts + offset, sizeAt(row)};
    }

    const uint64_t* offsets;
    const Length* lengths;
    const char* texts;
};

template <class Visit>
void visitTexts(const char* column, size_t rows, Visit visit) {
    visitLength(*reinterpret_cast<const uint64_t*>(column),
                [&]<class Length>(Length) { visit(PackedTexts<Length>(column, rows)); });
}

template <class Length>
void packTexts(const Column& cells, size_t rows, char* column) {
    auto* offsets = reinterpret_cast<uint64_t*>(column);
    auto* lengths = reinterpret_cast<Length*>(column + sizeOfOffsets(rows));
    char* const texts = reinterpret_cast<char*>(lengths + rows);
    const std::string_view* from = cells.texts();
    const bool* nulls = cells.nulls();
    *offsets++ = sizeof(Length);
    char* out = texts;
    for (size_t row = 0; row < rows; ++row) {
        constexpr size_t vector = 16;
        const std::string_view text = from[row];
        if (row % rowsPerOffset == 0)
            *offsets++ = out - texts;
        lengths[row] = static_cast<Length>(text.size() | (nulls[row] ? nullBit<Length> : 0));
        // Both sides are padded, and what is written too far is overwritten by the next text or column.
        if (text.size() > 2 * vector)
            std::memcpy(out, text.data(), text.size());
        else if (!text.empty())
            std::memcpy(out, text.data(), 2 * vector);
        out += text.size();
    }
}

void copyCell(const RowStore::Block& block, size_t column, size_t row, Column& into, size_t at) {
    const char* bytes = block.bytes + block.offsets[column];
    visitStorage(into.type().storage(), [&]<class T>(std::type_identity<T>) {
        if constexpr (std::is_same_v<T, std::string_view>) {
            visitTexts(bytes, block.rows, [&](const auto& texts) {
                into.texts()[at] = texts.at(row);
                into.nulls()[at] = texts.isNull(row);
            });
        } else {
            into.values<T>()[at] = reinterpret_cast<const T*>(bytes)[row];
            into.nulls()[at] = bytes[block.rows * sizeof(T) + row] != 0;
        }
    });
}

}

RowStore::Limits RowStore::Limits::usual() {
    constexpr uint64_t mostOnDisk = uint64_t{16} << 30;
    static const uint64_t memory = allowedMemory() / 4;
    static const uint64_t disk = std::min(TemporaryFile::freeSpace() / 2, mostOnDisk);
    return {memory + disk, memory};
}

RowStore::RowStore(Schema schema, Limits limits) : schema_(std::move(schema)), limits_(limits) {}

RowStore::~RowStore() {
    memoryOfAllStores -= bytesInMemory_;
}

uint64_t RowStore::rows() const {
    const std::shared_lock lock(mutex_);
    return firstRows_.back();
}

uint64_t RowStore::bytes() const {
    const std::shared_lock lock(mutex_);
    return bytes_;
}

size_t RowStore::blocks() const {
    const std::shared_lock lock(mutex_);
    return blocks_.size();
}

bool RowStore::isFull() const {
    const std::shared_lock lock(mutex_);
    return isFull_;
}

RowStore::Block RowStore::pack(const Batch& batch) const {
    const size_t rows = batch.rows;
    Block block{.rows = rows};
    std::vector<size_t> lengthWidths(schema_.size());
    for (size_t column = 0; column < schema_.size(); ++column) {
        const ColumnType& type = schema_[column].type;
        size_t size = rows * (widthOf(type) + 1);
        if (isStoredAsView(type.storage())) {
            size_t bytes = 0;
            size_t allBits = 0;
            for (const std::string_view text : std::span(batch.columns[column]->texts(), rows)) {
                bytes += text.size();
                allBits |= text.size();
            }
            lengthWidths[column] = allBits < nullBit<uint8_t> ? sizeof(uint8_t) : sizeof(uint32_t);
            size = sizeOfOffsets(rows) + rows * lengthWidths[column] + bytes;
        }
        block.offsets.push_back(block.size);
        block.size += aligned(size);
    }
    block.memory = allocateText(block.size);
    block.bytes = block.memory.get();
    for (size_t column = 0; column < schema_.size(); ++column) {
        const Column& cells = *batch.columns[column];
        char* out = block.memory.get() + block.offsets[column];
        if (lengthWidths[column] > 0) {
            visitLength(lengthWidths[column],
                        [&]<class Length>(Length) { packTexts<Length>(cells, rows, out); });
        } else {
            const size_t size = rows * widthOf(schema_[column].type);
            std::memcpy(out, cells.values<char>(), size);
            std::memcpy(out + size, cells.nulls(), rows);
        }
    }
    return block;
}

void RowStore::append(Block block) {
    const size_t size = block.size + textPadding;
    const bool fits =
        !isFull_ && bytes_ + size <= limits_.bytes && firstRows_.back() + block.rows <= mostRows;
    if (fits && memoryOfAllStores + size <= limits_.memory) {
        memoryOfAllStores += size;
        bytesInMemory_ += size;
    } else if (fits) {
        moveToFile(block);
    }
    const std::unique_lock lock(mutex_);
    isFull_ = !fits;
    if (!fits)
        return;
    bytes_ += size;
    firstRows_.push_back(firstRows_.back() + block.rows);
    blocks_.push_back(std::move(block));
}

void RowStore::moveToFile(Block& block) {
    if (!file_)
        file_ = std::make_unique<TemporaryFile>();
    if (!mapped_)
        mapped_ = file_->map(limits_.bytes);
    std::memset(block.memory.get() + block.size, 0, textPadding);
    block.bytes = mapped_.get() + file_->size();
    file_->append({block.memory.get(), block.size + textPadding});
    block.memory.reset();
}

Batch RowStore::read(size_t index, std::span<const size_t> columns) const {
    std::shared_lock lock(mutex_);
    const Block block = blocks_[index];
    Batch batch{std::vector<ColumnPtr>(schema_.size()), block.rows, {firstRows_[index]}};
    lock.unlock();
    for (const size_t column : columns) {
        const ColumnType& type = schema_[column].type;
        const char* bytes = block.bytes + block.offsets[column];
        const auto cells = makeColumn(type, block.rows);
        if (isStoredAsView(type.storage())) {
            visitTexts(bytes, block.rows, [&](const auto texts) {
                std::string_view* into = cells->texts();
                bool* nulls = cells->nulls();
                const char* text = texts.texts;
                for (size_t row = 0, rows = block.rows; row < rows; text += into[row++].size())
                    into[row] = {text, texts.sizeAt(row)};
                for (size_t row = 0, rows = block.rows; row < rows; ++row)
                    nulls[row] = texts.isNull(row);
            });
        } else {
            const size_t size = block.rows * widthOf(type);
            std::memcpy(cells->values<char>(), bytes, size);
            std::memcpy(cells->nulls(), bytes + size, block.rows);
        }
        batch.columns[column] = cells;
    }
    return batch;
}

Batch RowStore::gather(std::span<const uint32_t> rows, std::span<const size_t> columns) const {
    const std::shared_lock lock(mutex_);
    std::vector<size_t> blocks(rows.size());
    for (size_t at = 0, block = 0; at < rows.size(); ++at) {
        if (rows[at] < firstRows_[block] || rows[at] >= firstRows_[block + 1])
            block = std::ranges::upper_bound(firstRows_, rows[at]) - firstRows_.begin() - 1;
        blocks[at] = block;
    }
    Batch batch{std::vector<ColumnPtr>(schema_.size()), rows.size()};
    for (const size_t column : columns) {
        const auto cells = makeColumn(schema_[column].type, rows.size());
        for (size_t at = 0; at < rows.size(); ++at)
            copyCell(blocks_[blocks[at]], column, rows[at] - firstRows_[blocks[at]], *cells, at);
        batch.columns[column] = cells;
    }
    return batch;
}

}
