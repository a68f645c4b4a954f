#pragma once

#include "connections/formats/csv/csv_index.h"
#include "connections/formats/inference/table_header.h"

namespace rowflow {

/// What is known of a file before its text is tried.
struct CsvHints {
    /// From the settings.
    std::optional<char> separator;
    std::optional<char> quote;
    std::optional<char> escape;
    bool mayHaveTitle = true;
    /// The separator that the file's name suggests, or 0.
    char suggested = 0;
    char lineEnd = '\n';
    /// Otherwise the text may stop anywhere.
    bool isWholeFile = false;
};

/// The start of a file in one dialect.
struct CsvReading {
    CsvSyntax syntax;
    /// The first that are not blank, and the one among them at which the table starts.
    std::vector<LeadingRow> rows;
    size_t top = 0;
    /// Those that open and close on one line.
    size_t quotedCells = 0;
};

/// Reads the text in each dialect that the hints leave open, and gives the reading that explains it best.
CsvReading bestCsvReading(std::string_view text, const CsvHints& hints);

/// Whether a row of several lines reads just as well as that many rows with a stray quote at either end.
bool joinsRows(std::string_view row, const CsvSyntax& syntax, size_t cells);

}
