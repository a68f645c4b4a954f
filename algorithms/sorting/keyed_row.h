#pragma once

#include "runtime/columns/row_codec.h"

#include <boost/endian/conversion.hpp>

namespace rowflow {

/// A row as it is sorted and spilled: its size in four bytes, its key as a packed text, and its packed cells.
class KeyedRow {
public:
    static constexpr size_t headerSize = sizeof(uint32_t);

    KeyedRow() = default;
    explicit KeyedRow(const char* bytes) : bytes_(bytes) {}

    std::string_view bytes() const {
        uint32_t size = 0;
        std::memcpy(&size, bytes_, sizeof size);
        return {bytes_, size};
    }
    std::string_view key() const {
        const char* cursor = bytes_ + headerSize;
        return packed::readText(cursor);
    }
    const char* cells() const { return key().data() + key().size(); }

    /// Eight bytes of the key as a number, with zeros past its end.
    uint64_t keyWord(size_t offset) const {
        const std::string_view text = key();
        const uint64_t word =
            boost::endian::load_big_u64(reinterpret_cast<const unsigned char*>(text.data() + offset));
        return text.size() >= offset + 8 ? word : word & ~(~uint64_t{0} >> (text.size() - offset) * 8);
    }

    void prefetch() const {
        __builtin_prefetch(bytes_);
        __builtin_prefetch(bytes_ + 64);
    }

    /// Adds a row whose key is a number, and then `keyEnd`.
    static void append(std::string& rows, uint64_t key, std::string_view cells,
                       std::string_view keyEnd = {}) {
        char head[headerSize + 1 + sizeof(uint32_t) + sizeof key];
        const auto keySize = static_cast<uint32_t>(sizeof key + keyEnd.size());
        const bool isLong = keySize >= packed::plainNull;
        const size_t keyAt = headerSize + 1 + (isLong ? sizeof keySize : 0);
        const auto size = static_cast<uint32_t>(keyAt + keySize + cells.size());
        std::memcpy(head, &size, sizeof size);
        head[headerSize] = static_cast<char>(isLong ? packed::longText : keySize);
        std::memcpy(head + headerSize + 1, &keySize, sizeof keySize);
        boost::endian::store_big_u64(reinterpret_cast<unsigned char*>(head + keyAt), key);
        rows.append(head, keyAt + sizeof key);
        if (!keyEnd.empty())
            rows.append(keyEnd);
        rows.append(cells);
    }

private:
    const char* bytes_;
};

/// Some rows in the order of their keys, with the memory that they are in.
struct KeyedRows {
    std::vector<KeyedRow> rows;
    std::shared_ptr<const void> memory;

    Batch unpack(std::span<const ColumnType> types) const {
        std::vector<const char*> cursors(rows.size());
        for (size_t row = 0; row < rows.size(); ++row)
            cursors[row] = rows[row].cells();
        return {unpackRows(types, cursors, memory), rows.size()};
    }
};

}
