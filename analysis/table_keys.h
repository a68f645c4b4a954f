#pragma once

#include "analysis/key_sides.h"
#include "nodes/enrich/lookup/lookup_table.h"

namespace rowflow {

KeySides::Conflict conflictOf(const LookupTable& lookup);

/// Adds the rows of a Lookup's table to `sides`, which has all of the incoming keys. Of a table with more
/// than `mostRows` that can be asked by key, it adds the rows with those keys and the first `mostRows`
/// others, and then gives false.
bool readTableKeys(const LookupTable& lookup, KeySides& sides, uint64_t mostRows, const RunContext& run);

}
