#pragma once

#include "analysis/key_sides.h"

namespace rowflow {

/// Puts each miss under the simplest cause that would recover it, and adds those causes and their fixes to
/// `diagnosis`. The tables are those of one node, and have been matched. Gives the absent keys of each.
std::vector<RowList> searchFixes(const std::vector<const KeySides*>& tables, const KeySetting& setting,
                                 Diagnosis& diagnosis);

/// Adds the rows of `keys` to the cause, and the most frequent as examples. `matchOf` may be empty.
void addRowsTo(CauseCount& cause, const CountedKeys& probes, const RowList& keys,
               const std::function<KeyCells(uint32_t key)>& matchOf = {});

/// Sorted.
RowList withoutKeys(const RowList& keys, const RowList& removed);

}
