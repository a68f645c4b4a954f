#include "connections/formats/excel/module/cell_grid.h"

#include "connections/formats/bad_rows.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

/// Makes rows of the cells of one block.
class CellGrid {
public:
    CellGrid(const SheetCells& cells, const SheetSource& source, uint32_t rowBefore,
             const SheetExceptions& exceptions)
        : cells_(cells), source_(source), layout_(source.layout), rowBefore_(rowBefore) {
        const bool skipsHeaders = !source.keepsExtraRows();
        for (uint32_t row = 0; row < cells.rows.size(); ++row) {
            const uint32_t number = cells.rows[row].number;
            const bool isExtra = number < layout_.firstRow || number > layout_.lastRow ||
                                 (exceptions.extraRows && exceptions.extraRows->has(number)) ||
                                 (skipsHeaders && source.repeatsHeader(cells.cellsOf(row)));
            if (!isExtra && isGood(row, exceptions))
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
            result.rows.columns.push_back(types.read(
                file, column, good_.size(), unconverted,
                [this](Column& cells, size_t at) { fill(cells, at); },
                [this](size_t at, size_t row) { return isString(at, row); }));
        for (const RowError& error : unconverted.inRowOrder())
            addBadRow(good_[error.row], error.message);
        result.rows = without(result.rows, unconverted.rows());
        badRows_.moveInto(result, fileName, fmt::format("sheet {}, row", inQuotes(source_.sheet.name)));
        return result;
    }

private:
    bool isGood(uint32_t row, const SheetExceptions& exceptions) {
        const uint32_t number = cells_.rows[row].number;
        bool hasCells = false;
        for (const SheetCell& cell : cells_.cellsOf(row)) {
            if (!layout_.holds(cell)) {
                if (!cell.isBlank())
                    exceptions.onOutsideCell(number, cell);
            } else if (source_.isUncalculated(cell)) {
                addBadRow(row, fmt::format("cell {}{} has a formula whose value was never saved. Open the "
                                           "workbook, have it calculated and save it again.",
                                           columnLetters(cell.column), number));
                return false;
            } else {
                hasCells = true;
            }
        }
        return hasCells;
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
        for (size_t row = 0; row < good_.size(); ++row) {
            const SheetCell* cell = grid_[position * good_.size() + row];
            column.nulls()[row] = !cell;
            column.texts()[row] = cell ? cell->text : std::string_view();
        }
    }

    bool isString(size_t position, size_t row) const {
        const SheetCell* cell = grid_[position * good_.size() + row];
        return cell && cell->kind == SheetCell::Kind::String;
    }

    const SheetCells& cells_;
    const SheetSource& source_;
    const SheetLayout& layout_;
    uint32_t rowBefore_;
    RowList good_;
    /// Column by column; null where a cell is empty.
    std::vector<const SheetCell*> grid_;
    BadRows badRows_;
};

}

ScanResult readSheetRows(const SheetCells& cells, uint32_t rowBefore, const SheetSource& source,
                         const SheetExceptions& exceptions, const CellTypes& types, size_t file,
                         const std::vector<size_t>& columns, const std::string& fileName) {
    return CellGrid(cells, source, rowBefore, exceptions).read(types, file, columns, fileName);
}

}
