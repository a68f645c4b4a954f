#pragma once

#include <string_view>

namespace rowflow {

/// Throws RunError if a file's first bytes are those of a known format that is not text, with what to do.
/// `wanted` is what the reader expects, such as "CSV".
void refuseOtherFormats(std::string_view name, std::string_view head, std::string_view wanted);

}
