#pragma once

#include "connections/formats/excel/module/cell_range.h"
#include "connections/formats/excel/module/workbook.h"
#include "connections/formats/excel/module/xml_blocks.h"
#include "runtime/text/ascii.h"

namespace rowflow {

struct SheetCell {
    enum class Kind : uint8_t {
        String,
        /// A date, a time, a bool or a code, as it is spelled.
        Formatted,
        Number,
        /// Such as #DIV/0!.
        Failure,
        /// A formula that no program has calculated yet.
        Uncalculated,
    };

    /// What a formula has as its saved value.
    enum class Formula : uint8_t { None, Zero, Other };

    std::string_view text;
    uint32_t column;
    Kind kind;
    Formula formula = Formula::None;
    /// Its formula adds up cells above it.
    bool sumsColumn = false;
    /// It takes their mean, or some of them from others, or the like.
    bool restatesColumn = false;
    /// As in `CellContext::unitOfStyle`.
    uint8_t unit = 0;

    bool mayBeSummary() const { return sumsColumn || restatesColumn; }
    bool isBlank() const { return trimAscii(text).empty(); }
};

/// The cells of some rows, as far as they lie in the range and are not empty.
struct SheetCells {
    struct Row {
        uint32_t number;
        /// Where its cells end.
        uint32_t end;
    };

    std::vector<SheetCell> cells;
    /// Only those with more than spaces in them.
    std::vector<Row> rows;
    /// Keeps the texts alive.
    std::shared_ptr<Column> memory;

    std::span<const SheetCell> cellsOf(size_t row) const {
        const size_t begin = row == 0 ? 0 : rows[row - 1].end;
        return {cells.data() + begin, rows[row].end - begin};
    }
};

/// The XML of whole rows: those after `rowBefore`, up to `lastRow`.
struct SheetBlock {
    std::string xml;
    uint32_t rowBefore;
    uint32_t lastRow;
};

/// One pass over a sheet, which ends once it is past the range. Its methods throw RunError.
class SheetReader {
public:
    /// It does not outlive the workbook. `quick` off takes the plain parser.
    SheetReader(const Workbook& workbook, const std::string& part, std::shared_ptr<const CellContext> context,
                const CellRange& range, size_t blockBytes, bool quick);

    std::optional<SheetBlock> next();
    std::optional<double> progress() const { return blocks_.progress(); }

    const XmlBlocks& blocks() const { return blocks_; }

    /// Passes over the rows that are left. Gives the merged ranges that span rows.
    std::vector<CellRange> readMerges();

    /// Any thread may call it.
    SheetCells parse(const SheetBlock& block) const;

private:
    uint32_t lastRowOf(std::string_view xml) const;

    XmlBlocks blocks_;
    std::shared_ptr<const CellContext> context_;
    CellRange range_;
    bool quick_;
    uint32_t rowsCut_ = 0;
};

}
