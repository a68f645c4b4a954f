#pragma once

#include "expressions/advice/familiar_calls.h"

#include <optional>
#include <string>
#include <vector>

namespace rowflow {

/// Those that have this name, in any letter case.
std::vector<const FamiliarCall*> familiarCallsNamed(std::string_view name);

std::vector<std::string> parametersOf(const FamiliarCall& call);

/// The call's replacement with these arguments in it, if they fit its parameters.
std::optional<std::string> replacementFor(const FamiliarCall& call,
                                          const std::vector<std::string>& arguments);

/// Sentences on what to know beside the replacement; often none.
std::string notesOn(const FamiliarCall& call);

/// How a call of this name is written here, whatever its arguments. Empty if the name is not familiar.
std::string generalAdviceOn(std::string_view name);

/// The expression, in brackets if an operator at the end of `before` or the start of `after` could split it.
std::string fittedBetween(std::string_view before, std::string_view expression, std::string_view after);

std::string inSingleQuotes(std::string_view text);

}
