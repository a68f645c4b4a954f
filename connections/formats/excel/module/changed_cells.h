#pragma once

#include "connections/formats/excel/module/workbook.h"
#include "connections/formats/excel/module/xml_element.h"

namespace rowflow {

/// The cells of a workbook whose values are no longer those that were saved. It may hold more, since it keeps
/// only one stretch of rows for each column. Sheets go by their places in the workbook.
class ChangedCells {
public:
    /// `definedNames` is the workbook's element, or null. Throws RunError.
    ChangedCells(const Workbook& workbook, const XmlElement* definedNames);

    struct Area {
        size_t sheet;
        CellRange cells;
    };

    /// The cells that a formula in `cell` may use, also through names and tables. Where it is shared, by its
    /// copies in all of `sharedOver`.
    std::vector<Area> inputsOf(std::string_view formula, size_t sheet, CellPlace cell = {},
                               const std::optional<CellRange>& sharedOver = {}) const;

    void addSheet(size_t sheet) { sheets_[sheet].isWhole = true; }
    void add(const Area& area);
    bool touches(std::span<const Area> areas) const;

private:
    struct Sheet {
        bool isWhole = false;
        /// The first and the last row, by column.
        std::map<uint32_t, std::pair<uint32_t, uint32_t>> rows;
    };

    struct Search;
    void collect(std::string_view formula, bool isOfName, Search& search) const;

    std::vector<Sheet> sheets_;

    // By their folded names:

    std::map<std::string, size_t> sheetPlaces_;
    std::map<std::string, Area> tables_;
    /// Several sheets may each define a name.
    std::map<std::string, std::vector<std::string>> definitions_;
};

}
