#include "connections/formats/excel/module/sheet_source.h"

#include "connections/formats/inference/extra_row_finder.h"
#include "connections/formats/inference/table_words.h"
#include "connections/formats/inference/unusual_rows.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

constexpr size_t surveyBlockBytes = 128 << 10;

/// Calls `visit` with each row of data, first as it is stored and then with its merged cells.
template <class Visit>
void forEachRow(SheetReader& reader, const SheetSource& source, MergedCells& merged, Visit visit) {
    while (const std::optional<SheetBlock> block = reader.next()) {
        const SheetCells stored = reader.parse(*block);
        merged.learn(stored);
        SheetCells filled = stored;
        merged.fill(filled);
        for (size_t row = 0; row < stored.rows.size(); ++row) {
            if (stored.rows[row].number >= source.layout.firstRow)
                visit(stored.rows[row].number, stored.cellsOf(row), filled.cellsOf(row));
        }
    }
}

/// Adds the numbers of the rows that are unusual to `unusual`, if it is given.
SheetSurvey survey(const Workbook& workbook, const std::shared_ptr<const CellContext>& context,
                   const SheetSource& source, std::span<const CellRange> merges, bool seeksExtraRows,
                   std::vector<uint64_t>* unusual) {
    SheetSurvey found{MergedCells(merges)};
    seeksExtraRows = seeksExtraRows && !source.keepsExtraRows();
    if (merges.empty() && !seeksExtraRows)
        return found;
    const SheetLayout& layout = source.layout;
    SheetReader reader(workbook, source.sheet.part, context, source.range, surveyBlockBytes, true);
    ExtraRowFinder finder(layout.header, layout.names.size(), "row", source.skip);
    std::vector<std::string_view> texts;
    uint32_t previous = layout.firstRow - 1;
    forEachRow(reader, source, found.merged,
               [&](uint32_t number, std::span<const SheetCell> stored, std::span<const SheetCell> cells) {
                   if (!seeksExtraRows)
                       return;
                   layout.spread(cells, texts);
                   finder.add({number, texts, number > previous + 1,
                               std::ranges::any_of(stored, &SheetCell::sumsColumn),
                               std::ranges::any_of(stored, &SheetCell::restatesColumn)});
                   previous = number;
                   if (unusual && source.isUnusual(stored))
                       unusual->push_back(number);
               });
    if (unusual)
        unusual->push_back(previous);
    found.extraRows = finder.finish();
    found.mergedAmounts = found.merged.findAmounts({layout.firstColumn, layout.firstRow});
    return found;
}

}

std::string SheetSource::whyUnitDiffers(const SheetCell& cell, uint32_t row, const CellContext& shown) const {
    return fmt::format(
        "cell {}{}: it is shown in {}, and an earlier cell of its column in {}, so a sum would mix "
        "them. To read the bare numbers, make the column \"decimal\" in \"types\".",
        columnLetters(cell.column), row, shown.units[cell.unit - 1], shown.units[units.at(cell.column) - 1]);
}

bool SheetSource::repeatsHeader(std::span<const SheetCell> row) const {
    const SheetCell& first = row.front();
    if (layout.header.empty() || !layout.holds(first) ||
        first.text != layout.header[first.column - layout.firstColumn])
        return false;
    std::vector<std::string_view> texts;
    return layout.spread(row, texts) && rowflow::repeatsHeader(texts, layout.header);
}

bool SheetSource::isUnusual(std::span<const SheetCell> row) const {
    // A declared table has no merged cells, and ends above any footer.
    return (row.size() < layout.names.size() && !table) ||
           std::ranges::any_of(row, &SheetCell::mayBeSummary) ||
           (row.front().kind == SheetCell::Kind::String &&
            (labelOf(row.front().text) == RowLabel::Total || repeatsHeader(row)));
}

bool SheetSource::isUnusualAsLast(std::span<const SheetCell> row) const {
    std::vector<std::string_view> last;
    std::vector<std::string_view> other;
    layout.spread(row, last);
    return endsUnusually(firstRows.size() + 1, layout.names.size(),
                         [&](size_t back) -> std::span<const std::string_view> {
                             if (back == 0)
                                 return last;
                             other.assign(firstRows[back - 1].begin(), firstRows[back - 1].end());
                             return other;
                         });
}

SheetEnding::SheetEnding(SheetReader& reader, const SheetSource& source) {
    // Rows that only have a style may follow the last one by the thousand.
    const auto hasValues = [](std::string_view xml) {
        return xml.rfind("v>") != std::string_view::npos || xml.rfind("is>") != std::string_view::npos;
    };
    std::deque<SheetBlock> lastBlocks;
    while (std::optional<SheetBlock> block = reader.next()) {
        if (hasValues(block->xml))
            lastBlocks.push_back(std::move(*block));
        if (lastBlocks.size() > 2)
            lastBlocks.pop_front();
    }
    for (; !lastBlocks.empty() && lastCells.rows.empty(); lastBlocks.pop_back())
        lastCells = reader.parse(lastBlocks.back());
    if (!source.table)
        merges = reader.readMerges();
}

SheetSurvey surveySheet(const Workbook& workbook, const std::shared_ptr<const CellContext>& context,
                        const SheetSource& source, std::span<const CellRange> merges, bool seeksExtraRows) {
    return survey(workbook, context, source, merges, seeksExtraRows, nullptr);
}

SheetSurvey surveySheetLate(const Workbook& workbook, const std::shared_ptr<const CellContext>& context,
                            const SheetSource& source) {
    SheetReader reader(workbook, source.sheet.part, context, source.range, surveyBlockBytes, true);
    const SheetEnding ending(reader, source);
    const SheetCells& last = ending.lastCells;
    const bool hasCause = !last.rows.empty() && source.isUnusualAsLast(last.cellsOf(last.rows.size() - 1));
    std::vector<uint64_t> unusual;
    SheetSurvey found = survey(workbook, context, source, ending.merges, hasCause, &unusual);
    for (const uint64_t number : found.extraRows.numbers) {
        if (!std::ranges::binary_search(unusual, number))
            throw RunError("{}, sheet {}, row {}: the row is no data, which only the sheet's end showed. Set "
                           "\"skip\" to true to look for such rows before reading, or to false to keep them.",
                           workbook.archive().name(), inQuotes(source.sheet.name), number);
    }
    return found;
}

}
