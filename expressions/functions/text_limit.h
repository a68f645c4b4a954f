#pragma once

#include "runtime/functions/function.h"
#include "runtime/text/utf8.h"

namespace rowflow {

/// The most bytes by which a function may lengthen a text.
inline constexpr size_t maxGrownTextSize = size_t{16} << 20;

inline Call::NoValue failAsTooLong(Call& call, std::string_view text) {
    return call.fail("The text made from {} would be longer than {} MB. Ask for less.", inQuotes(text),
                     maxGrownTextSize >> 20);
}

}
