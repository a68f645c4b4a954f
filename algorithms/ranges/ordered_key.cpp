#include "algorithms/ranges/ordered_key.h"

#include "algorithms/matching/key_matcher.h"
#include "runtime/values/number_text.h"
#include "runtime/values/time_text.h"

#include <cmath>

namespace rowflow {
namespace {

constexpr uint64_t middle = uint64_t{1} << 63;

struct OrderedKey {
    uint64_t head = 0;
    std::string tail;
};

OrderedKey ofText(std::string_view text) {
    OrderedKey key;
    for (size_t i = 0; i < 8; ++i)
        key.head = key.head << 8 | (i < text.size() ? static_cast<unsigned char>(text[i]) : 0);
    if (text.size() > 8 || text.find('\0') != std::string_view::npos)
        key.tail = text;
    return key;
}

/// The head has the sign, the place of the first digit and the first 15 digits; the tail has the rest.
OrderedKey ofNumber(std::string_view plain) {
    constexpr int digitsInHead = 15;
    constexpr int placeBias = 512;
    const bool negative = plain.starts_with('-');
    plain.remove_prefix(negative ? 1 : 0);
    const size_t first = plain.find_first_not_of("0.");
    if (first == std::string_view::npos)
        return {middle};
    const auto point = static_cast<int64_t>(std::min(plain.find('.'), plain.size()));
    const int64_t place = point - static_cast<int64_t>(first) + (static_cast<int64_t>(first) > point ? 1 : 0);

    OrderedKey key;
    int digits = 0;
    for (const char c : plain.substr(first, plain.find_last_not_of("0.") + 1 - first)) {
        if (c != '.' && digits++ < digitsInHead)
            key.head = key.head * 10 + (c - '0');
        else if (c != '.')
            key.tail += negative ? static_cast<char>('9' - c + '0') : c;
    }
    key.head *= static_cast<uint64_t>(powersOfTen[std::max(0, digitsInHead - digits)]);
    key.head |= static_cast<uint64_t>(place + placeBias) << 51;
    key.head = negative ? middle - key.head : middle + key.head;
    // Of two negative numbers that start alike, the shorter is the greater.
    if (negative)
        key.tail += ':';
    return key;
}

std::optional<OrderedKey> orderedKey(std::string_view part, Type type, bool zoned) {
    if (type == Type::Text || !part.starts_with(strayMark)) {
        if (type != Type::Timestamp)
            return type == Type::Decimal ? ofNumber(part) : ofText(part);
        const ParsedTime time = parseTime(part, {}).value_or(ParsedTime());
        return time.hasZone == zoned ? std::optional(OrderedKey{middle + time.micros}) : std::nullopt;
    }
    // Open ends, as databases spell them for numbers and times, and floats past a decimal's range.
    double value = 0;
    const std::string_view stray = part.substr(1);
    if (type == Type::Bool || stray.find_first_of("eEiI") == std::string_view::npos ||
        !parseFloat(stray, {}, value))
        return std::nullopt;
    if (std::isinf(value))
        return OrderedKey{value < 0 ? 0 : ~uint64_t{0}};
    return type == Type::Decimal ? std::optional(ofNumber(fmt::format("{:.340f}", value))) : std::nullopt;
}

}

OrderedKeys::OrderedKeys(const Column& canonical, Type type, bool zoned) : OrderedKeys(canonical.size()) {
    for (size_t row = 0; row < size(); ++row) {
        std::optional<OrderedKey> key =
            canonical.isNull(row) ? std::nullopt : orderedKey(canonical.texts()[row], type, zoned);
        if (!key)
            continue;
        heads_[row] = key->head;
        hasOrder_[row] = 1;
        if (!key->tail.empty()) {
            tails_.resize(size());
            tails_[row] = std::move(key->tail);
        }
    }
}

std::optional<OrderedKeys> OrderedKeys::ofTimes(const Column& cells, bool zoned) {
    if (cells.type().storage() != Type::Text)
        return std::nullopt;
    OrderedKeys keys(cells.size());
    for (size_t row = 0; row < keys.size(); ++row) {
        if (cells.isNull(row))
            continue;
        const std::optional<ParsedTime> time = parseTime(cells.texts()[row], cells.type().spelling);
        if (!time)
            return std::nullopt;
        keys.hasOrder_[row] = time->hasZone == zoned ? 1 : 0;
        keys.heads_[row] = time->hasZone == zoned ? middle + time->micros : 0;
    }
    return keys;
}

}
