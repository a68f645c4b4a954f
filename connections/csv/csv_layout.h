#pragma once

#include "connections/csv/csv_blocks.h"

namespace rowflow {

/// How a CSV file is laid out, by its settings and its first rows.
struct CsvLayout {
    static constexpr size_t mostColumns = 100'000;

    CsvSyntax syntax;
    std::vector<std::string> names;
    /// More than there are names where the rows end in a separator.
    size_t cellsPerRow = 0;
    CsvBlockReader::Start data;
    /// The lines above the header, and the first of them that has any text.
    uint64_t skippedLines = 0;
    std::string title;
};

/// Uses the settings `separator`, `header` and `skipRows`. Throws an Error.
CsvLayout findCsvLayout(const InputFile& file, const Json& settings);

/// The character that the setting `separator` names. Throws SettingError.
char separatorNamed(const std::string& setting);

}
