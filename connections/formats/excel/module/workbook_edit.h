#pragma once

#include "connections/formats/excel/module/cell_styles.h"
#include "connections/formats/excel/module/sheet_frame.h"

#include <deque>

namespace rowflow {

/// Puts sheets into a workbook, and keeps the rest of it in step with them. The methods throw RunError.
class WorkbookEdit {
public:
    /// `old` outlives it, and is null for a new workbook. `name` is for messages.
    WorkbookEdit(const Workbook* old, const std::string& name);

    CellStyles& styles() { return styles_; }

    /// Gives the sheet the place of the old one with its name, or else a new one at the end. With
    /// `takesLoneSheet`, the old workbook has one sheet, which is replaced whatever its name.
    WrittenSheet& addSheet(WrittenSheet sheet, bool takesLoneSheet);

    /// Once, when all sheets have their rows.
    void write(ZipWriter& zip);

private:
    struct Placed {
        WrittenSheet sheet;
        /// Among the workbook's sheets.
        size_t place;
        SheetFrame frame;
    };

    std::string openMainPart();
    XmlElement& openStyles();
    void checkRenaming(const SheetEntry& sheet);
    std::string listNewSheet(const std::string& name);
    void nameFilter(const Placed& placed);
    void outdateDependents(const std::set<size_t>& replaced);

    const Workbook* old_;
    Package package_;
    std::string mainPart_;
    XmlElement& main_;
    CellStyles styles_;
    std::deque<Placed> placed_;
};

}
