#include "connections/excel/module/sheet_table.h"

#include "connections/excel/module/sheet_layout.h"
#include "connections/files/bad_rows.h"
#include "connections/files/file_table.h"
#include "connections/files/table_header.h"
#include "runtime/columns/convert.h"
#include "runtime/text/utf8.h"
#include "runtime/values/number_text.h"

#include <algorithm>
#include <deque>

namespace rowflow {
namespace {

/// What binding found out about one workbook.
struct SheetSource {
    SheetEntry sheet;
    /// The names of its others that are not hidden.
    std::vector<std::string> otherSheets;
    SheetLayout layout;
    /// For each column, whether its sample has cells that are stored as numbers.
    std::vector<bool> hasStoredNumbers;
    /// Kept for a lone workbook; those of a pattern are loaded again, one at a time.
    std::shared_ptr<const CellContext> context;
};

/// Makes rows of the cells of one block.
class CellGrid {
public:
    CellGrid(const SheetCells& cells, const SheetSource& source, uint32_t rowBefore, bool commaIsSet)
        : cells_(cells), source_(source), layout_(source.layout), rowBefore_(rowBefore),
          commaIsSet_(commaIsSet) {
        for (uint32_t row = 0; row < cells.rows.size(); ++row) {
            if (cells.rows[row].number >= layout_.firstRow && isGood(row))
                good_.push_back(row);
        }
        grid_.resize(good_.size() * layout_.names.size());
        for (size_t row = 0; row < good_.size(); ++row) {
            for (const SheetCell& cell : cells.cellsOf(good_[row])) {
                if (layout_.holds(cell))
                    grid_[(cell.column - layout_.firstColumn) * good_.size() + row] = &cell;
            }
        }
    }

    ScanResult read(const CellTypes& types, size_t file, const std::vector<size_t>& columns,
                    const std::string& fileName) {
        // A row's number is the one that the sheet shows.
        auto offsets = std::make_shared<RowList>();
        for (const uint32_t row : good_)
            offsets->push_back(cells_.rows[row].number - rowBefore_);
        ScanResult result{{{}, good_.size(), {rowBefore_, offsets}}};
        RowErrors unconverted;
        for (const size_t column : columns)
            result.rows.columns.push_back(types.read(file, column, good_.size(), unconverted,
                                                     [this](Column& cells, size_t at) { fill(cells, at); }));
        for (const RowError& error : unconverted.inRowOrder())
            addBadRow(good_[error.row], error.message);
        result.rows = without(result.rows, unconverted.rows());
        badRows_.moveInto(result, fileName, fmt::format("sheet {}, row", inQuotes(source_.sheet.name)));
        return result;
    }

private:
    bool isGood(uint32_t row) {
        for (const SheetCell& cell : cells_.cellsOf(row)) {
            const bool isOutside = !layout_.holds(cell) && !cell.isBlank();
            if (!isOutside && cell.kind != SheetCell::Kind::Uncalculated) [[likely]]
                continue;
            addBadRow(row,
                      fmt::format("cell {}{} {}", columnLetters(cell.column), cells_.rows[row].number,
                                  isOutside ? "lies outside the table's columns. Give its column a header, "
                                              "or leave it out with \"range\"."
                                            : "has a formula whose value was never saved. Open the "
                                              "workbook and save it again."));
            return false;
        }
        return true;
    }

    void addBadRow(uint32_t row, std::string problem) {
        constexpr size_t mostBytesShown = 1 << 16;
        std::string text;
        for (const SheetCell& cell : cells_.cellsOf(row)) {
            if (text.size() < mostBytesShown)
                (text += text.empty() ? "" : "\t") += cell.text;
        }
        const uint32_t number = cells_.rows[row].number;
        badRows_.add(number - rowBefore_, number, text, std::move(problem));
    }

    void fill(Column& column, size_t position) const {
        column.holdTextOf(*cells_.memory);
        const bool ofNumbers = isNumber(column.type().type);
        const bool respellsStored = ofNumbers && column.type().spelling.decimalMark != '.';
        const bool respellsText = ofNumbers && source_.hasStoredNumbers[position];
        for (size_t row = 0; row < good_.size(); ++row) {
            const SheetCell* cell = grid_[position * good_.size() + row];
            column.nulls()[row] = !cell;
            if (!cell)
                column.texts()[row] = {};
            else if (cell->kind == SheetCell::Kind::Number)
                column.texts()[row] = respellsStored ? inSpellingOf(column, cell->text) : cell->text;
            else
                column.texts()[row] = respellsText ? asIfStored(column, cell->text) : cell->text;
        }
    }

    /// Stored numbers and numbers in text may share a column, which has only one spelling.
    static std::string_view inSpellingOf(Column& column, std::string_view standard) {
        const Spelling& spelling = column.type().spelling;
        std::string text(standard);
        if (spelling.decimalMark == ',')
            std::ranges::replace(text, '.', ',');
        else if (isAmbiguous(text, Type::Decimal, spelling))
            text += '0'; // 1.2340 cannot be a thousand
        return column.keepText(text);
    }

