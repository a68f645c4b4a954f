#include "connections/formats/excel/module/sheet_head.h"

#include "connections/formats/inference/table_words.h"
#include "connections/formats/inference/unusual_rows.h"
#include "runtime/text/utf8.h"

#include <algorithm>
#include <deque>
#include <set>

namespace rowflow {
namespace {

using Rows = std::vector<SheetRowCells>;

bool mayBeTotal(const SheetRowCells& row) {
    constexpr size_t mostCellsTried = 3;
    const auto isLabel = [](const SheetCell& cell) {
        return cell.kind == SheetCell::Kind::String && labelOf(cell.text) == RowLabel::Total;
    };
    return std::ranges::any_of(row.second.first(std::min(row.second.size(), mostCellsTried)), isLabel) ||
           std::ranges::any_of(row.second, &SheetCell::mayBeSummary);
}

class SheetExaminer {
public:
    SheetExaminer(const Workbook& workbook, std::shared_ptr<const CellContext> context,
                  const SheetEntry& sheet, Json settings)
        : workbook_(workbook), settings_(std::move(settings)) {
        source_.sheet = sheet;
        source_.context = std::move(context);
        source_.skip = settings_["skip"];
        for (const SheetEntry& other : workbook.sheets()) {
            if (!other.hidden && !other.part.empty() && other.name != sheet.name)
                source_.otherSheets.push_back(other.name);
        }
        chooseRange();
    }

    SheetHead examine(const CellTypes& types, size_t sampledRows) {
        SheetReader reader(workbook_, source_.sheet.part, source_.context, source_.range, 256 << 10, true);
        const size_t mostRows = std::max(sampledRows, rowsExamined);
        const bool isWhole = readFirstRows(reader, mostRows);
        listRows();
        const CellRange& range = source_.range;
        const double share = reader.progress().value_or(1);
        head_.estimatedRows = std::min<uint64_t>(
            static_cast<uint64_t>(static_cast<double>(rows_.size()) / std::max(share, 1e-9)),
            range.last.row - range.first.row + 1);
        const auto differInLength = [](const SheetRowCells& a, const SheetRowCells& b) {
            return a.second.size() != b.second.size();
        };
        const bool hasLabels = rows_.size() > 1 && std::any_of(rows_.begin() + 1, rows_.end(), mayBeTotal);
        if (isWhole || hasLabels || source_.skip.isTrue() ||
            (!source_.table && std::ranges::adjacent_find(rows_, differInLength) != rows_.end()))
            survey(SheetEnding(reader, source_),
                   hasLabels || source_.skip.isTrue() || (isWhole && rows_.size() <= rowsExamined));
        else if (findLayout({}); startsUnusually())
            survey(SheetEnding(reader, source_), true);
        rows_.resize(std::min(rows_.size(), mostRows + 1));
        std::erase_if(rows_, [&](const SheetRowCells& row) { return row.first < source_.layout.firstRow; });
        noteTable();
        judgeFormulas();
        takeSample(types);
        return std::move(head_);
    }

private:
    void chooseRange() {
        source_.range = CellRange(settings_["range"].text());
        if (!settings_["range"].text().empty())
            return;
        const std::vector<DeclaredTable> tables = workbook_.tablesOf(source_.sheet);
        tableCount_ = tables.size();
        if (tables.size() != 1)
            return;
        const DeclaredTable& table = source_.table.emplace(tables.front());
        source_.range = table.range;
        source_.range.last.row -= source_.keepsExtraRows() ? 0 : table.totalsRows;
        if (settings_["header"].isNull())
            settings_.set("header", table.hasHeader);
    }

    /// Whether that reached the end.
    bool readFirstRows(SheetReader& reader, size_t mostRows) {
        constexpr size_t mostCells = 4'000'000;
        for (size_t rows = 0, cells = 0; rows <= mostRows && cells < mostCells;) {
            const std::optional<SheetBlock> block = reader.next();
            if (!block)
                return true;
            SheetCells found = reader.parse(*block);
            rows += found.rows.size();
            cells += found.cells.size();
            if (!found.rows.empty())
                blocks_.push_back(std::move(found));
        }
        return false;
    }

