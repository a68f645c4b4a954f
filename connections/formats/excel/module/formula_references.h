#pragma once

#include "connections/formats/excel/module/cell_range.h"

#include <vector>

namespace rowflow {

/// What the text of a formula draws on. In doubt it says more, and never less.
struct FormulaReferences {
    explicit FormulaReferences(std::string_view formula);

    struct Area {
        /// Empty for the formula's own. The two differ in a reference such as Jan:Dec!B2.
        std::string firstSheet;
        std::string lastSheet;
        CellRange cells;
        /// It has a $ before each column and row.
        bool isFixed = false;
    };

    std::vector<Area> areas;
    /// Whatever may be a defined name or a table, as `foldedName` gives it.
    std::vector<std::string> names;
    /// As with OFFSET, it may use other cells of the sheets that it refers to.
    bool leavesAreas = false;
    /// As with INDIRECT, it may use any cell of the workbook.
    bool reachesAnywhere = false;
};

/// As it stands before the ! of a reference.
std::string quotedSheetName(std::string_view name);

}
