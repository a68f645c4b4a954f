#pragma once

#include "connections/formats/excel/module/merged_cells.h"
#include "connections/formats/excel/module/sheet_layout.h"
#include "connections/formats/inference/extra_rows.h"

namespace rowflow {

/// What only a pass over the whole sheet shows.
struct SheetSurvey {
    MergedCells merged;
    ExtraRows extraRows;
    /// As `MergedCells::findAmounts` gives them.
    std::map<uint32_t, uint32_t> mergedAmounts;
};

/// What binding found out about one workbook.
struct SheetSource {
    SheetEntry sheet;
    /// The names of its others that are not hidden.
    std::vector<std::string> otherSheets;
    /// The one that gave the range.
    std::optional<DeclaredTable> table;
    CellRange range;
    SheetLayout layout;
    /// The setting.
    Json skip;
    /// Its formulas were saved with 0 in place of a value.
    bool hasPlaceholderZeros = false;
    /// Kept for a lone workbook; those of a pattern are loaded again, one at a time.
    std::shared_ptr<const CellContext> context;
    /// Null where the sample is too regular to give cause for one. The scan then makes it if a later row
    /// does.
    std::shared_ptr<const SheetSurvey> survey;
    /// With which later rows are compared.
    std::vector<std::vector<std::string>> firstRows;

    /// By column, the first `SheetCell::unit` of the sample.
    std::map<uint32_t, uint8_t> units;
    /// The same by their names, which hold in other workbooks too.
    std::map<uint32_t, std::string> unitNames;
    /// By column, about the first cell of the sample that has another.
    std::map<uint32_t, std::string> mixedUnits;

    std::string whyUnitDiffers(const SheetCell& cell, uint32_t row, const CellContext& shown) const;
    bool keepsExtraRows() const { return skip == Json(false); }
    bool isUncalculated(const SheetCell& cell) const {
        return cell.kind == SheetCell::Kind::Uncalculated ||
               (hasPlaceholderZeros && cell.formula == SheetCell::Formula::Zero);
    }
    bool repeatsHeader(std::span<const SheetCell> row) const;
    /// Whether the row may be a total, a note or part of a merged cell. Quick enough to ask for each.
    bool isUnusual(std::span<const SheetCell> row) const;
    /// The same by a closer look, for a row that may be the last.
    bool isUnusualAsLast(std::span<const SheetCell> row) const;
};

/// What stands after the rows that a reader has given so far.
struct SheetEnding {
    /// Inflates the rest of the sheet, and parses only its last rows.
    SheetEnding(SheetReader& reader, const SheetSource& source);

    std::vector<CellRange> merges;
    /// Without rows if there were no more.
    SheetCells lastCells;
};

/// Reads the sheet once more, if it has `merges` or there is cause to look for extra rows.
SheetSurvey surveySheet(const Workbook& workbook, const std::shared_ptr<const CellContext>& context,
                        const SheetSource& source, std::span<const CellRange> merges, bool seeksExtraRows);

/// The survey of a sheet that binding made none of. Throws RunError if it finds an extra row that the scan
/// may already have taken for data.
SheetSurvey surveySheetLate(const Workbook& workbook, const std::shared_ptr<const CellContext>& context,
                            const SheetSource& source);

}
