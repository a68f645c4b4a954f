#pragma once

#include "tests/nodes/random_flow.h"

namespace rowflow::test::random_flow {

Stream addReader(RandomFlow& flow);
/// A node of any kind, and perhaps a reader for it. Adds none where it would give too many rows.
void addRandomNode(RandomFlow& flow);
/// A Filter over both sides of a Join or Lookup, which the planner may move above it.
void addLastFilter(RandomFlow& flow);
void addLimit(RandomFlow& flow);
/// One that changes no row, so that only its joints are on trial.
void addInnerFlow(RandomFlow& flow);

// In random_flow_matching.cpp.
void addJoin(RandomFlow& flow);
void addLookup(RandomFlow& flow);
/// Gives a Lookup the table, by a connection or by a wire.
void useAsReference(RandomFlow& flow, const MessyTable& table, Json& config,
                    std::vector<std::pair<std::string, Stream>>& inputs);

// In random_flow_similar.cpp.
void addSimilarKeys(RandomFlow& flow);

// In random_flow_compare.cpp.
void addCompare(RandomFlow& flow);

// In random_flow_reshaping.cpp.
void addUnpivot(RandomFlow& flow);
void addSplit(RandomFlow& flow);
void addGenerate(RandomFlow& flow);

}
