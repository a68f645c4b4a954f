#pragma once

#include "runtime/functions/aggregate.h"

namespace rowflow {

/// STRING_AGG.
Aggregator textJoiner();
/// JSON_AGG.
Aggregator arrayMaker();

}
