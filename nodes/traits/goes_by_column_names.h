#pragma once

#include "nodes/traits/find_trait.h"

namespace rowflow {

/// On the type of a node whose rows depend on what its input's columns are called: it pairs them by name, or
/// makes values of their names. That holds of every column that it does not just pass on.
struct GoesByColumnNames {};

}
