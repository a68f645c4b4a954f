#pragma once

#include "runtime/tables/table.h"
#include "runtime/values/json.h"

namespace rowflow {

/// See `excelFormatType`.
TablePtr openSheets(const Json& settings, std::vector<std::string> paths, const std::string& table);

}
