#pragma once

#include "connections/formats/csv/csv_index.h"
#include "connections/storage/input_file.h"

namespace rowflow {

/// Whole rows of a CSV file, with their cells found.
struct CsvBlock {
    std::shared_ptr<char[]> bytes;
    CsvIndex index;
    uint64_t firstLine = 1;

    size_t rows() const { return index.rowEnds.size(); }
    size_t cellsIn(size_t row) const { return index.rowEnds[row] - index.rowStart(row); }
    /// Without the line end.
    std::string_view rowText(size_t row) const {
        return between(index.rowStart(row), index.rowEnds[row], true);
    }
    /// With its quotes.
    std::string_view cellText(size_t row, size_t cell) const {
        const size_t entry = index.rowStart(row) + cell;
        return between(entry, entry + 1, entry + 1 == index.rowEnds[row]);
    }

private:
    std::string_view between(size_t first, size_t last, bool endsRow) const {
        std::string_view text(bytes.get() + index.cellEnds[first] + 1, bytes.get() + index.cellEnds[last]);
        text.remove_suffix(endsRow && text.ends_with('\r') ? 1 : 0);
        return text;
    }
};

/// Cuts a stream into blocks at the ends of rows, also where a quoted cell holds a line break.
class CsvBlockReader {
public:
    static constexpr size_t mostRowBytes = 64 << 20;

    struct Start {
        uint64_t offset = 0;
        uint64_t line = 1;
    };

    /// `vectorised` off takes the plain scanner for every block.
    CsvBlockReader(std::unique_ptr<ByteReader> source, std::string name, CsvSyntax syntax, Start start,
                   size_t blockBytes, bool vectorised);

    /// Null at the end. Throws RunError for a quote that never closes or a row that is too long.
    std::shared_ptr<CsvBlock> next();
    bool hasEnded() const { return ended_ && rest_.empty(); }
    std::optional<double> progress() const { return source_->progress(); }

private:
    [[noreturn]] void failOnUnendedRow(std::string_view text, const CsvIndex& index) const;

    std::unique_ptr<ByteReader> source_;
    std::string name_;
    CsvSyntax syntax_;
    uint64_t line_;
    size_t blockBytes_;
    bool vectorised_;
    bool ended_ = false;
    /// The start of a row whose end has not been read.
    std::string rest_;
};

}
