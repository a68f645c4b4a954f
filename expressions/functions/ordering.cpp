#include "expressions/functions/ordering.h"

#include "runtime/columns/convert.h"
#include "runtime/functions/row_body.h"
#include "runtime/text/utf8.h"
#include "runtime/values/decimal_math.h"
#include "runtime/values/float_order.h"
#include "runtime/values/intervals.h"
#include "runtime/values/json_scan.h"
#include "runtime/values/looks.h"
#include "runtime/values/number_text.h"
#include "runtime/values/time_text.h"

#include <boost/unordered/unordered_flat_set.hpp>
#include <xxhash.h>

#include <bit>
#include <cmath>

namespace rowflow {
namespace {

constexpr Outcomes equal = 2;
constexpr Outcomes unequal = 5;

bool holds(Outcomes outcomes, int order) {
    return (outcomes >> (order + 1) & 1) != 0;
}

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

int order(const double& a, const double& b) {
    return compareFloats(a, b);
}

int order(const Interval& a, const Interval& b) {
    return order(nominalMicros(a), nominalMicros(b));
}

int orderByLooks(Call& call, Text a, const Spelling& left, Text b, const Spelling& right) {
    const Look x = lookOf(a, left);
    const Look y = x.kind == Look::Text ? x : lookOf(b, right);
    if (y.kind != Look::Text && (x.kind == Look::Doubtful || y.kind == Look::Doubtful))
        return call.fail("{}", whyDoubtful(x.kind == Look::Doubtful ? a : b));
    return x.kind == y.kind && x.kind != Look::Text ? order(x.value, y.value) : order(a, b);
}

bool equalByLooks(Call& call, Text a, const Spelling& left, Text b, const Spelling& right) {
    if (a == b)
        return true;
    const Look x = lookOf(a, left);
    const Look y = lookOf(b, right);
    if (x.kind == Look::Text || y.kind == Look::Text)
        return false;
    for (const auto& [text, spelling] : {std::tie(a, left), std::tie(b, right)}) {
        if (isAmbiguous(text, Type::Decimal, spelling) || isAmbiguous(text, Type::Date, spelling))
            return call.fail("{} can be read in two ways. Set \"decimalMark\" or \"dateFormat\" on the "
                             "reader, or make the column text with \"types\".",
                             inQuotes(text));
    }
    const bool hasCode = x.kind == Look::Number && (isCode(a, left) || isCode(b, right));
    return x.kind == y.kind && x.kind != Look::Doubtful && !hasCode && order(x.value, y.value) == 0;
}

template <class Visitor>
Overload visitValueType(Type type, Visitor visit) {
    if (type == Type::Json)
        return visit(std::type_identity<JsonText>());
    return type == Type::Bytes ? visit(std::type_identity<Bytes>()) : visitStorage(type, visit);
}

/// The same for two values exactly where they are equal: 2.5 and 2.50, or 0 and -0.
struct NumericKey {
    Int128 units;
    int32_t scale = 0;
    bool operator==(const NumericKey&) const = default;
};

template <class T>
auto keyOf(const T& value) {
    if constexpr (std::is_same_v<T, Text>) {
        return value;
    } else if constexpr (std::is_same_v<T, Decimal>) {
        const Decimal shortest = value.scale == 0 ? value : withoutTrailingZeros(value);
        return NumericKey{shortest.units, shortest.scale};
    } else if constexpr (std::is_same_v<T, double>) {
        return NumericKey{std::bit_cast<int64_t>(std::isnan(value) ? NAN : value + 0.0)};
    } else if constexpr (std::is_same_v<T, Interval>) {
        return NumericKey{nominalMicros(value)};
    } else if constexpr (std::is_same_v<T, Date>) {
        return NumericKey{value.days};
    } else if constexpr (std::is_integral_v<T>) {
        return NumericKey{value};
    } else {
        return NumericKey{value.micros};
    }
}

struct KeyHash {
    size_t operator()(Text text) const { return XXH3_64bits(text.data(), text.size()); }
    size_t operator()(const NumericKey& key) const {
        return static_cast<size_t>(key.units ^ key.units >> 64);
    }
};

/// A set of keys that may point into `cells`.
template <class Key>
struct KeySet {
    std::vector<ColumnPtr> cells;
    boost::unordered_flat_set<Key, KeyHash> keys;
};

}

Overload comparison(Type type, Outcomes outcomes) {
    if (type == Type::Text && (outcomes == equal || outcomes == unequal))
        return rowBody([wanted = outcomes == equal](Text a, Text b) { return (a == b) == wanted; });
    return visitValueType(type, [&]<class T>(std::type_identity<T>) {
        return rowBody([outcomes](const T& a, const T& b) { return holds(outcomes, order(a, b)); });
    });
}

Overload jsonAndTextComparison(Outcomes outcomes) {
    return rowBody([outcomes](Call& call, JsonText json, Text text) -> bool {
        Decimal left{};
        Decimal right{};
        if (json.text == "null")
            return call.null();
        if (!isJsonNumber(json.text))
            return holds(outcomes, orderByLooks(call, jsonContent(json.text, call.scratch()), {}, text, {}));
        if (!parseDecimal(json.text, {}, left) || !parseDecimal(text, {}, right))
            return call.fail("The JSON number {} cannot be compared with {}. Cast it to text.", json.text,
                             inQuotes(text));
        return holds(outcomes, order(left, right));
    });
}

Overload jsonOrdering(Outcomes outcomes) {
    return rowBody([outcomes](Call& call, JsonText a, JsonText b) {
        std::string buffer;
        const Text left = jsonContent(a.text, call.scratch());
        const Text right = jsonContent(b.text, buffer);
        const bool hasString = a.text.starts_with('"') || b.text.starts_with('"');
        const bool areValues =
            hasString && lookOf(left, {}).kind != Look::Text && lookOf(right, {}).kind != Look::Text;
        return holds(outcomes, areValues ? orderByLooks(call, left, {}, right, {}) : order(a, b));
    });
}

Overload comparisonByLooks(Outcomes outcomes, const Spelling& left, const Spelling& right) {
    if (outcomes == equal || outcomes == unequal)
        return rowBody([=](Call& call, Text a, Text b) {
            return equalByLooks(call, a, left, b, right) == (outcomes == equal);
        });
    return rowBody(
        [=](Call& call, Text a, Text b) { return holds(outcomes, orderByLooks(call, a, left, b, right)); });
}

Overload membership(Type type, const std::vector<ColumnPtr>& cells) {
    return visitStorage(type, [&]<class T>(std::type_identity<T>) {
        auto set = std::make_shared<KeySet<decltype(keyOf(T{}))>>();
        set->cells = cells;
        for (const ColumnPtr& cell : cells)
            set->keys.insert(keyOf(cell->values<T>()[0]));
        return rowBody([set](const T& value) { return set->keys.contains(keyOf(value)); });
    });
}

}
