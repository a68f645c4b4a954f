#pragma once

#include "app/editor/model/flow_edits.h"
#include "runtime/columns/column.h"

// The nodes that a column's menu adds.

namespace rowflow {

struct ColumnSteps {
    /// Of the port.
    const Schema& columns;
    const Field& column;

    NodeEntry filter(const std::string& condition) const;
    NodeEntry sort(bool isDescending) const;
    NodeEntry rename(const std::string& name) const;
    NodeEntry remove() const;
    NodeEntry changeType(Type type) const;
    NodeEntry trim() const;
    NodeEntry fillDown() const;
    /// The separator and the number of columns are those that `examples` show.
    NodeEntry split(const ColumnPtr& examples, bool intoRows) const;
    /// These count the rows, and sum the `quantities`.
    NodeEntry groupBy(const std::vector<std::string>& quantities) const;
    NodeEntry pivot(const std::vector<std::string>& quantities) const;
    NodeEntry runningTotal() const;
    NodeEntry rank() const;
};

/// Adds the node behind the port, and gives its id. With `takesOver`, what the port fed gets the node's rows.
std::string addStep(FlowEdit& edit, const PortName& port, NodeEntry step, bool takesOver);

}
