#pragma once

#include "runtime/plan/plan.h"

namespace rowflow {

/// Once all nodes are bound: what would make the flow write somewhere that its user does not mean.
std::vector<Problem> misdirectedOutputs(const Plan& plan);

/// Throws RunError if the flow read the file that it is about to replace, and the file has changed since.
void checkNoLostUpdate(const Plan& plan, const std::string& path);

}
