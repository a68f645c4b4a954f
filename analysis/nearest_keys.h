#pragma once

#include "analysis/stored_keys.h"

namespace rowflow {

/// A key further away than this, or than half its length, is no candidate.
inline constexpr unsigned mostEdits = 4;

struct NearestKey {
    /// `noRow` if there is none.
    uint32_t row = noRow;
    unsigned edits = 0;
};

/// One side's keys that are to be compared, by their first `parts` values.
struct ComparedKeys {
    const StoredKeys& keys;
    Rows rows;
    size_t parts;
};

/// For each of `wanted`, the candidate that the fewest edits turn it into; among equals, the first. An edit
/// adds, removes or replaces a character, or swaps two. The case of ASCII letters does not count.
///
/// Candidates that are one edit away are found for all keys. Those further away take a comparison of each
/// pair, and are found for the first `thorough` keys.
std::vector<NearestKey> nearestKeys(const ComparedKeys& wanted, const ComparedKeys& candidates,
                                    size_t thorough, const RunContext& run);

/// The edits between two texts of one byte a character, or more than `most` if there are more.
unsigned editsBetween(std::string_view a, std::string_view b, unsigned most);

}
