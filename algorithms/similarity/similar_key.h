#pragma once

#include "expressions/expression.h"
#include "runtime/flow/settings.h"

namespace rowflow {

/// Throws SettingError if they are too many to make one name.
void checkSimilarKeyCount(const std::string& setting, size_t count);

/// The expression's cells as plain text, which is empty for a NULL. A cell with more than `mostNameBytes` is
/// a row error that mentions `shownAs`.
ExpressionPtr asSimilarKey(ExpressionPtr expression, std::string shownAs);

/// Roughly, for a name of a few words.
inline constexpr size_t bytesToScoreKey = 400;
inline constexpr std::string_view pastMemoryLimit =
    "similar keys are compared in memory, and these took more than the memory limit.";

/// Throws RunError if they are more than `mostNames`. `owner` says whose names they are.
void checkNameCount(size_t names, std::string_view owner);

/// The setting `minConfidence`, which has no default of its own so that it is only in flows that need it.
Setting minConfidenceSetting(std::string_view help, double byDefault);
double minConfidenceIn(const Json& settings, double byDefault);

}
