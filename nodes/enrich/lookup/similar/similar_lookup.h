#pragma once

#include "nodes/enrich/lookup/lookup_plan.h"

namespace rowflow {

/// In the details of the report of a Lookup with similar keys that is not on a stream.
namespace similar_details {

/// An array of 101 counts of rows. That at `n` has the rows that match at a `minConfidence` of n/100 and at
/// no higher hundredth. So the counts from `n` on add up to the rows that match at n/100. A row whose
/// candidates are all implausible is at 0.
inline constexpr std::string_view histogram = "confidenceHistogram";
inline constexpr std::string_view minConfidence = "minConfidence";
inline constexpr std::string_view keysInDoubt = "keysInDoubt";
inline constexpr std::string_view rowsInDoubt = "rowsInDoubt";

}

/// It reads all its input before it sends a row.
std::unique_ptr<Operator> startSimilarLookup(std::shared_ptr<const LookupPlan> plan, const RunContext& run);
/// It scores each key by itself.
std::unique_ptr<Operator> startSimilarStreamLookup(std::shared_ptr<const LookupPlan> plan,
                                                   const RunContext& run);

/// As `NodeType::summaryOf`.
std::string summaryOfDoubts(const Json& details);

}
