#pragma once

#include "analysis/diagnosis.h"
#include "runtime/text/count_of.h"

namespace rowflow {

// What flowrun and the editor both say about a diagnosis.

/// Such as "leadingZeros".
std::string_view causeName(Cause cause);
/// Such as "Leading zeros".
std::string_view causeTitle(Cause cause);
/// A sentence on what the cause means.
std::string causeHelp(const CauseCount& cause);

/// Such as "100 rows: 91 matched (91%), 9 missed."
std::string headlineOf(const Diagnosis& diagnosis);
/// The match rate, or a dash where no row is known to match or miss.
std::string rateOf(const Forecast& forecast);

struct FixWords {
    /// What it recovers, and the match rate then.
    std::string gain;
    /// What else it changes.
    std::string price;
    /// No match changes, and no keys merge.
    bool isFree;
};
FixWords wordsFor(const Fix& fix, const Diagnosis& diagnosis);

/// Whole sentences.
std::string duplicatesText(const Diagnosis& diagnosis);
/// Such as "94% overlap".
std::string overlapText(const KeySuggestion& suggestion);
/// For an example of the cause Similar, such as "confidence 0.41: words differ".
std::string confidenceText(const KeyExample& example);

Json cellsJson(const KeyCells& cells);
Json exampleJson(const KeyExample& example, Cause cause);
/// As `flowrun diagnose --json` prints it.
Json diagnosisJson(const Diagnosis& diagnosis);

}
