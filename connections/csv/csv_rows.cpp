#include "connections/csv/csv_rows.h"

#include "connections/files/bad_rows.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

#include <utility>

namespace rowflow {
namespace {

class BlockParser {
public:
    BlockParser(const CsvBlock& block, const CsvLayout& layout)
        : block_(block), index_(block.index), layout_(layout) {}

    ScanResult parse(const CellTypes* types, size_t file, const std::vector<size_t>& columns,
                     const std::string& fileName) {
        chooseRows();
        locateOddCells();
        Batch& rows = result_.rows;
        rows.rows = good_.size();
        rows.numbers.first = block_.firstLine;
        // A row's number is its line.
        if (good_.size() < index_.lines) {
            auto offsets = std::make_shared<RowList>(good_);
            for (uint32_t& offset : *offsets)
                offset = linesBefore(offset);
            rows.numbers.offsets = std::move(offsets);
        }

        RowErrors unconverted;
        for (const size_t column : columns) {
            if (types) {
                rows.columns.push_back(types->read(file, column, rows.rows, unconverted,
                                                   [this](Column& cells, size_t at) { fill(cells, at); }));
            } else {
                const auto cells = makeColumn({Type::Text}, rows.rows);
                fill(*cells, column);
                rows.columns.push_back(cells);
            }
        }
        for (const RowError& error : unconverted.inRowOrder())
            addBadRow(good_[error.row], error.message);
        rows = without(rows, unconverted.rows());
        badRows_.moveInto(result_, fileName);
        return std::move(result_);
    }

private:
    void chooseRows() {
        const bool allRegular = index_.brokenRows.empty() && layout_.cellsPerRow == layout_.names.size() &&
                                !firstInvalidUtf8({block_.bytes.get(), index_.size()});
        const size_t wanted = layout_.cellsPerRow;
        const int32_t* ends = index_.cellEnds.get();
        good_.reserve(block_.rows());
        starts_.reserve(block_.rows());
        uint32_t start = 0;
        for (uint32_t row = 0; row < block_.rows(); ++row) {
            const uint32_t end = index_.rowEnds[row];
            const char first = block_.bytes[ends[start] + 1];
            const bool mayBeBlank =
                first == layout_.syntax.separator || first == '\r' || first == '\n' || first == ' ';
            if ((allRegular && end - start == wanted && !mayBeBlank) || isGood(row)) [[likely]] {
                good_.push_back(row);
                starts_.push_back(start);
            }
            start = end;
        }
    }

    /// Counts or reports the row if it is not.
    bool isGood(uint32_t row) {
        const std::string_view text = block_.rowText(row);
        const size_t cells = block_.cellsIn(row);
        const size_t columns = layout_.names.size();
        if (std::ranges::all_of(
                text, [&](char c) { return c == layout_.syntax.separator || (c == ' ' && columns > 1); })) {
            ++result_.skipped;
            return false;
        }
        if (firstInvalidUtf8(text))
            return addBadRow(row, std::string(notUtf8Advice));
        if (std::ranges::binary_search(index_.brokenRows, row))
            return addBadRow(
                row, "a quote opens a cell and is not closed at the end of one. Close it, or remove it.");

        const auto isEmpty = [&](size_t cell) { return trimAscii(block_.cellText(row, cell)).empty(); };
        // Among rows that end in a separator, one that ends in a separator too early lacks a cell.
        bool fits = cells == layout_.cellsPerRow || (cells == columns && !isEmpty(cells - 1));
        for (size_t cell = columns; fits && cell < cells; ++cell)
            fits = isEmpty(cell);
        return fits ||
               addBadRow(row, fmt::format(
                                  "the row has {} cell{} where {} {} expected: {}. Correct the row, or check "
                                  "\"separator\" and \"skipRows\".",
                                  cells, cells == 1 ? "" : "s", columns, columns == 1 ? "is" : "are",
                                  inQuotes(text)));
    }

