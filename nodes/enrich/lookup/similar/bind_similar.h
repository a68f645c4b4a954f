#pragma once

#include "nodes/enrich/lookup/similar/similar_policy.h"
#include "runtime/plan/bind_context.h"

namespace rowflow {

inline constexpr std::string_view similarOperator = "similar";

/// Whether an item of a Lookup's `keys` has that operator.
bool isSimilarKey(const Json& key);

Settings similarSettings();

/// From a Lookup's resolved settings. Reads the decisions, and so may throw RunError.
SimilarPolicy similarPolicyOf(const Json& settings, bool onStream);

/// Null for a Lookup without similar keys. Refuses what cannot go with such keys.
std::shared_ptr<const SimilarPolicy> bindSimilarPolicy(BindContext& node);

}
