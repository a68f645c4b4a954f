#pragma once

#include "connections/formats/excel/module/zip_writer.h"

namespace rowflow {

/// What one node puts into a workbook.
struct WrittenSheet {
    std::string name;
    std::vector<std::string> columns;
    bool hasFilter = false;
    /// About what it replaces.
    std::vector<std::string> warnings;

    // Complete after the last row:

    /// The XML of the rows.
    DeflatedBody body;
    /// The header among them.
    uint32_t rows = 0;
    /// In characters.
    std::vector<size_t> widths;
};

}
