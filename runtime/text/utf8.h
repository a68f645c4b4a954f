#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rowflow {

/// The offset of the first byte that is not part of valid UTF-8, if there is one.
std::optional<size_t> firstInvalidUtf8(std::string_view bytes);

/// The text in double quotes for a message: shortened, with line ends and tabs made visible.
std::string inQuotes(std::string_view text);

}
