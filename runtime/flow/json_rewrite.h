#pragma once

#include "runtime/values/json.h"

namespace rowflow {

/// Makes in `text` the changes that lead from `before` to `after`, and leaves every other byte alone.
/// `text` is valid JSON and `before` is how it was understood, so either may have members that the
/// other lacks.
std::string rewriteJson(std::string_view text, const Json& before, const Json& after);

}
