#pragma once

#include "algorithms/similarity/name.h"

namespace rowflow {

/// The signs that change the meaning of the word from `begin` to `end` of a folded text, as in "-20", "$5",
/// "<18", "10%" and "AA+". They are sorted, so that "5 $" is "$5". Hyphens and dashes are not among them.
std::u32string signsAround(std::u32string_view text, size_t begin, size_t end, WordKind kind);

}
