#pragma once

#include "runtime/columns/column_type.h"

#include <cstring>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

namespace rowflow {

/// Every text cell that is not empty is followed by this many readable bytes, so that it can be
/// copied and searched in whole vectors.
inline constexpr size_t textPadding = 64;

/// Room for `size` bytes of text, plus the padding.
std::shared_ptr<char[]> allocateText(size_t size);

/// The cells of one column of a batch. One thread fills it; once shared it never changes.
///
/// A NULL cell holds a zero value or empty text. In a Spelled column it may instead hold the
/// word that stood for NULL in the file, such as "N/A".
class Column {
public:
    /// No cell is NULL, and the values are unset.
    Column(ColumnType type, size_t size);

    /// Some rows of another column, which is not itself deferred.
    struct Selection {
        std::shared_ptr<const Column> source;
        std::shared_ptr<const std::vector<uint32_t>> rows;
    };
    /// A deferred column, which has no cells until it is `materialised`.
    explicit Column(Selection selection);
    /// Null unless it is deferred.
    const Selection* selection() const { return selection_.source ? &selection_ : nullptr; }

    /// The values that its text has last been converted to without an error, or null. From any thread.
    std::shared_ptr<const Column> parsed() const;
    void rememberParsed(std::shared_ptr<const Column> values) const;

    const ColumnType& type() const { return type_; }
    size_t size() const { return size_; }

    /// T is the type that `visitStorage` gives for `type().storage()`.
    template <class T>
    T* values() {
        return reinterpret_cast<T*>(cells_.get());
    }
    template <class T>
    const T* values() const {
        return reinterpret_cast<const T*>(cells_.get());
    }
    std::string_view* texts() { return values<std::string_view>(); }
    const std::string_view* texts() const { return values<std::string_view>(); }

    bool* nulls() { return nulls_; }
    const bool* nulls() const { return nulls_; }
    bool isNull(size_t row) const { return nulls_[row]; }
    bool hasNulls() const { return std::memchr(nulls_, 1, size_) != nullptr; }
    void setNull(size_t row) {
        nulls_[row] = true;
        std::memset(cells_.get() + row * width_, 0, width_);
    }

    /// Before any cell is set: takes a mark for each row, and zeroes all the values.
    void setNulls(const bool* nulls) {
        std::memcpy(nulls_, nulls, size_);
        std::memset(cells_.get(), 0, size_ * width_);
    }

    /// Room for a text of at most `size` bytes, which `finishText` then claims up to its end.
    char* startText(size_t size) {
        return size <= static_cast<size_t>(roomEnd_ - room_) ? room_ : growRoom(size);
    }
    std::string_view finishText(char* end) {
        const std::string_view text(room_, end - room_);
        room_ = end;
        return text;
    }

    /// A copy of `text` that lives as long as this column.
    std::string_view keepText(std::string_view text) {
        return finishText(std::copy(text.begin(), text.end(), startText(text.size())));
    }
    void setText(size_t row, std::string_view text) { texts()[row] = keepText(text); }

    /// Keeps alive the memory that this column's text cells point into.
    void hold(std::shared_ptr<const void> memory);
    void holdTextOf(const Column& other);

    /// Drops the cells from `size` on.
    void shrink(size_t size) { size_ = size; }

private:
    char* growRoom(size_t size);

    ColumnType type_;
    size_t size_;
    size_t width_;
    std::unique_ptr<char[]> cells_;
    bool* nulls_;
    std::vector<std::shared_ptr<const void>> held_;
    char* room_ = nullptr;
    char* roomEnd_ = nullptr;
    size_t nextRoomSize_;
    Selection selection_;
    mutable std::mutex parsedMutex_;
    mutable std::shared_ptr<const Column> parsed_;
};

using ColumnPtr = std::shared_ptr<const Column>;

inline std::shared_ptr<Column> makeColumn(const ColumnType& type, size_t size) {
    return std::make_shared<Column>(type, size);
}

std::shared_ptr<Column> makeNullColumn(const ColumnType& type, size_t size);

}