    std::string_view asIfStored(Column& column, std::string_view text) const {
        Decimal number{};
        char standard[maxSpelledSize];
        if (isDigitCode(text) ||
            !parseDecimal(text, commaIsSet_ ? Spelling{',', true} : column.type().spelling, number))
            return text;
        return inSpellingOf(column, {standard, writeValue(standard, number)});
    }

    const SheetCells& cells_;
    const SheetSource& source_;
    const SheetLayout& layout_;
    uint32_t rowBefore_;
    bool commaIsSet_;
    RowList good_;
    /// Column by column; null where a cell is empty.
    std::vector<const SheetCell*> grid_;
    BadRows badRows_;
};

std::string oneOfSheets(const std::vector<std::string>& names) {
    constexpr size_t mostNamed = 5;
    std::vector<std::string> quoted;
    quoted.reserve(mostNamed + 1);
    for (size_t sheet = 0; sheet < std::min(names.size(), mostNamed + 1); ++sheet)
        quoted.push_back(sheet < mostNamed ? inQuotes(names[sheet]) : "another");
    return fmt::to_string(fmt::join(quoted, " or "));
}

class SheetTable : public FileTable {
public:
    SheetTable(const Json& settings, std::vector<std::string> paths, const std::string& table)
        : FileTable(settings, std::move(paths)), range_(settings["range"].text()), types_(settings),
          commaIsSet_(settings["decimalMark"].text() == ","), hasHeader_(settings["header"].isTrue()) {
        const bool isChosen = !settings["sheet"].text().empty() || !table.empty();
        forEachFile([&](size_t file) -> Completion {
            return
                [this, file, isChosen, head = examine(file, settings, table)] { add(file, head, isChosen); };
        });
        if (types_.schema().empty()) {
            const SheetSource& first = sources_.front();
            throw RunError("sheet {} of {} is empty{}, so its columns are unknown. {}",
                           inQuotes(first.sheet.name), title(),
                           settings["range"].text().empty() ? "" : " in that range",
                           isChosen || first.otherSheets.empty()
                               ? "Check \"sheet\" and \"range\"."
                               : fmt::format("Set \"sheet\" to {}.", oneOfSheets(first.otherSheets)));
        }
        settleColumns(types_, settings);
    }

    std::optional<uint64_t> estimatedRows() const override { return estimatedRows_; }

    std::vector<std::string> decisions() const override {
        std::vector<std::string> lines = types_.decisions();
        const SheetSource& first = *std::ranges::find_if(
            sources_, [](const SheetSource& source) { return !source.layout.names.empty(); });
        const SheetLayout& layout = first.layout;
        lines.insert(lines.begin(), fmt::format("sheet {}, columns {} to {}, data from row {}",
                                                inQuotes(first.sheet.name), columnLetters(layout.firstColumn),
                                                columnLetters(layout.firstColumn + layout.names.size() - 1),
                                                layout.firstRow));
        return lines;
    }

private:
    class SheetScan : public Scan {
    public:
        SheetScan(const SheetTable& table, size_t file, std::vector<size_t> columns, const Tuning& tuning)
            : table_(table), source_(table.sources_[file]), file_(file), columns_(std::move(columns)),
              workbook_(table.openFile(file)),
              reader_(workbook_, source_.sheet.part,
                      source_.context && tuning.rewrites ? source_.context
                                                         : workbook_.loadContext(tuning.rewrites),
                      table.range_, blockBytesFor(tuning), tuning.rewrites) {}

        Task next() override {
            std::optional<SheetBlock> block = reader_.next();
            if (!block)
                return {};
            return [this, block = std::move(*block)] { return read(block); };
        }

        std::optional<double> progress() const override { return reader_.progress(); }

    private:
        /// Empty cells take no XML, so the blocks of a wide table are smaller.
        size_t blockBytesFor(const Tuning& tuning) const {
            return std::min(
                {tuning.batchRows * 128, size_t{512} << 10, (64 << 20) / (table_.schema().size() + 1)});
        }

        ScanResult read(const SheetBlock& block) const {
            const SheetCells cells = reader_.parse(block);
            ScanResult result = CellGrid(cells, source_, block.rowBefore, table_.commaIsSet_)
                                    .read(table_.types_, file_, columns_, workbook_.archive().name());
            const CellRange& range = table_.range_;
            const int64_t above = std::max(block.rowBefore, range.first.row - 1);
            const int64_t last = std::min(block.lastRow, range.last.row);
            const bool holdsHeader = table_.hasHeader_ && above + 1 < source_.layout.firstRow &&
                                     source_.layout.firstRow <= last + 1;
            result.skipped = std::max<int64_t>(last - above, 0) - result.rows.rows - result.badRows.rows -
                             (holdsHeader ? 1 : 0);
            return result;
        }

        const SheetTable& table_;
        const SheetSource& source_;
        size_t file_;
        std::vector<size_t> columns_;
        Workbook workbook_;
        SheetReader reader_;
    };

