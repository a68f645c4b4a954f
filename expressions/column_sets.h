#pragma once

// The columns that the items of a list stand for, where its item `takesSets`.

#include "runtime/flow/column_set_setting.h"
#include "runtime/plan/bind_context.h"

namespace rowflow {

/// For a set, in the order of `columns`, or for a plain name. Throws FlowError if there is none.
std::vector<size_t> columnsIn(const Json& item, const Schema& columns);

/// For all the items of the node's list of names and sets at `place`, in order and without repeats.
std::vector<size_t> listedColumns(const BindContext& node, const Json& list, const std::string& place,
                                  const Schema& columns);

}
