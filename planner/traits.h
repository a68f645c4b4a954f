#pragma once

// What a bound node adds to its Properties, so that the planner can rewrite it or look through it.

#include "expressions/expression.h"
#include "runtime/plan/node_type.h"
#include "runtime/tables/table.h"

namespace rowflow {

/// Takes the place of `BoundNode::start`.
using StartOperator = decltype(BoundNode::start);

/// A source whose first output has the rows of a table.
struct ScansTable {
    TablePtr table;
    /// Why no filter may move into it, to follow the node's title; or empty.
    std::string obstacle;
    /// For a part of the table, as `Table::narrowed` gives it.
    std::function<StartOperator(TablePtr)> scanning;
};

/// Its first output has the rows of its input for which a condition is true.
struct FiltersRows {
    std::string condition;
    /// For a quicker test that is true for the same rows, and fails for at least the same.
    std::function<StartOperator(ExpressionPtr)> testingWith;
};

/// Its first output has each row of its input, with these fields set in turn.
struct ComputesFields {
    struct Assignment {
        std::string expression;
        Field field;
        size_t position;
    };
    std::vector<Assignment> fields;
};

/// It gives a row for each group.
struct GroupsRows {
    /// Takes the place of one expression.
    struct Surrogate {
        size_t group;
        /// For each row, a cell that tells the same groups apart.
        ExpressionPtr cell;
        /// For each group, the value of the expression from that cell.
        std::function<ColumnPtr(const Column&)> valuesOf;
    };

    std::vector<std::string> groups;
    std::function<StartOperator(const std::vector<Surrogate>&)> groupingBy;
};

/// It matches keys, which is work worth saving, and its operator answers `Operator::maySkip`.
struct SkipsRows {
    /// For each input, the columns that `maySkip` looks at. Absent for an input whose rows decide more than
    /// whether the rows made of them reach the first output.
    std::vector<std::optional<std::vector<size_t>>> checkedColumns;
};

/// Beside SkipsRows: a row of its first input gives nothing unless it has a match.
struct DropsUnmatchedRows {
    /// For the node's operator and rows with the checked columns: a Bool column, or null if it cannot tell
    /// yet.
    std::function<ColumnPtr(const Operator&, const Batch&)> haveMatches;
};

}
