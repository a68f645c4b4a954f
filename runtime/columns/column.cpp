#include "runtime/columns/column.h"

#include <algorithm>

namespace rowflow {

std::shared_ptr<char[]> allocateText(size_t size) {
    return std::shared_ptr<char[]>(new char[size + textPadding]);
}

Column::Column(ColumnType type, size_t size)
    : type_(std::move(type)), size_(size),
      width_(visitStorage(type_.storage(), []<class T>(std::type_identity<T>) { return sizeof(T); })),
      cells_(new char[size * (width_ + 1)]), nulls_(reinterpret_cast<bool*>(cells_.get() + size * width_)),
      nextRoomSize_(std::min<size_t>(size * 16 + 128, 1 << 16)) {
    std::fill_n(nulls_, size, false);
}

Column::Column(Selection selection)
    : type_(selection.source->type()), size_(selection.rows->size()), width_(0), nulls_(nullptr),
      nextRoomSize_(0), selection_(std::move(selection)) {}

std::shared_ptr<const Column> Column::parsed() const {
    const std::lock_guard lock(parsedMutex_);
    return parsed_;
}

void Column::rememberParsed(std::shared_ptr<const Column> values) const {
    const std::lock_guard lock(parsedMutex_);
    parsed_ = std::move(values);
}

void Column::hold(std::shared_ptr<const void> memory) {
    // Repeats come close together; a full search would be quadratic when many batches are joined.
    const auto recent = held_.end() - std::min<ptrdiff_t>(std::ssize(held_), 16);
    if (std::find(recent, held_.end(), memory) == held_.end())
        held_.push_back(std::move(memory));
}

void Column::holdTextOf(const Column& other) {
    for (const auto& memory : other.held_)
        hold(memory);
}

char* Column::growRoom(size_t size) {
    const size_t roomSize = std::max(size, nextRoomSize_);
    nextRoomSize_ = std::min<size_t>(nextRoomSize_ * 2, 1 << 20);
    std::shared_ptr<char[]> memory = allocateText(roomSize);
    room_ = memory.get();
    roomEnd_ = room_ + roomSize;
    held_.push_back(std::move(memory));
    return room_;
}

std::shared_ptr<Column> makeNullColumn(const ColumnType& type, size_t size) {
    auto column = makeColumn(type, size);
    std::fill_n(column->nulls(), size, true);
    visitStorage(type.storage(),
                 [&]<class T>(std::type_identity<T>) { std::fill_n(column->values<T>(), size, T{}); });
    return column;
}

}
