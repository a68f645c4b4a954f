#pragma once

#include "runtime/values/type.h"

namespace rowflow {

/// A part of a key in a form that sorts as its value does.
struct OrderedKey {
    /// The first eight bytes, which settle nearly every comparison.
    uint64_t head = 0;
    std::string tail;

    auto operator<=>(const OrderedKey&) const = default;
};

/// From a canonical part of a key, compared as `type`. Nothing for one that is no such value, or for a
/// time that has a zone where `zoned` says that the others have none, or the reverse.
std::optional<OrderedKey> orderedKey(std::string_view part, Type type, bool zoned);

}
