#pragma once

#include "runtime/flow/references.h"

namespace rowflow {

/// While a stream binds: calls `look`, which itself waits a little, until it finds the first rows. A run
/// waits for as long as that takes, and anything else for a moment. Gives whether they came.
bool awaitFirstRows(const Environment& environment, const std::string& name,
                    const std::function<bool()>& look);

}
