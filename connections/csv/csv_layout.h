#pragma once

#include "connections/csv/csv_blocks.h"

namespace rowflow {

/// How a CSV file is laid out, by its settings and its first rows.
struct CsvLayout {
    CsvSyntax syntax;
    /// None where the file has neither header nor rows.
    std::vector<std::string> names;
    /// More than there are names where the rows end in a separator.
    size_t cellsPerRow = 0;
    CsvBlockReader::Start data;
    /// The lines above the header, and the first of them that has any text.
    uint64_t skippedLines = 0;
    std::string title;
    /// The file up to its first row of data, where that is a header with a name for every cell.
    std::string opening;
};

/// Uses the settings `separator`, `header` and `skipRows`. Throws an Error.
CsvLayout findCsvLayout(const InputFile& file, const Json& settings);

/// Whether the file has the same opening, and its first rows fit too. Far quicker than finding its layout.
bool hasCsvLayout(const InputFile& file, const CsvLayout& layout);

/// The character that the setting `separator` names. Throws SettingError.
char separatorNamed(const std::string& setting);

}
