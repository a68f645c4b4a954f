#pragma once

#include "connections/formats/excel/module/package.h"
#include "connections/formats/excel/module/workbook.h"
#include "connections/formats/excel/module/written_sheet.h"

namespace rowflow {

/// All of a sheet but its cells: its view, charts, table, conditional formats, page setup and so on. New rows
/// go into the frame of the sheet that they replace. The methods throw RunError.
class SheetFrame {
public:
    /// That of a new sheet.
    SheetFrame(Package& package, std::string part);
    /// That of an old one. Throws if something on it could not stay beside the columns of `sheet`, and adds
    /// to its warnings.
    SheetFrame(Package& package, const Workbook& old, const SheetEntry& entry, WrittenSheet& sheet);

    /// A table has a filter of its own.
    bool hasTable() const { return table_ != nullptr; }

    /// Takes the rows of the sheet, and puts the whole into the package.
    void fill(WrittenSheet& sheet);

private:
    void forgetOldCells();
    void freezeHeader();
    void fitColumns(const std::vector<size_t>& widths);
    void fitTable(const WrittenSheet& sheet);

    Package& package_;
    std::string part_;
    XmlElement root_;
    XmlElement* table_ = nullptr;
};

}