    /// What the start of one sheet shows.
    struct Head {
        SheetSource source;
        CellTypes::Sample sample;
        uint64_t estimatedRows = 0;
        /// Empty unless the sample reaches the end.
        std::string lastRowStart;
    };

    std::unique_ptr<Scan> scanFile(size_t file, const std::vector<size_t>& columns,
                                   const RunContext& run) const override {
        return std::make_unique<SheetScan>(*this, file, columns, run.tuning);
    }

    std::string placeInFile(size_t file, uint64_t rowNumber) const override {
        return fmt::format("row {} of sheet {}", rowNumber, inQuotes(sources_[file].sheet.name));
    }

    Head examine(size_t file, const Json& settings, const std::string& table) const {
        constexpr size_t mostCells = 4'000'000;
        const Workbook workbook(openFile(file));
        const std::string& wanted = settings["sheet"].text();
        Head head{{workbook.findSheet(wanted.empty() && workbook.sheets().size() > 1 ? table : wanted)}};
        SheetSource& source = head.source;
        for (const SheetEntry& other : workbook.sheets()) {
            if (!other.hidden && !other.part.empty() && other.name != source.sheet.name)
                source.otherSheets.push_back(other.name);
        }
        const std::shared_ptr<const CellContext> context = workbook.loadContext(true);
        source.context = isPattern() ? nullptr : context;

        SheetReader reader(workbook, source.sheet.part, context, range_, 256 << 10, true);
        const size_t mostRows = std::max(sampleRowsOf(file), rowsExamined);
        std::deque<SheetCells> blocks;
        std::vector<SheetRowCells> rows;
        size_t cells = 0;
        for (std::optional<SheetBlock> block;
             rows.size() <= mostRows && cells < mostCells && (block = reader.next());) {
            const SheetCells& found = blocks.emplace_back(reader.parse(*block));
            for (size_t row = 0; row < found.rows.size(); ++row)
                rows.emplace_back(found.rows[row].number, found.cellsOf(row));
            cells += found.cells.size();
            if (found.rows.empty())
                blocks.pop_back();
        }
        head.estimatedRows = std::min<uint64_t>(extrapolate(rows.size(), reader.progress()).value_or(0),
                                                range_.last.row - range_.first.row + 1);
        if (rows.size() > 1 && rows.size() <= mostRows && cells < mostCells)
            head.lastRowStart = rows.back().second.front().text;
        rows.resize(std::min(rows.size(), mostRows + 1));
        source.layout = findSheetLayout(rows, range_, hasHeader_);
        head.sample = sampleOf(rows, source.layout);
        for (const ColumnEvidence& column : head.sample)
            source.hasStoredNumbers.push_back(column.hasStoredNumbers());
        return head;
    }

    CellTypes::Sample sampleOf(std::span<const SheetRowCells> rows, const SheetLayout& layout) const {
        CellTypes::Sample sample = types_.startSample(layout.names.size());
        for (const auto& [number, cells] : rows) {
            for (const SheetCell& cell : cells.first(number < layout.firstRow ? 0 : cells.size())) {
                if (!layout.holds(cell) || cell.kind == SheetCell::Kind::Uncalculated ||
                    !types_.isEvidence(cell.text))
                    continue;
                ColumnEvidence& evidence = sample[cell.column - layout.firstColumn];
                if (cell.kind == SheetCell::Kind::Number)
                    evidence.addStoredNumber(cell.text);
                else if (cell.kind == SheetCell::Kind::Failure)
                    evidence.addFailure();
                else
                    evidence.addFormatted(cell.text);
            }
        }
        return sample;
    }

    void add(size_t file, const Head& head, bool isChosen) {
        const SheetSource& source = sources_.emplace_back(head.source);
        const SheetLayout& layout = source.layout;
        types_.addFile(layout.names, head.sample, false, paths()[file]);
        estimatedRows_ += head.estimatedRows;
        if (const std::optional<std::string> remark = remarkOnLastRow(head.lastRowStart))
            noteOmission(file, "total", *remark);
        if (!layout.title.empty())
            noteOmission(
                file, "title",
                fmt::format("takes row {} as the header and skips {} above it, unless \"range\" is set",
                            layout.firstRow - 1, inQuotes(layout.title)));
        if (!source.otherSheets.empty() && !isChosen)
            noteOmission(file, "sheet",
                         fmt::format("reads only {}, the first of {} sheets, unless \"sheet\" names {}",
                                     inQuotes(source.sheet.name), source.otherSheets.size() + 1,
                                     oneOfSheets(source.otherSheets)));
    }

    CellRange range_;
    CellTypes types_;
    bool commaIsSet_;
    bool hasHeader_;
    std::vector<SheetSource> sources_;
    uint64_t estimatedRows_ = 0;
};

}

TablePtr openSheets(const Json& settings, std::vector<std::string> paths, const std::string& table) {
    return std::make_shared<SheetTable>(settings, std::move(paths), table);
}

}
