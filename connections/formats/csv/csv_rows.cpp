#include "connections/formats/csv/csv_rows.h"

#include "connections/formats/bad_rows.h"
#include "connections/formats/csv/csv_dialect.h"
#include "connections/formats/inference/extra_rows.h"
#include "runtime/text/ascii.h"
#include "runtime/text/byte_order_mark.h"
#include "runtime/text/utf8.h"

#include <numeric>
#include <utility>

namespace rowflow {
namespace {

class BlockParser {
public:
    BlockParser(const CsvBlock& block, const CsvLayout& layout, const CsvExceptions& exceptions)
        : block_(block), index_(block.index), layout_(layout), exceptions_(exceptions) {}

    ScanResult parse(const CellTypes* types, size_t file, const std::vector<size_t>& columns,
                     const std::string& fileName) {
        chooseRows();
        dropJoinedRows();
        locateOddCells();
        Batch& rows = result_.rows;
        rows.rows = good_.size();
        rows.numbers.first = block_.firstLine;
        // A row's number is its line.
        if (good_.size() < index_.lines)
            rows.numbers.offsets = std::make_shared<RowList>(std::move(lines_));

        RowErrors unconverted;
        for (const size_t column : columns) {
            if (types) {
                rows.columns.push_back(types->read(
                    file, column, rows.rows, unconverted,
                    [this](Column& cells, size_t at) { fill(cells, at); },
                    [this](size_t at, size_t row) { return isQuoted(at, row); }));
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

    /// After `parse`. `row` counts the rows that fit.
    bool isQuoted(size_t column, size_t row) const {
        if (column >= block_.cellsIn(good_[row]))
            return false;
        const std::string_view cell = block_.cellText(good_[row], column);
        const size_t open = cell.find_first_not_of(' ');
        return open != std::string_view::npos && layout_.syntax.isQuote(cell[open]);
    }

private:
    bool hasExtraRows() const {
        if (!exceptions_.extraRows)
            return false;
        const std::vector<uint64_t>& numbers = exceptions_.extraRows->numbers;
        const auto next = std::ranges::lower_bound(numbers, block_.firstLine);
        return next != numbers.end() && *next < block_.firstLine + index_.lines;
    }

    [[gnu::noinline]] void chooseRows() {
        const bool allRegular = index_.brokenRows.empty() && layout_.cellsPerRow == layout_.names.size() &&
                                !hasExtraRows() && !firstInvalidUtf8({block_.bytes.get(), index_.size()});
        // The first bytes of a row show whether it may be blank, or the header once more.
        std::array<bool, 256> mayBeBlank{};
        for (const char first : {layout_.syntax.separator, '\r', '\n', ' ', '\xEF'})
            mayBeBlank[static_cast<unsigned char>(first)] = true;
        uint64_t headerStart = layout_.headerText.empty() ? 1 : 0;
        uint64_t headerMask = 0;
        std::memset(&headerMask, 0xFF, layout_.headerText.copy(reinterpret_cast<char*>(&headerStart), 8));

        const size_t wanted = allRegular ? layout_.cellsPerRow : 0;
        const char* bytes = block_.bytes.get();
        const int32_t* ends = index_.cellEnds.get();
        const uint32_t* rowEnds = index_.rowEnds.data();
        const auto rows = static_cast<uint32_t>(block_.rows());
        good_.resize(rows);
        starts_.resize(rows);
        uint32_t* const good = good_.data();
        uint32_t* const starts = starts_.data();
        size_t kept = 0;
        for (uint32_t row = 0, start = 0; row < rows; start = rowEnds[row++]) {
            // This loop has no call, and so keeps its state in registers.
            for (; row < rows; start = rowEnds[row++]) {
                uint64_t rowStart = 0;
                std::memcpy(&rowStart, bytes + ends[start] + 1, sizeof rowStart);
                if (rowEnds[row] - start != wanted ||
                    mayBeBlank[static_cast<unsigned char>(bytes[ends[start] + 1])] ||
                    (rowStart & headerMask) == headerStart) [[unlikely]]
                    break;
                good[kept] = row;
                starts[kept++] = start;
            }
            if (row == rows)
                break;
            if (isGood(row)) {
                good[kept] = row;
                starts[kept++] = start;
            }
        }
        good_.resize(kept);
        starts_.resize(kept);
    }

    bool isSkipped(uint32_t row, std::string_view text) {
        const bool isBlank = std::ranges::all_of(text, [&](char c) {
            return c == layout_.syntax.separator || (c == ' ' && layout_.names.size() > 1);
        });
        if (isBlank || (exceptions_.extraRows && exceptions_.extraRows->has(lineOf(row))))
            return true;
        // Files that were joined by `cat` repeat all that stands above their data.
        text = withoutByteOrderMark(text);
        return !layout_.headerText.empty() &&
               (text == layout_.headerText || std::ranges::count(layout_.titleLines, text) > 0);
    }

    /// Counts or reports the row if it is not.
    bool isGood(uint32_t row) {
        const std::string_view text = block_.rowText(row);
        const size_t cells = block_.cellsIn(row);
        const size_t columns = layout_.names.size();
        if (isSkipped(row, text)) {
            ++result_.skipped;
            return false;
        }
        if (firstInvalidUtf8(text))
            return addBadRow(row, std::string(notUtf8Advice));
        if (std::ranges::binary_search(index_.brokenRows, row))
            return addBadRow(row, "a quote opens a cell and is not closed at the end of one. Close it, or " +
                                      std::string(text.find(std::string{'\\', layout_.syntax.quote}) !=
                                                          std::string_view::npos
                                                      ? "set \"escape\" to a backslash."
                                                      : "set \"quote\" to \"none\"."));

        const auto isEmpty = [&](size_t cell) { return trimAscii(block_.cellText(row, cell)).empty(); };
        // Among rows that end in a separator, one that ends in a separator too early lacks a cell.
        bool fits = cells == layout_.cellsPerRow || (cells == columns && !isEmpty(cells - 1));
        if (!fits && cells < layout_.cellsPerRow && layout_.padsShortRows)
            fits = hasShortRows_ = true;
        for (size_t cell = columns; fits && cell < cells; ++cell) {
            if (isEmpty(cell) || block_.cellText(row, cell) == "\"\"")
                continue;
            fits = cell < layout_.header.size() && exceptions_.onUnnamedCell;
            if (fits)
                exceptions_.onUnnamedCell(lineOf(row), cell, block_.cellText(row, cell));
        }
        return fits ||
               addBadRow(
                   row, fmt::format("the row has {} cell{} where {} {} expected: {}. Correct the row, or {}.",
                                    cells, cells == 1 ? "" : "s", columns, columns == 1 ? "is" : "are",
                                    inQuotes(text),
                                    cells <= columns
                                        ? "check \"separator\"; if rows leave off their empty last cells, "
                                          "set \"shortRows\" to \"null\""
                                        : "check \"separator\", \"quote\" and \"skipRows\""));
    }

    /// Also finds the line of each row, where that is not its place in the block.
    void dropJoinedRows() {
        if (good_.size() == index_.lines)
            return;
        lines_ = good_;
        for (uint32_t& line : lines_)
            line = linesBefore(line);
        if (index_.lines == block_.rows() || layout_.trustsQuotes)
            return;
        size_t kept = 0;
        for (size_t at = 0; at < good_.size(); ++at) {
            const bool isOneLine = at + 1 < good_.size() && lines_[at + 1] == lines_[at] + 1;
            if (!isOneLine && joinsRows(block_.rowText(good_[at]), layout_.syntax, layout_.cellsPerRow)) {
                addBadRow(good_[at],
                          "a quote joins this line to the next ones, which also read as rows. Set "
                          "\"quote\" to \"none\" if they are rows, or to the quote if it is one cell.");
                continue;
            }
            good_[kept] = good_[at];
            starts_[kept] = starts_[at];
            lines_[kept++] = lines_[at];
        }
        for (RowList* list : {&good_, &starts_, &lines_})
            list->resize(kept);
    }

    uint64_t lineOf(uint32_t row) { return block_.firstLine + linesBefore(row); }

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
        if (hasShortRows_) {
            for (uint32_t row = 0; row < good_.size(); ++row)
                decode(cells, column, row);
            return;
        }
        if (layout_.syntax.padded)
            fillViews<true, true, true>(cells, column);
        else if (column + 1 == layout_.names.size())
            fillViews<true, false, true>(cells, column);
        else if (index_.mayHaveQuotes)
            fillViews<false, false, true>(cells, column);
        else
            fillViews<false, false, false>(cells, column);
        if (const auto odd = oddRows_.find(column); odd != oddRows_.end()) {
            for (const uint32_t row : odd->second)
                decode(cells, column, row);
        }
    }

    void decode(Column& cells, size_t column, uint32_t row) const {
        const std::string_view cell =
            column < block_.cellsIn(good_[row]) ? block_.cellText(good_[row], column) : "";
        cells.texts()[row] =
            cell.empty()
                ? ""
                : cells.finishText(decodeCsvCell(cell, layout_.syntax, cells.startText(cell.size())));
        cells.nulls()[row] = cells.texts()[row].empty();
    }

    /// Without a branch on the data, unless the cells are padded.
    template <bool mayEndRow, bool padded, bool mayBeQuoted>
    void fillViews(Column& cells, size_t column) const {
        const char* bytes = block_.bytes.get();
        const int32_t* ends = index_.cellEnds.get() + column;
        const uint32_t* starts = starts_.data();
        std::string_view* texts = cells.texts();
        bool* nulls = cells.nulls();
        const bool hasReturns = mayEndRow && std::memchr(bytes, '\r', index_.size()) != nullptr;
        const int quote = layout_.syntax.quote == 0 ? -1 : layout_.syntax.quote;
        for (size_t row = 0, rows = starts_.size(); row < rows; ++row) {
            const char* begin = bytes + ends[starts[row]] + 1;
            const char* end = bytes + ends[starts[row] + 1];
            if (mayEndRow && hasReturns)
                end -=
                    static_cast<int>(*(end - (end > begin ? 1 : 0)) == '\r') & static_cast<int>(*end == '\n');
            while (padded && begin < end && *begin == ' ')
                ++begin;
            const size_t quoted = mayBeQuoted && static_cast<unsigned char>(*begin) == quote ? 1 : 0;
            const size_t size = end - begin - 2 * quoted;
            texts[row] = {begin + quoted, size};
            nulls[row] = size == 0;
        }
    }

    const CsvBlock& block_;
    const CsvIndex& index_;
    const CsvLayout& layout_;
    const CsvExceptions& exceptions_;
    ScanResult result_;
    BadRows badRows_;
    /// The rows of the block that fit, and for each its first entry in the index.
    RowList good_;
    RowList starts_;
    RowList lines_;
    bool hasShortRows_ = false;
    std::map<size_t, RowList> oddRows_;
    const char* counted_ = block_.bytes.get();
    uint32_t linesCounted_ = 0;
};

}

ScanResult readCsvRows(const CsvBlock& block, const CsvLayout& layout, const CellTypes* types, size_t file,
                       const std::vector<size_t>& columns, const std::string& fileName,
                       const CsvExceptions& exceptions) {
    return BlockParser(block, layout, exceptions).parse(types, file, columns, fileName);
}

Batch sampleCsvRows(const CsvBlock& block, const CsvLayout& layout, const CellTypes& types,
                    CellTypes::Sample& sample, size_t mostRows, const CsvExceptions& exceptions) {
    std::vector<size_t> columns(layout.names.size());
    std::iota(columns.begin(), columns.end(), 0);
    BlockParser parser(block, layout, exceptions);
    Batch rows = parser.parse(nullptr, 0, columns, "").rows;
    CellTypes::IsQuoted isQuoted;
    if (std::memchr(block.bytes.get(), layout.syntax.quote, block.index.size()))
        isQuoted = [&](size_t column, size_t row) { return parser.isQuoted(column, row); };
    if (rows.rows > 0)
        types.addToSample(sample, slice(rows, 0, mostRows), isQuoted);
    return rows;
}

}
