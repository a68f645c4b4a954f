#include "expressions/functions/ordering.h"

#include "expressions/functions/intervals.h"
#include "expressions/functions/json_scan.h"
#include "runtime/functions/row_body.h"
#include "runtime/values/decimal_math.h"

#include <boost/unordered/unordered_flat_set.hpp>

#include <cmath>

namespace rowflow {
namespace {

constexpr Outcomes equal = 2;
constexpr Outcomes unequal = 5;

template <class T>
int order(const T& a, const T& b) {
    return (b < a) - (a < b);
}

int order(const Text& a, const Text& b) {
    return order(a.compare(b), 0);
}

int order(const Bytes& a, const Bytes& b) {
    return order(a.bytes, b.bytes);
}

int order(const JsonText& a, const JsonText& b) {
    return compareJson(a.text, b.text);
}

int order(const Decimal& a, const Decimal& b) {
    return decimals::compare(a, b);
}

/// NaN equals itself and is greater than every number, as in PostgreSQL.
int order(const double& a, const double& b) {
    return std::isunordered(a, b) ? std::isnan(a) - std::isnan(b) : (b < a) - (a < b);
}

int order(const Interval& a, const Interval& b) {
    return order(nominalMicros(a), nominalMicros(b));
}

template <class Visitor>
Overload visitValueType(Type type, Visitor visit) {
    if (type == Type::Json)
        return visit(std::type_identity<JsonText>());
    return type == Type::Bytes ? visit(std::type_identity<Bytes>()) : visitStorage(type, visit);
}

/// A set of keys that may point into `cells`.
template <class Key>
struct KeySet {
    std::vector<ColumnPtr> cells;
    boost::unordered_flat_set<Key> keys;
};

template <class Key>
Overload hashedMembership(const std::vector<ColumnPtr>& cells) {
    auto set = std::make_shared<KeySet<Key>>();
    set->cells = cells;
    for (const ColumnPtr& cell : cells)
        set->keys.insert(cell->values<Key>()[0]);
    return rowBody([set](Key value) { return set->keys.contains(value); });
}

/// For the types whose equal values may differ in their bytes, such as 2.5 and 2.50.
Overload sortedMembership(Type type, std::vector<ColumnPtr> cells) {
    return visitValueType(type, [&]<class T>(std::type_identity<T>) {
        using Order = int (*)(const void*, const void*);
        constexpr Order byValue = [](const void* a, const void* b) {
            return order(*static_cast<const T*>(a), *static_cast<const T*>(b));
        };
        std::vector<T> values;
        values.reserve(cells.size());
        for (const ColumnPtr& cell : cells)
            values.push_back(cell->values<T>()[0]);
        if constexpr (std::is_same_v<T, bool>) {
            const bool hasTrue = std::ranges::count(values, true) > 0;
            const bool hasFalse = std::ranges::count(values, false) > 0;
            return rowBody([=](bool value) { return value ? hasTrue : hasFalse; });
        } else {
            // The C library's sort and search keep this from being compiled once for each type.
            std::qsort(values.data(), values.size(), sizeof(T), byValue);
            return rowBody([values, cells](T value) {
                return std::bsearch(&value, values.data(), values.size(), sizeof(T), byValue) != nullptr;
            });
        }
    });
}

}

Overload comparison(Type type, Outcomes outcomes) {
    if (type == Type::Text && (outcomes == equal || outcomes == unequal))
        return rowBody([wanted = outcomes == equal](Text a, Text b) { return (a == b) == wanted; });
    return visitValueType(type, [&]<class T>(std::type_identity<T>) {
        return rowBody([outcomes](T a, T b) { return (outcomes >> (order(a, b) + 1) & 1) != 0; });
    });
}

Overload membership(Type type, const std::vector<ColumnPtr>& cells) {
    if (type == Type::Text)
        return hashedMembership<Text>(cells);
    return type == Type::Int ? hashedMembership<int64_t>(cells) : sortedMembership(type, cells);
}

}
