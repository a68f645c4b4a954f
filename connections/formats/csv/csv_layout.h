#pragma once

#include "connections/formats/csv/csv_blocks.h"
#include "connections/formats/inference/table_header.h"

namespace rowflow {

/// How a CSV file is laid out, by its settings and its first rows.
struct CsvLayout {
    CsvSyntax syntax;
    /// None where the file has neither header nor rows.
    std::vector<std::string> names;
    /// More than there are names where the rows end in a separator.
    size_t cellsPerRow = 0;
    CsvBlockReader::Start data;
    /// The lines above the data, apart from the header.
    uint64_t skippedLines = 0;
    /// The cells of the header as they are written, if there is one.
    std::vector<std::string> header;
    /// The header's line, if a row that equals it is to be skipped; and the title and units beside it.
    std::string headerText;
    std::vector<std::string> titleLines;
    bool padsShortRows = false;
    /// The settings or other cells show that a quote is never a stray one.
    bool trustsQuotes = false;
    StartNotes notes;
    /// The file up to its first row of data, where that is a header with a name for every cell.
    std::string opening;
    bool startsWithDigits = false;

    /// Sets `names` from the first cells of the header.
    void nameColumns(size_t count);
};

/// Uses the settings of `csvFormatType`. Throws an Error.
CsvLayout findCsvLayout(const InputFile& file, const Json& settings);

/// Whether the file has the same opening, and its first rows fit too. Far quicker than finding its layout.
bool hasCsvLayout(const InputFile& file, const CsvLayout& layout);

/// The character that the setting `separator` names. Throws SettingError.
char separatorNamed(const std::string& setting);

}
