#pragma once

#include "runtime/plan/bind_context.h"

namespace rowflow {

/// One item of a Compute's `fields`.
struct ComputeField {
    struct Assignment {
        std::string name;
        std::string expression;
        std::string errorContext;
    };

    /// Of its expression.
    std::string place;
    /// One for each of its columns. All see the columns as they were before any of them.
    std::vector<Assignment> assignments;
};

/// The field with this index, where the rows have these columns so far, which it offers to the editor.
ComputeField computeField(BindContext& node, size_t index, const Schema& columns);

/// For a Compute that has a window.
BoundNode bindWindowCompute(BindContext& node);

}
