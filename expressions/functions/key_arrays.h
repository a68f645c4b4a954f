#pragma once

// As an argument of MV_CONTAINS or MV_OVERLAP, LOOKUP takes a JSON array of keys and gives one of values.

#include "expressions/terms/term.h"
#include "runtime/lookups/named_lookups.h"

namespace rowflow {

inline bool takesKeyArrays(std::string_view function) {
    return function == "MV_CONTAINS" || function == "MV_OVERLAP";
}

/// Makes a JSON array of a key: itself if it is or spells one, and else an array of one.
inline constexpr const char* keyArrayOperator = "KEY ARRAY";
void addKeyArrayOperator(FunctionRegistry& functions);

/// The values of the keys in `arrays`. A value that spells an array gives its items. A miss gives `fallback`,
/// which is text, and so does a NULL in place of the array.
TermPtr lookUpEachTerm(const TermPtr& arrays, const NamedLookup& lookup, const TermPtr& fallback);

}
