#pragma once

#include "planner/expression_facts.h"
#include "runtime/lookups/lookup_map.h"

namespace rowflow {

/// As bits, so that a mask is a set of them.
enum Truth : uint8_t { IsTrue = 1, IsFalse = 2, IsNull = 4 };

/// A condition that depends on a row only through one LOOKUP, as what it gives for each key.
struct ReversedLookup {
    Syntax key;
    std::string name;
    LookupMapPtr map;
    /// For each of the map's `keys()`.
    std::vector<Truth> truths;
    Truth ofMiss = IsNull;
    /// It differs from `ofMiss` only for an array of keys.
    Truth ofNullKey = IsNull;

    /// The positions of the keys whose truth is in `mask`, unless there are more than `most`.
    std::optional<RowList> keysWith(unsigned mask, size_t most) const;
};

/// Reverses conditions by evaluating them for every key of the lookup, so that the result is exact whatever
/// they do with the value.
class LookupReverser {
public:
    LookupReverser(const ExpressionFacts& facts, const Json& rewrites);

    const ExpressionFacts& facts;
    /// The most keys that a reversed condition may list.
    const size_t threshold;

    /// None unless all its columns are inside the key of one LOOKUP, and no value makes it fail.
    std::optional<ReversedLookup> reverse(const Syntax& condition);

    /// For MV_CONTAINS or MV_OVERLAP of a LOOKUP and a constant. The condition holds if each of these does
    /// for some key of the array. Empty for any other condition.
    std::vector<ReversedLookup> reverseForArray(const Syntax& condition);

private:
    /// `condition` has one column, which stands for the key of `call`.
    std::optional<ReversedLookup> evaluate(const Syntax& condition, const Syntax& call, bool forArray);

    /// Evaluations of a term for a key, so that planning stays quick for any condition.
    uint64_t workLeft_;
};

}