    void listRows() {
        rows_.clear();
        for (const SheetCells& block : blocks_) {
            for (size_t row = 0; row < block.rows.size(); ++row)
                rows_.emplace_back(block.rows[row].number, block.cellsOf(row));
        }
    }

    void findLayout(std::span<const CellRange> merges) {
        const std::string place =
            fmt::format("{}, sheet {}", workbook_.archive().name(), inQuotes(source_.sheet.name));
        SheetLayout& layout = source_.layout =
            findSheetLayout(rows_, source_.range, merges, settings_, place);
        source_.firstRows.clear();
        std::vector<std::string_view> texts;
        // The last row is compared with them, so it is never one of them.
        for (size_t row = 0; row + 1 < rows_.size() && source_.firstRows.size() < lastRowsCompared; ++row) {
            if (rows_[row].first < layout.firstRow || !layout.spread(rows_[row].second, texts))
                continue;
            for (std::string_view& text : texts)
                text = text.substr(0, 100);
            source_.firstRows.emplace_back(texts.begin(), texts.end());
        }
    }

    bool startsUnusually() const {
        const auto& rows = source_.firstRows;
        std::vector<std::string_view> first;
        std::vector<std::string_view> other;
        return rowflow::startsUnusually(rows.size(), source_.layout.names.size(),
                                        [&](size_t row) -> std::span<const std::string_view> {
                                            std::vector<std::string_view>& cells = row == 0 ? first : other;
                                            cells.assign(rows[row].begin(), rows[row].end());
                                            return cells;
                                        });
    }

    void survey(const SheetEnding& ending, bool hasCause) {
        MergedCells merged(ending.merges);
        for (SheetCells& block : blocks_) {
            merged.learn(block);
            merged.fill(block);
        }
        listRows();
        findLayout(ending.merges);
        if (rows_.empty())
            return;
        const SheetCells& last = ending.lastCells;
        const std::span<const SheetCell> lastRow =
            last.rows.empty() ? rows_.back().second : last.cellsOf(last.rows.size() - 1);
        hasCause =
            hasCause || mayBeTotal({0, lastRow}) || source_.isUnusualAsLast(lastRow) || startsUnusually();
        const auto found = std::make_shared<const SheetSurvey>(
            surveySheet(workbook_, source_.context, source_, ending.merges, hasCause));
        source_.survey = found;
        // A footer may stand to the left or right of the table, and makes no column.
        if (std::erase_if(rows_, [&](const SheetRowCells& row) { return found->extraRows.has(row.first); }) >
            0)
            source_.layout.fitColumnsTo(rows_, source_.range);
        if (!ending.merges.empty())
            source_.layout.notes.decisions.emplace_back("a merged cell's value stands in each of its rows");
    }

    void noteTable() {
        StartNotes& notes = source_.layout.notes;
        if (tableCount_ > 1)
            throw RunError("{}, sheet {}: it has {} tables. Set \"range\" to the cells to read.",
                           workbook_.archive().name(), inQuotes(source_.sheet.name), tableCount_);
        if (!source_.table)
            return;
        const DeclaredTable& table = *source_.table;
        const CellRange& range = source_.range;
        notes.omissions.emplace_back(
            "table",
            fmt::format("reads the table {}, {}{}:{}{}{}, unless \"range\" is set", inQuotes(table.name),
                        columnLetters(range.first.column), range.first.row, columnLetters(range.last.column),
                        range.last.row, range.last.row < table.range.last.row ? ", without its totals" : ""));
    }

