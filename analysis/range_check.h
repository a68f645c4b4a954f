#pragma once

#include "analysis/stored_keys.h"

namespace rowflow {

/// What the rows that meet all conditions of one key have in common.
struct RangeVerdict {
    bool matches = false;
    /// Their tag, if they all have the same.
    std::optional<int64_t> tag;
};

/// Matches keys that have conditions other than `=`, by the table that a Lookup itself uses.
std::vector<RangeVerdict> checkRanges(const KeyMatcher& matcher, const StoredKeys& probes, Rows probeRows,
                                      const StoredKeys& targets, Rows targetRows,
                                      const std::function<int64_t(uint32_t targetRow)>& tagOf,
                                      const ExpressionContext& context, const RunContext& run);

}
