#pragma once

#include "runtime/columns/column.h"

#include <compare>
#include <optional>
#include <string>

namespace rowflow {

/// One part of the keys of some rows, in a form that sorts as its values do.
class OrderedKeys {
public:
    /// From canonical texts, compared as `type`. A text that is no such value has no order, and nor has a
    /// time with a zone where `zoned` says that the others have none, or the reverse.
    OrderedKeys(const Column& canonical, Type type, bool zoned);
    /// The same straight from cells as they are written, if all are times or NULL.
    static std::optional<OrderedKeys> ofTimes(const Column& cells, bool zoned);

    size_t size() const { return heads_.size(); }
    bool hasOrder(size_t row) const { return hasOrder_[row] != 0; }
    /// The first eight bytes, which settle nearly every comparison. 0 for a row without order.
    uint64_t head(size_t row) const { return heads_[row]; }
    std::string_view tail(size_t row) const { return tails_.empty() ? std::string_view() : tails_[row]; }
    bool hasTails() const { return !tails_.empty(); }

    std::strong_ordering compare(size_t row, const OrderedKeys& other, size_t otherRow) const {
        const std::strong_ordering order = head(row) <=> other.head(otherRow);
        return order != 0 ? order : tail(row) <=> other.tail(otherRow);
    }

private:
    explicit OrderedKeys(size_t rows) : heads_(rows), hasOrder_(rows) {}

    std::vector<uint64_t> heads_;
    std::vector<uint8_t> hasOrder_;
    /// Empty while no row has one.
    std::vector<std::string> tails_;
};

}
