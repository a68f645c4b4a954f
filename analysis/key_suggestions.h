#pragma once

#include "analysis/diagnosis.h"

namespace rowflow {

/// Pairs of columns for the keys of a Lookup or Join, the likeliest first. Its own keys do not matter.
///
/// `sample` says how to read the incoming rows: the first `tapRows` are used, as in a preview. The other side
/// is never read from an API. Gives none where a side cannot be read.
std::vector<KeySuggestion> suggestKeys(const FlowDocument& flow, const std::string& node,
                                       const Registry& registry, const Environment& environment,
                                       RunOptions sample, const ExecutePlan& execute);

/// The flow with only the nodes and settings that can change the node's suggestions.
FlowDocument whatSuggestionsRestOn(const FlowDocument& flow, const std::string& node,
                                   const Registry& registry);

}