    /// Quick while the rows ascend.
    uint32_t linesBefore(uint32_t row) {
        if (index_.lines == block_.rows())
            return row;
        const char* start = block_.rowText(row).data();
        if (start < counted_) {
            counted_ = block_.bytes.get();
            linesCounted_ = 0;
        }
        linesCounted_ += std::count(std::exchange(counted_, start), start, layout_.syntax.lineEnd);
        return linesCounted_;
    }

    bool addBadRow(uint32_t row, std::string problem) {
        const uint32_t lines = linesBefore(row);
        badRows_.add(lines, block_.firstLine + lines, block_.rowText(row), std::move(problem));
        return false;
    }

    /// Finds the row and column of each cell that must be decoded and cannot be a plain view.
    void locateOddCells() {
        size_t row = 0;
        for (const uint32_t offset : index_.oddQuotes) {
            const auto endOf = [&](size_t good) {
                return static_cast<uint32_t>(index_.cellEnds[index_.rowEnds[good_[good]]]);
            };
            while (row < good_.size() && endOf(row) < offset)
                ++row;
            if (row == good_.size())
                break;
            const int32_t* first = index_.cellEnds.get() + starts_[row];
            const int32_t* after =
                std::lower_bound(first, first + block_.cellsIn(good_[row]), static_cast<int32_t>(offset));
            if (after == first)
                continue;
            RowList& rows = oddRows_[after - first - 1];
            if (rows.empty() || rows.back() != row)
                rows.push_back(static_cast<uint32_t>(row));
        }
    }

    void fill(Column& cells, size_t column) {
        cells.hold(block_.bytes);
        if (layout_.syntax.padded)
            fillViews<true, true>(cells, column);
        else if (column + 1 == layout_.names.size())
            fillViews<true, false>(cells, column);
        else
            fillViews<false, false>(cells, column);
        if (const auto odd = oddRows_.find(column); odd != oddRows_.end()) {
            for (const uint32_t row : odd->second) {
                const std::string_view cell = block_.cellText(good_[row], column);
                cells.texts()[row] =
                    cells.finishText(decodeCsvCell(cell, layout_.syntax, cells.startText(cell.size())));
                cells.nulls()[row] = cells.texts()[row].empty();
            }
        }
    }

    /// Without a branch on the data, unless the cells are padded.
    template <bool mayEndRow, bool padded>
    void fillViews(Column& cells, size_t column) const {
        const char* bytes = block_.bytes.get();
        const int32_t* ends = index_.cellEnds.get() + column;
        const uint32_t* starts = starts_.data();
        std::string_view* texts = cells.texts();
        bool* nulls = cells.nulls();
        for (size_t row = 0, rows = starts_.size(); row < rows; ++row) {
            const char* begin = bytes + ends[starts[row]] + 1;
            const char* end = bytes + ends[starts[row] + 1];
            if constexpr (mayEndRow)
                end -=
                    static_cast<int>(*(end - (end > begin ? 1 : 0)) == '\r') & static_cast<int>(*end == '\n');
            while (padded && begin < end && *begin == ' ')
                ++begin;
            const size_t quoted = *begin == '"' ? 1 : 0;
            const size_t size = end - begin - 2 * quoted;
            texts[row] = {begin + quoted, size};
            nulls[row] = size == 0;
        }
    }

    const CsvBlock& block_;
    const CsvIndex& index_;
    const CsvLayout& layout_;
    ScanResult result_;
    BadRows badRows_;
    /// The rows of the block that fit, and for each its first entry in the index.
    RowList good_;
    RowList starts_;
    std::map<size_t, RowList> oddRows_;
    const char* counted_ = block_.bytes.get();
    uint32_t linesCounted_ = 0;
};

}

ScanResult readCsvRows(const CsvBlock& block, const CsvLayout& layout, const CellTypes* types, size_t file,
                       const std::vector<size_t>& columns, const std::string& fileName) {
    return BlockParser(block, layout).parse(types, file, columns, fileName);
}

}
