#pragma once

#include "connections/formats/excel/module/sheet_source.h"
#include "connections/formats/inference/cell_types.h"

namespace rowflow {

/// What the start of one sheet shows.
struct SheetHead {
    SheetSource source;
    CellTypes::Sample sample;
    uint64_t estimatedRows = 0;
    bool isFirstSheet = true;
};

/// Chooses the sheet and finds its table. `table` names the sheet where the setting does not and there are
/// several. Throws an Error.
SheetHead examineSheet(const Workbook& workbook, const Json& settings, const std::string& table,
                       const CellTypes& types, size_t sampledRows);

}
