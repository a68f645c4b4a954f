#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace rowflow {

struct CsvSyntax {
    char separator = ',';
    /// '\n', which a '\r' may precede, or else '\r' alone.
    char lineEnd = '\n';
    /// Spaces follow each separator, and are not part of the cell.
    bool padded = false;
    /// 0 for none.
    char quote = '"';
    /// Takes the meaning from a quote, separator or line end that follows it. 0 for none.
    char escape = 0;

    bool isQuote(char c) const { return c == quote && quote != 0; }
    bool isEscape(char c) const { return c == escape && escape != 0; }
};

/// Where the cells of some CSV text end. Only whole rows count.
struct CsvIndex {
    /// For each cell, the offset of the separator or line end after it. Entry 0 stands before the text,
    /// so that cell `i` lies between entries `i` and `i + 1`.
    std::unique_ptr<int32_t[]> cellEnds;
    /// For each row, the entry of `cellEnds` that ends it.
    std::vector<uint32_t> rowEnds;
    /// Ascending offsets within the cells that need more than their outer quotes removed.
    std::vector<uint32_t> oddQuotes;
    /// Rows in which a quote closes in the middle of a cell, after a line end or a backslash.
    std::vector<uint32_t> brokenRows;
    /// Line ends within the whole rows, quoted ones too.
    uint64_t lines = 0;
    /// False only if the text has none.
    bool mayHaveQuotes = true;
    /// The offset of a quote that is still open at the end of the text.
    std::optional<size_t> openQuote;

    /// The bytes that the whole rows take.
    size_t size() const { return rowEnds.empty() ? 0 : cellEnds[rowEnds.back()] + 1; }
    uint32_t rowStart(size_t row) const { return row == 0 ? 0 : rowEnds[row - 1]; }
};

/// Byte by byte. A quote is special only at the start of a cell, so `5" nail` is plain text.
CsvIndex indexCsvPlainly(std::string_view text, const CsvSyntax& syntax);

/// The same, 64 bytes at a time; nothing if a quote is not at the edge of a cell, or there is an escape.
/// The text must be followed by 64 readable bytes.
std::optional<CsvIndex> indexCsvQuickly(std::string_view text, const CsvSyntax& syntax);

/// Writes the value of a cell, given its text between the separators, and returns its end. The value is
/// never the longer of the two.
char* decodeCsvCell(std::string_view cell, const CsvSyntax& syntax, char* out);

/// Whether the text between the separators opens with a quote, which closes at its end.
bool isQuotedCell(std::string_view cell, const CsvSyntax& syntax);

}
