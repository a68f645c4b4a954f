#pragma once

#include "analysis/key_sides.h"
#include "nodes/enrich/lookup/similar/similar_policy.h"

namespace rowflow {

/// Adds the cause Similar for those of the `absent` keys that match if one part of the key is similar, with
/// that fix. Gives the keys that are still absent.
RowList searchSimilarFix(const KeySides& sides, const RowList& absent, const KeySetting& setting,
                         const SimilarPolicy& policy, const ExpressionContext& context, const RunContext& run,
                         Diagnosis& diagnosis);

}
