#pragma once

#include "connections/formats/csv/csv_extra_rows.h"
#include "connections/formats/file_table.h"

namespace rowflow {

/// What binding found out about one file.
struct CsvSource {
    CsvLayout layout;
    /// Null where there are none, or they are not known yet.
    std::shared_ptr<const ExtraRows> extraRows;
    /// Binding could not see the file's end, so the scan looks there for totals and a footer.
    bool hasUnseenEnd = false;
};

/// As `FileTable::noteDoubt`, for one file.
using DoubtSink = std::function<void(uint64_t line, const std::string& kind, const std::string& what)>;

/// The scan does not outlive `source` and `types`.
std::unique_ptr<Scan> scanCsv(std::shared_ptr<const InputFile> input, const FilePiece& piece,
                              const CsvSource& source, const CellTypes& types, std::vector<size_t> columns,
                              DoubtSink doubts, const RunContext& run);

}
