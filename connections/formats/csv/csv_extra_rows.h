#pragma once

// Totals and footers in CSV. Finding them takes a pass of its own, which only a file that shows signs of
// them gets: a label or a sum among its first rows, or an unusual last one.

#include "connections/formats/csv/csv_layout.h"
#include "connections/formats/inference/extra_rows.h"
#include "connections/formats/inference/unusual_rows.h"

namespace rowflow {

struct CsvSurvey {
    ExtraRows extraRows;
    /// The line after the last; 0 if it did not get there.
    uint64_t endLine = 0;
};

/// Reads `text`, which is the file from its start. If the first `patience` rows give no lead, it stops there.
CsvSurvey surveyCsv(std::unique_ptr<ByteReader> text, const CsvLayout& layout, const Json& skip,
                    uint64_t patience = UINT64_MAX);

/// Whether the first rows of the data may hold a total without a label.
bool startsUnusually(const CsvBlock& first, const CsvLayout& layout);

/// Whether the last row of the block may be a total or a footer.
bool endsUnusually(const CsvBlock& last, const CsvLayout& layout);
/// The same for the end of a file, which may start within a row.
bool endsUnusually(std::string_view tail, const CsvLayout& layout);

/// How much of a file's end is enough to judge it by, and to hold its footer.
inline constexpr size_t csvTailBytes = 32 << 10;

/// For text that can only be read in order: calls `atEnd` with the last `csvTailBytes` before it gives any of
/// them.
std::unique_ptr<ByteReader> withTailShown(std::unique_ptr<ByteReader> source,
                                          std::function<void(std::string_view tail)> atEnd);

}
