#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rowflow {

/// The name that is equal to `wanted`, else the only one that differs from it just in letter case.
std::optional<size_t> findName(std::string_view wanted, const std::vector<std::string>& names);

/// The same for names that differ just in letter case.
std::string foldedName(std::string_view name);

/// The known name that `unknown` is probably a mistake for.
std::optional<std::string> nearestName(std::string_view unknown, const std::vector<std::string>& known);

/// A sentence to end a message about an unknown name: the nearest known name, or else a list of them.
std::string suggestName(std::string_view unknown, const std::vector<std::string>& known);

/// Whether the names differ by no more than letter case and a slip of the hand.
bool isNearlyEqual(std::string_view a, std::string_view b);

/// Numbers the names that repeat an earlier one: note, note_2.
void makeNamesUnique(std::vector<std::string>& names);

}
