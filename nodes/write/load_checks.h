#pragma once

// What a Write SQL must know of where its rows come from.

#include "runtime/plan/bind_context.h"

#include <map>

namespace rowflow {

/// For a mode that deletes the rows which its input lacks. Throws SettingError.
void refuseOnlyNewRows(const BindContext& node);
/// For a mode that overwrites rows.
void warnOfPartialTotals(BindContext& node);
/// Empty unless some records lack a key that the node writes. They may mean "no value" or "no change".
std::string refusalOfAbsentKeys(const BindContext& node, const std::vector<size_t>& keys);

/// The tables of `resource` that the node's rows come from, each empty for a query.
std::vector<std::string> sourcesIn(const std::string& resource, const BindContext& node);

/// As `SettlingPlan::keysOfErrorRows`, for these columns of the node's input.
std::map<size_t, std::optional<std::vector<size_t>>> keysOfErrorRowsBefore(const BindContext& node,
                                                                           std::vector<size_t> keys);

}
