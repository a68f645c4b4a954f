#pragma once

#include <string>
#include <string_view>

namespace rowflow {

/// In NFKC and lower case, without accents and the characters that cannot be seen.
std::string withoutCaseAndAccents(std::string_view text);

}