    /// Where any formula has another value than 0, some program has calculated them.
    void judgeFormulas() {
        if (!workbook_.asksToBeCalculated())
            return;
        std::map<uint32_t, uint32_t> firstZeros;
        std::set<uint32_t> calculated;
        for (const auto& [number, cells] : rows_) {
            for (const SheetCell& cell : cells) {
                if (cell.formula == SheetCell::Formula::Zero)
                    firstZeros.emplace(cell.column, number);
                else if (cell.formula == SheetCell::Formula::Other)
                    calculated.insert(cell.column);
            }
        }
        source_.hasPlaceholderZeros = calculated.empty();
        std::erase_if(firstZeros, [&](const auto& zero) { return calculated.contains(zero.first); });
        if (!calculated.empty() && !firstZeros.empty())
            source_.layout.notes.doubt = fmt::format(
                "cell {}{}: all formulas of its column have the value 0, and may never have been calculated. "
                "Open the workbook and save it again.",
                columnLetters(firstZeros.begin()->first), firstZeros.begin()->second);
    }

    void takeSample(const CellTypes& types) {
        const SheetLayout& layout = source_.layout;
        head_.sample = types.startSample(layout.names.size());
        for (const auto& [number, cells] : rows_) {
            if (!source_.keepsExtraRows() && source_.repeatsHeader(cells))
                continue;
            for (const SheetCell& cell : cells) {
                if (!layout.holds(cell) || source_.isUncalculated(cell) || !types.isEvidence(cell.text))
                    continue;
                if (cell.unit != 0 &&
                    source_.units.emplace(cell.column, cell.unit).first->second != cell.unit)
                    source_.mixedUnits.try_emplace(cell.column,
                                                   source_.whyUnitDiffers(cell, number, *source_.context));
                if (cell.unit != 0)
                    source_.unitNames.try_emplace(cell.column, source_.context->units[cell.unit - 1]);
                ColumnEvidence& evidence = head_.sample[cell.column - layout.firstColumn];
                if (cell.kind == SheetCell::Kind::Number)
                    evidence.addStoredNumber(cell.text);
                else if (cell.kind == SheetCell::Kind::Failure)
                    evidence.addFailure();
                else if (cell.kind == SheetCell::Kind::String)
                    evidence.addString(cell.text);
                else
                    evidence.addFormatted(cell.text);
            }
        }
    }

    const Workbook& workbook_;
    Json settings_;
    SheetHead head_;
    SheetSource& source_ = head_.source;
    size_t tableCount_ = 0;
    std::deque<SheetCells> blocks_;
    Rows rows_;
};

/// Null unless the sheets that are not hidden have just one table between them.
const SheetEntry* sheetWithOnlyTable(const Workbook& workbook) {
    const SheetEntry* found = nullptr;
    size_t tables = 0;
    for (const SheetEntry& sheet : workbook.sheets()) {
        const size_t own = sheet.hidden ? 0 : workbook.tablesOf(sheet).size();
        found = own > 0 ? &sheet : found;
        tables += own;
    }
    return tables == 1 ? found : nullptr;
}

}

SheetHead examineSheet(const Workbook& workbook, const Json& settings, const std::string& table,
                       const CellTypes& types, size_t sampledRows) {
    const std::string& setting = settings["sheet"].text();
    const std::string& wanted = setting.empty() && workbook.sheets().size() > 1 ? table : setting;
    const SheetEntry& sheet = workbook.findSheet(wanted);
    const std::shared_ptr<const CellContext> context = workbook.loadContext(true);
    SheetHead head = SheetExaminer(workbook, context, sheet, settings).examine(types, sampledRows);
    // A first sheet with no more than some lines of text is a cover.
    const bool isCover = wanted.empty() && settings["range"].text().empty() && !head.source.table &&
                         head.source.layout.names.size() < 2 &&
                         std::ranges::none_of(head.sample, &ColumnEvidence::hasStoredNumbers) &&
                         head.source.firstRows.size() < lastRowsCompared;
    if (const SheetEntry* other = isCover ? sheetWithOnlyTable(workbook) : nullptr) {
        head = SheetExaminer(workbook, context, *other, settings).examine(types, sampledRows);
        head.isFirstSheet = false;
    }
    return head;
}

}
