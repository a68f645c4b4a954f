#pragma once

#include "runtime/functions/function.h"

namespace rowflow {

/// As the call's result, in small letters.
std::string_view inHex(Call& call, std::string_view bytes);

}
