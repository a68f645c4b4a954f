#pragma once

#include "planner/planning.h"

namespace rowflow {

/// A filter tests keys in place of the values that LOOKUP gives for them.
void reverseLookups(Planning& planning);

/// Rows are grouped by the key of an injective LOOKUP, whose value is taken once for each group.
void pullUpLookups(Planning& planning);

/// A database leaves out rows that a filter would reject anyway. The filter still tests what arrives.
void narrowSources(Planning& planning);

/// The same for the inputs of the nodes that match keys before a filter, or before a node that drops
/// unmatched rows.
void placePrefilters(Planning& planning);

}
