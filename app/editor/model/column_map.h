#pragma once

#include "runtime/plan/plan.h"

namespace rowflow {

/// What an edit has made of the columns of one port.
struct ColumnMap {
    Schema before;
    Schema after;
    /// For each of `before`, its place in `after`. Absent where it is gone.
    std::vector<std::optional<size_t>> places;

    /// Each column is the one that has its name, or the name that `like` gave it.
    static ColumnMap byName(Schema before, Schema after, const ColumnMap& like = {});
    static ColumnMap byPosition(Schema before, Schema after);

    bool isRenamed(size_t column) const;
    /// It is gone, and its name now means another column.
    bool isDisplaced(size_t column) const;
    /// Whether every name that is still there means what it did.
    bool keepsNames() const;
    bool keepsColumns() const;
    /// A displaced column gets a name that no column has, so that whatever used it fails.
    std::string nameAfter(size_t column) const;
    std::string nameAfter(const std::string& name) const;
};

/// By the positions that Lineage gives the inputs.
using InputMaps = std::map<size_t, ColumnMap>;

/// Of a bound node's first output. Columns that it passes on go by their lineage. Those that it makes go by
/// position if `isInPlace` and it has as many as it had, and otherwise by name.
ColumnMap mapOutput(const PlannedNode& before, const PlannedNode& after, const InputMaps& inputs,
                    bool isInPlace);

/// Whether the column of the node's first output repeats one that is still in its input.
bool comesFromKeptColumn(const PlannedNode& before, size_t column, const InputMaps& inputs);

}
