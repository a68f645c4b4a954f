#pragma once

#include "runtime/tables/connection.h"

namespace rowflow {

inline constexpr std::string_view defaultSheetName = "Sheet1";

/// Those of reading, without `path` and `fileColumn`.
Settings excelSettings();

/// Reads the start of a sheet of each workbook, to find its header and guess the types. `table` names the
/// sheet where `sheet` is not set and there are several. Throws an Error.
TablePtr openExcel(const Json& settings, const std::vector<std::string>& paths,
                   const std::string& table = "");

/// The workbook at `path`. A request to write names the sheet as its table.
ConnectionPtr excelWorkbook(const Json& settings);

}
