#pragma once

#include <optional>
#include <string_view>

namespace rowflow {

/// The minutes east of Greenwich of an abbreviation that has one meaning in practice, in any letter case.
/// CST is one only where the zones are known to be American, since China has it too.
std::optional<int> offsetOfZone(std::string_view abbreviation, bool isAmerican);

/// Whether the abbreviation shows that a CST beside it is Chicago's.
bool isAmericanZone(std::string_view abbreviation);

}
