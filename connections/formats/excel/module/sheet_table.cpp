#include "connections/formats/excel/module/sheet_table.h"

#include "connections/formats/excel/module/cell_grid.h"
#include "connections/formats/excel/module/sheet_head.h"
#include "connections/formats/file_table.h"
#include "connections/formats/inference/table_words.h"
#include "runtime/text/utf8.h"
#include "runtime/values/amount_text.h"

#include <algorithm>

namespace rowflow {
namespace {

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
        : FileTable(settings, std::move(paths)), types_(settings), givenTypes_(settings["types"]) {
        const bool isChosen = !settings["sheet"].text().empty() || !table.empty();
        forEachFile([&](size_t file) -> Completion {
            SheetHead head =
                examineSheet(Workbook(openFile(file)), settings, table, types_, sampleRowsOf(file));
            if (isPattern())
                head.source.context.reset();
            return [this, file, isChosen, head = std::move(head)] { add(file, head, isChosen); };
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

    std::string refusalOf(size_t column) const override {
        std::string units;
        for (size_t file = 0; file < sources_.size(); ++file) {
            const SheetSource& source = sources_[file];
            for (const auto& [onSheet, sentence] : source.mixedUnits) {
                if (equalIgnoringAsciiCase(nameOn(source, onSheet), schema()[column].name) &&
                    !hasGivenType(source, onSheet))
                    return aboutFile(file, sentence);
            }
            for (const auto& [onSheet, unit] : source.unitNames) {
                if (equalIgnoringAsciiCase(nameOn(source, onSheet), schema()[column].name) &&
                    !hasGivenType(source, onSheet))
                    addUnits(units, unit);
            }
            if (areSeveralUnits(units))
                return aboutFile(file,
                                 fmt::format("column {} is in {} in this and the earlier files. Read each "
                                             "kind by itself, or make it \"decimal\" with \"types\".",
                                             inQuotes(schema()[column].name), describeUnits(units)));
        }
        return FileTable::refusalOf(column);
    }

    std::vector<std::string> decisions() const override {
        std::vector<std::string> lines = shapeDecisions();
        std::ranges::copy(types_.decisions(), std::back_inserter(lines));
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
              context_(source_.context && tuning.rewrites ? source_.context
                                                          : workbook_.loadContext(tuning.rewrites)),
              range_(rangeToCount(source_)), reader_(workbook_, source_.sheet.part, context_, range_,
                                                     blockBytesFor(tuning), tuning.rewrites) {}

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

        /// The rows around a declared table are skipped, unlike those around the setting `range`.
        static CellRange rangeToCount(const SheetSource& source) {
            CellRange range = source.range;
            if (source.table) {
                range.first.row = 1;
                range.last.row = UINT32_MAX;
            }
            return range;
        }

        ScanResult read(const SheetBlock& block) const {
            SheetCells cells = reader_.parse(block);
            const SheetSurvey* survey = source_.survey ? source_.survey.get() : surveyIfNeeded(cells);
            if (survey) {
                survey->merged.fill(cells);
                checkMergedAmounts(*survey);
            }
            if (context_->units.size() > 1)
                checkUnits(cells, survey);
            if (source_.table)
                checkRowAfterTable(cells, *source_.table);
            const auto onOutsideCell = [this](uint32_t row, const SheetCell& cell) {
                table_.noteDoubt(
                    file_, row, "unnamed cell",
                    fmt::format("cell {}{}: {} is left out, since its column has no name, and nothing "
                                "in its first rows. Give the column a header to read it.",
                                columnLetters(cell.column), row, inQuotes(cell.text)));
            };
            ScanResult result = readSheetRows(cells, block.rowBefore, source_,
                                              {survey ? &survey->extraRows : nullptr, onOutsideCell},
                                              table_.types_, file_, columns_, workbook_.archive().name());
            const int64_t above = std::max(block.rowBefore, range_.first.row - 1);
            const int64_t last = std::min(block.lastRow, range_.last.row);
            const bool holdsHeader = above < source_.layout.headerRow && source_.layout.headerRow <= last;
            result.skipped = std::max<int64_t>(last - above, 0) - result.rows.rows - result.badRows.rows -
                             (holdsHeader ? 1 : 0);
            return result;
        }

        /// Only rows that ask for the survey depend on it, so it does not matter how they fall into blocks.
        const SheetSurvey* surveyIfNeeded(const SheetCells& cells) const {
            const SheetLayout& layout = source_.layout;
            std::span<const SheetCell> last;
            bool isNeeded = false;
            for (size_t row = 0; row < cells.rows.size() && !isNeeded; ++row) {
                if (cells.rows[row].number >= layout.firstRow && cells.rows[row].number <= layout.lastRow) {
                    last = cells.cellsOf(row);
                    isNeeded = source_.isUnusual(last);
                }
            }
            if (!isNeeded && (last.empty() || !source_.isUnusualAsLast(last)))
                return nullptr;
            const std::lock_guard lock(mutex_);
            if (!lateSurvey_)
                lateSurvey_ = surveySheetLate(Workbook(table_.openFile(file_)), context_, source_);
            table_.checkExtraRows(file_, lateSurvey_->extraRows);
            return &*lateSurvey_;
        }

        bool reads(uint32_t column) const {
            const std::vector<std::string>& names = source_.layout.names;
            const size_t position = column - source_.layout.firstColumn;
            return position < names.size() && std::ranges::any_of(columns_, [&](size_t read) {
                       return equalIgnoringAsciiCase(table_.schema()[read].name, names[position]);
                   });
        }

        void checkMergedAmounts(const SheetSurvey& survey) const {
            for (const auto& [column, row] : survey.mergedAmounts) {
                if (reads(column))
                    table_.noteDoubt(
                        file_, row, "merged amount",
                        fmt::format("cell {}{}: its number stands in each of the rows that it is merged "
                                    "over, so a sum counts it more than once. To count it once, unmerge it.",
                                    columnLetters(column), row));
            }
        }

        void checkUnits(const SheetCells& cells, const SheetSurvey* survey) const {
            const SheetLayout& layout = source_.layout;
            for (size_t row = 0; row < cells.rows.size(); ++row) {
                const uint32_t number = cells.rows[row].number;
                if (number < layout.firstRow || number > layout.lastRow ||
                    (survey && survey->extraRows.has(number)))
                    continue;
                for (const SheetCell& cell : cells.cellsOf(row)) {
                    const auto usual = cell.unit == 0 ? source_.units.end() : source_.units.find(cell.column);
                    if (usual != source_.units.end() && usual->second != cell.unit &&
                        !source_.mixedUnits.contains(cell.column) &&
                        !table_.hasGivenType(source_, cell.column))
                        throw RunError(
                            "{}", table_.aboutFile(file_, source_.whyUnitDiffers(cell, number, *context_)));
                }
            }
        }

        /// Libraries add rows under a table without growing it.
        void checkRowAfterTable(const SheetCells& cells, const DeclaredTable& table) const {
            const uint32_t number = table.range.last.row + 1;
            const auto row = std::ranges::lower_bound(cells.rows, number, {}, &SheetCells::Row::number);
            if (row == cells.rows.end() || row->number != number || table.totalsRows > 0)
                return;
            const std::span<const SheetCell> own = cells.cellsOf(row - cells.rows.begin());
            if (own.size() * 2 > source_.layout.names.size() && labelOf(own.front().text) == RowLabel::None &&
                std::ranges::none_of(own, &SheetCell::mayBeSummary))
                table_.noteDoubt(
                    file_, number, "after table",
                    fmt::format("row {}: it may be data, but is left out, since the table {} ends "
                                "above it. Set \"range\" to the cells to read.",
                                number, inQuotes(table.name)));
        }

        const SheetTable& table_;
        const SheetSource& source_;
        size_t file_;
        std::vector<size_t> columns_;
        Workbook workbook_;
        std::shared_ptr<const CellContext> context_;
        CellRange range_;
        SheetReader reader_;
        mutable std::mutex mutex_;
        mutable std::optional<SheetSurvey> lateSurvey_;
    };

    std::unique_ptr<Scan> scanPiece(const FilePiece& piece, const std::vector<size_t>& columns,
                                    const RunContext& run) const override {
        return std::make_unique<SheetScan>(*this, piece.file, columns, run.tuning);
    }

    std::string placeInFile(size_t file, uint64_t rowNumber) const override {
        return fmt::format("row {} of sheet {}", rowNumber, inQuotes(sources_[file].sheet.name));
    }

    static const std::string& nameOn(const SheetSource& source, uint32_t column) {
        return source.layout.names.at(column - source.layout.firstColumn);
    }

    bool hasGivenType(const SheetSource& source, uint32_t column) const {
        return std::ranges::any_of(givenTypes_.members(), [&](const Json::Member& member) {
            return equalIgnoringAsciiCase(member.key, nameOn(source, column));
        });
    }

    void add(size_t file, const SheetHead& head, bool isChosen) {
        const SheetSource& source = sources_.emplace_back(head.source);
        types_.addFile(source.layout.names, head.sample, false, paths()[file]);
        estimatedRows_ += head.estimatedRows;
        noteStart(file, source.layout.notes);
        if (source.survey)
            noteExtraRows(file, source.survey->extraRows);
        if (!source.otherSheets.empty() && !isChosen)
            noteOmission(file, "sheet",
                         fmt::format("reads only {}, {} of {} sheets, unless \"sheet\" names {}",
                                     inQuotes(source.sheet.name), head.isFirstSheet ? "the first" : "one",
                                     source.otherSheets.size() + 1, oneOfSheets(source.otherSheets)));
    }

    CellTypes types_;
    Json givenTypes_;
    std::vector<SheetSource> sources_;
    uint64_t estimatedRows_ = 0;
};

}

TablePtr openSheets(const Json& settings, std::vector<std::string> paths, const std::string& table) {
    return std::make_shared<SheetTable>(settings, std::move(paths), table);
}

}
