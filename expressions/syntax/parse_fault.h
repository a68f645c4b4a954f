#pragma once

#include <optional>
#include <string_view>

namespace rowflow {

/// The offset of the token at which the parser stops, unless it reads all of the text.
std::optional<size_t> parseFaultIn(std::string_view text);

}
