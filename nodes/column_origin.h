#pragma once

#include "runtime/plan/plan.h"

namespace rowflow {

/// A column of the first output of a node.
struct ColumnOrigin {
    size_t node;
    size_t column;
};

/// The earliest column whose cells are repeated by a column of the first input of `node`. None where they
/// come from a port other than a node's first.
std::optional<ColumnOrigin> originOfInput(const Plan& plan, size_t node, size_t column);

}
