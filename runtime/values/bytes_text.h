#pragma once

#include <string>
#include <string_view>

namespace rowflow {

/// The standard spelling of bytes, such as \x00ff.
std::string hexSpelling(std::string_view bytes);

}
