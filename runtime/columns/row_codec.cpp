#include "runtime/columns/row_codec.h"

#include <algorithm>

namespace rowflow {
namespace {

template <class T>
constexpr size_t packedWidth = std::is_same_v<T, Decimal> ? sizeof(Int128) + sizeof(int32_t) : sizeof(T);

bool hasShortHeader(std::string_view text, bool null) {
    return null ? text.empty() : text.size() < packed::plainNull;
}

[[gnu::always_inline]] inline char* writeText(char* out, std::string_view text, bool null) {
    const auto size = static_cast<uint32_t>(text.size());
    if (hasShortHeader(text, null)) {
        *out++ = static_cast<char>(null ? packed::plainNull : size);
    } else {
        *out++ = static_cast<char>(null ? packed::nullWithText : packed::longText);
        std::memcpy(out, &size, sizeof size);
        out += sizeof size;
    }
    return packed::copyText(out, text);
}

}

void packed::addSizes(const Column& column, size_t* sizes) {
    visitStorage(column.type().storage(), [&]<class T>(std::type_identity<T>) {
        for (size_t row = 0, rows = column.size(); row < rows; ++row) {
            if constexpr (std::is_same_v<T, std::string_view>) {
                const std::string_view text = column.texts()[row];
                sizes[row] += text.size() + (hasShortHeader(text, column.isNull(row)) ? 1 : 5);
            } else {
                sizes[row] += 1 + packedWidth<T>;
            }
        }
    });
}

void packed::write(const Column& column, char** cursors) {
    visitStorage(column.type().storage(), [&]<class T>(std::type_identity<T>) {
        const T* values = column.values<T>();
        const bool* nulls = column.nulls();
        for (size_t row = 0, rows = column.size(); row < rows; ++row) {
            char* out = cursors[row];
            if constexpr (std::is_same_v<T, std::string_view>) {
                cursors[row] = writeText(out, values[row], nulls[row]);
            } else {
                *out = static_cast<char>(nulls[row]);
                std::memcpy(out + 1, &values[row], packedWidth<T>);
                cursors[row] = out + 1 + packedWidth<T>;
            }
        }
    });
}

std::shared_ptr<Column> packed::read(const ColumnType& type, std::span<const char*> cursors) {
    auto column = makeColumn(type, cursors.size());
    visitStorage(type.storage(), [&]<class T>(std::type_identity<T>) {
        T* values = column->values<T>();
        bool* nulls = column->nulls();
        for (size_t row = 0; row < cursors.size(); ++row) {
            const char* cursor = cursors[row];
            if (!cursor) {
                nulls[row] = true;
                values[row] = T{};
                continue;
            }
            if constexpr (std::is_same_v<T, std::string_view>) {
                const auto header = static_cast<uint8_t>(*cursor);
                nulls[row] = header == plainNull || header == nullWithText;
                values[row] = readText(cursor);
            } else {
                nulls[row] = *cursor != 0;
                std::memcpy(&values[row], cursor + 1, packedWidth<T>);
                cursor += 1 + packedWidth<T>;
            }
            cursors[row] = cursor;
        }
    });
    return column;
}

PackedRows packRows(std::span<const ColumnPtr> columns, size_t rows, size_t headerSize,
                    const std::function<std::shared_ptr<char[]>(size_t)>& allocate) {
    PackedRows result{nullptr, std::vector<size_t>(rows + 1)};
    for (const ColumnPtr& column : columns)
        packed::addSizes(*column, result.offsets.data() + 1);
    for (size_t row = 0; row < rows; ++row)
        result.offsets[row + 1] += result.offsets[row] + headerSize;
    result.bytes = allocate(result.offsets.back());
    std::vector<char*> cursors(rows);
    for (size_t row = 0; row < rows; ++row)
        cursors[row] = result.bytes.get() + result.offsets[row] + headerSize;
    for (const ColumnPtr& column : columns)
        packed::write(*column, cursors.data());
    return result;
}

std::vector<ColumnPtr> unpackRows(std::span<const ColumnType> types, std::span<const char*> cursors,
                                  const std::shared_ptr<const void>& memory) {
    std::vector<ColumnPtr> columns;
    columns.reserve(types.size());
    for (const ColumnType& type : types) {
        auto column = packed::read(type, cursors);
        column->hold(memory);
        columns.push_back(std::move(column));
    }
    return columns;
}

}
