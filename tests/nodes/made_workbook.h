#pragma once

#include <map>
#include <string>
#include <vector>

namespace rowflow::test {

/// A workbook put together from XML, for what no library would write.
struct MadeWorkbook {
    /// Within `sheetData`.
    std::string rows;
    /// Within `sst`.
    std::string strings;
    /// The styles from 1 on: a format's code, or the number of a built-in one.
    std::vector<std::string> formats;
    /// Within `workbook`, before the sheets.
    std::string properties;
    /// Parts that replace or add to the usual ones.
    std::map<std::string, std::string> parts;
    /// After `sheetData`.
    std::string afterRows;
    /// Stands for the slash in the names of the parts.
    char slash = '/';

    void save(const std::string& path) const;
};

/// A row for each line and a cell for each text between bars. A cell is a stored number if it starts with
/// '#', the rest of a cell's XML if with a space or '>', and else an inline string.
std::string sheetRows(const std::string& lines, int firstRow = 1);

}
