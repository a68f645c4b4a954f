#pragma once

#include "runtime/tables/connection.h"

namespace rowflow {

inline constexpr std::string_view defaultSheetName = "Sheet1";

/// Opening reads the start of a sheet of each workbook, to find its header and guess the types. A request's
/// `table` names the sheet where `sheet` is not set and there are several.
FormatType excelFormatType();

/// The workbook at `path`. A request to write names the sheet as its table. `namedSheets` lists those that
/// the flow writes to the file by name.
ConnectionPtr excelWorkbook(const Json& settings);

}
