#include "runtime/columns/comparison.h"

#include <algorithm>

namespace rowflow {
namespace {

std::optional<Type> typeInTable(Type a, Type b) {
    using enum Type;
    constexpr std::nullopt_t no = std::nullopt;
    // Each row has a column for every type up to its own. Beside text or JSON a type is widened, so that
    // '2.5' can meet an int.
    // clang-format off
    static constexpr std::optional<Type> table[][typeCount] = {
        /* Text      */ {Text},
        /* Bool      */ {Bool, Bool},
        /* Int       */ {Decimal, no, Int},
        /* Decimal   */ {Decimal, no, Decimal, Decimal},
        /* Float     */ {Float, no, Float, Float, Float},
        /* Date      */ {Timestamp, no, no, no, no, Date},
        /* Timestamp */ {Timestamp, no, no, no, no, Timestamp, Timestamp},
        /* Instant   */ {Instant, no, no, no, no, Instant, Instant, Instant},
        /* Json      */ {Text, Bool, Decimal, Decimal, Float, Timestamp, Timestamp, Instant, Json},
        /* Bytes     */ {Bytes, no, no, no, no, no, no, no, Bytes, Bytes},
        /* Interval  */ {Interval, no, no, no, no, no, no, no, Interval, no, Interval},
        /* Time      */ {Interval, no, no, no, no, no, no, no, Interval, no, Interval, Time},
    };
    // clang-format on
    static_assert(std::size(table) == typeCount);
    return table[static_cast<size_t>(std::max(a, b))][static_cast<size_t>(std::min(a, b))];
}

/// Text equals a guessed number only as it is spelled, since that may be a code.
bool isCodeBesideText(const ColumnType& number, const ColumnType& text) {
    return number.sample.isGuess && isNumber(number.type) && text.type == Type::Text;
}

}

std::optional<Type> typeToCompare(const ColumnType& a, const ColumnType& b, Comparing purpose) {
    if (purpose == Comparing::ForEquality && (isCodeBesideText(a, b) || isCodeBesideText(b, a)))
        return Type::Text;
    if (mayBeFlag(a, b.type) || mayBeFlag(b, a.type))
        return Type::Bool;
    return typeInTable(a.type, b.type);
}

Type typeToCompareKeys(const ColumnType& probe, const ColumnType& target, Comparing purpose) {
    // A table that holds spellings is searched by them. In an order they would put 10 before 9.
    const bool goesBySpelling = isStoredAsView(target.type)
                                    ? target.type != Type::Json || !isNumber(probe.type)
                                    : target.sample.isGuess && probe.type == Type::Text;
    if (purpose == Comparing::ForEquality && goesBySpelling)
        return Type::Text;
    return comparedType(
        typeInTable(probe.type, target.type).value_or(target.type == Type::Bytes ? probe.type : target.type));
}

Type comparedType(Type type) {
    return isNumber(type)         ? Type::Decimal
           : isTime(type)         ? Type::Timestamp
           : isClock(type)        ? Type::Interval
           : isStoredAsView(type) ? Type::Text
                                  : type;
}

}
