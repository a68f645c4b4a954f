#pragma once

#include "runtime/plan/plan.h"

namespace rowflow {

/// Once all nodes are bound: what would make the flow write somewhere that its user does not mean.
std::vector<Problem> misdirectedOutputs(const Plan& plan);

/// For the nodes that read a table which another changes, where neither follows the other.
std::vector<Problem> unorderedReads(const Plan& plan);

/// Throws RunError if the flow read the file that it is about to replace, and the file has changed since.
void checkNoLostUpdate(const Plan& plan, const std::string& path);

}
