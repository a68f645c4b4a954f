#pragma once

#include "algorithms/windows/window.h"

namespace rowflow {

/// How a node adds columns to its rows where some of them come from windows.
///
/// A level has the fields that need only earlier levels' windows, and then the windows over those. A row with
/// an error takes no part in the windows of its level or a later one.
struct StepPlan {
    struct Field {
        ExpressionPtr expression;
        size_t column;
        std::string errorContext;
    };

    struct WindowStep {
        Window window;
        /// For each call.
        std::vector<size_t> columns;
    };

    struct Level {
        std::vector<Field> fields;
        std::vector<WindowStep> windows;

        /// No row can leave it before the last has come.
        bool blocks() const;
    };

    /// The input's, and then one for each field and call. None is ever replaced.
    std::vector<ColumnType> types;
    size_t inputColumns = 0;
    /// The last has no window.
    std::vector<Level> levels;

    /// Marks what the levels from this one on use.
    void markUsed(size_t firstLevel, ColumnSet& columns) const;
};

}
