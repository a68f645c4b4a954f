#pragma once

#include "algorithms/similarity/evidence.h"
#include "algorithms/similarity/name_index.h"

namespace rowflow {

using EvidenceList = boost::container::static_vector<Evidence, mostNeighbours>;

/// For each of the key's neighbours, which were sought among `tableSize` entries: every clue but those
/// about other keys.
EvidenceList gatherEvidence(const Name& key, const Neighbours& neighbours, const NameList& entries,
                            size_t tableSize);

}
