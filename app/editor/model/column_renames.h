#pragma once

#include "runtime/plan/plan.h"

namespace rowflow {

/// A stretch of an expression that names a column.
struct ColumnMention {
    size_t offset;
    size_t size;
    size_t column;
};

/// In their order. The text may also be a bare name, or an order such as "a DESC, b".
std::vector<ColumnMention> columnsNamedIn(const std::string& text, const Schema& columns);

struct FollowedRenames {
    /// Old and new.
    std::vector<std::pair<std::string, std::string>> names;
    /// The ids and new settings of the nodes that have followed.
    std::map<std::string, Json> configs;
};

/// Where the edit from `before` to `after` has renamed columns, makes every later setting use their new
/// names. Blocks, since it binds.
FollowedRenames followRenames(const FlowDocument& before, FlowDocument after, const Registry& registry,
                              const Environment& environment);

}
