#pragma once

#include "connections/formats/excel/module/changed_cells.h"
#include "connections/formats/excel/module/package.h"

namespace rowflow {

/// Takes the saved value from each formula that depends, however remotely, on the sheets at the places
/// `replaced`, so that no reader takes it for the present one. Adds their cells to `changed`, and says
/// whether there are any. Throws RunError.
bool clearStaleFormulas(const Workbook& old, const std::set<size_t>& replaced, ChangedCells& changed,
                        Package& package);

}
