#pragma once

#include "runtime/values/json.h"
#include "runtime/values/spelling.h"

namespace rowflow {

/// Cache stores keep this form.
Json spellingJson(const Spelling& spelling);
Spelling spellingFrom(const Json& json);

}
