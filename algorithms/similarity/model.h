#pragma once

#include "algorithms/similarity/evidence.h"

#include <span>
#include <string_view>

namespace rowflow {

/// Changes with anything that changes a confidence, so that a cache store's older answers are not used.
inline constexpr int similarityVersion = 2;

/// The log of the odds that the candidate is the key's match, against the key having none.
float scoreOfMatch(const Evidence& evidence);
/// The log of the odds that two names of one list mean the same.
float scoreOfDuplicate(const Evidence& evidence);

/// Turns the scores of a key's candidates into their chances, which leave some for none being right.
void toConfidences(std::span<float> scores);

/// Why a candidate is not certain.
enum class Doubt : uint8_t {
    NumbersDiffer,
    CodesDiffer,
    EquallyNear,
    OtherIsNearer,
    OtherKeyIsNearer,
    PartDiffers,
    WordsDiffer,
    ExtraNumber,
    KeyHasMore,
    CandidateHasMore,
    Abbreviated,
    SpellingDiffers,
    LegalFormsDiffer,
    OrderDiffers,
    Crowded,
    Taken,
    Repeated,
    NotExact,
    SignsDiffer,
    TitlesDiffer,
    Negated,
    FirstPartEmpty,
};

/// The weightiest one. `ofBestOther` is the highest confidence among the key's other candidates.
Doubt doubtAbout(const Evidence& evidence, float confidence, float ofBestOther);
/// Such as "numbers differ".
std::string_view wordsFor(Doubt doubt);

}
