#pragma once

#include "runtime/values/time_text.h"

namespace rowflow {

/// Reads all of `text` by a pattern in PostgreSQL's notation, such as "DD/MM/YYYY HH24:MI".
std::optional<ParsedTime> parseWithPattern(std::string_view text, std::string_view pattern);

}
