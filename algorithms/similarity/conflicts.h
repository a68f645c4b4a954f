#pragma once

#include "algorithms/similarity/evidence.h"
#include "algorithms/similarity/word_pairing.h"

namespace rowflow {

/// One similar key of a name, which has words, and their partners in the same key of another.
struct PairedPart {
    const Name& name;
    const WordPartners& partners;
};

/// What makes them different things, however alike their letters are.
Conflict conflictBetween(const PairedPart& a, const PairedPart& b);

}
