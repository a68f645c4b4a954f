#pragma once

#include "tests/support/flow_folder.h"

namespace rowflow::test {

/// What a script prints. It has openpyxl, and `parts`, `part`, `rewrite` and `link` for the XML of book.xlsx.
std::string python(const FlowFolder& folder, const std::string& script);

/// Writes book.xlsx and its copy old.xlsx. The scripts run before and after openpyxl saves `book`, whose
/// sheets are `data` and `report`. Each formula of `report` gets the value 7.
void makeBook(const FlowFolder& folder, const std::string& before, const std::string& after = "");

}
