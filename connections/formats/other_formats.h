#pragma once

#include "runtime/tables/format_type.h"

namespace rowflow {

/// Throws RunError if a file's first bytes are those of a known format that is not text, with what to do.
/// `wanted` is what the reader expects, such as "CSV".
void refuseOtherFormats(std::string_view name, std::string_view head, std::string_view wanted);

/// The ending by which a name promises something other than text, such as ".zip"; or else empty.
std::string binaryEndingOf(std::string_view path, const std::vector<FormatType>& formats);

}
