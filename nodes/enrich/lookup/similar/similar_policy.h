#pragma once

#include "nodes/enrich/lookup/similar/decisions.h"

#include <cstdint>

namespace rowflow {

/// The settings of a Lookup that choose among the candidates of its similar keys.
struct SimilarPolicy {
    double minConfidence;
    bool oneToOne = false;
    /// Otherwise each key is scored by itself, as on a stream.
    bool learnsFromKeys = true;
    Decisions decisions;
    /// Changes with the decisions.
    uint64_t digestOfDecisions = 0;
};

}
