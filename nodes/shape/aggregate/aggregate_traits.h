#pragma once

#include "runtime/plan/properties.h"

namespace rowflow {

Traits aggregateTraits();

}
