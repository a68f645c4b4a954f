#include "connections/csv/csv_table.h"

#include "connections/csv/csv_rows.h"
#include "connections/files/file_table.h"
#include "connections/files/table_header.h"
#include "runtime/text/utf8.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace rowflow {
namespace {

/// With its columns and its output, a block of the default size stays in a core's own cache.
size_t blockBytesFor(size_t batchRows) {
    return std::clamp<size_t>(batchRows * 64, 64, 256 << 10);
}

std::string_view firstTextOfLastRow(const Batch& rows) {
    for (const ColumnPtr& column : rows.columns) {
        if (!column->isNull(rows.rows - 1))
            return column->texts()[rows.rows - 1];
    }
    return {};
}

class CsvTable : public FileTable {
public:
    CsvTable(const Json& settings, std::vector<std::string> paths)
        : FileTable(settings, std::move(paths)), types_(settings) {
        const CsvLayout first = findCsvLayout(*openFile(0), settings);
        forEachFile([&](size_t file) -> Completion {
            const std::shared_ptr<const InputFile> input = openFile(file);
            const bool isLikeFirst = file == 0 || hasCsvLayout(*input, first);
            return [this, file,
                    head = examine(*input, isLikeFirst ? first : findCsvLayout(*input, settings),
                                   sampleRowsOf(file))] { add(file, head); };
        });
        if (types_.schema().empty())
            throw RunError(
                "{} {} no header and no rows, so the columns are unknown. Check what made the file.", title(),
                fileCount() == 1 ? "has" : "have");
        settleColumns(types_, settings);
    }

    std::optional<uint64_t> estimatedRows() const override { return estimatedRows_; }

    std::vector<std::string> decisions() const override {
        std::vector<std::string> lines;
        for (const CsvLayout& layout : layouts_) {
            const std::string line = fmt::format("separator {}{}", inQuotes({&layout.syntax.separator, 1}),
                                                 layout.syntax.padded ? ", with spaces after it" : "");
            if (!layout.names.empty() && std::ranges::count(lines, line) == 0)
                lines.push_back(line);
        }
        std::ranges::copy(types_.decisions(), std::back_inserter(lines));
        return lines;
    }

private:
    class CsvScan : public Scan {
    public:
        CsvScan(const CsvTable& table, const FilePiece& piece, std::vector<size_t> columns,
                const RunContext& run)
            : types_(table.types_), layout_(table.layouts_[piece.file]), file_(piece.file),
              input_(table.openFile(piece.file)), columns_(std::move(columns)),
              linesAbove_(piece.from == 0 ? layout_.skippedLines : 0),
              blocks_(piece.readIn(*input_, run), input_->name(), layout_.syntax,
                      piece.from == 0 ? layout_.data : CsvBlockReader::Start{0, piece.line},
                      blockBytesFor(run.tuning.batchRows), run.tuning.rewrites) {}

        Task next() override {
            std::shared_ptr<const CsvBlock> block = blocks_.next();
            if (!block && linesAbove_ == 0)
                return {};
            return [this, block = std::move(block), linesAbove = std::exchange(linesAbove_, 0)] {
                ScanResult result =
                    block ? readCsvRows(*block, layout_, &types_, file_, columns_, input_->name())
                          : ScanResult();
                result.skipped += linesAbove;
                return result;
            };
        }

        std::optional<double> progress() const override { return blocks_.progress(); }

    private:
        const CellTypes& types_;
        const CsvLayout& layout_;
        size_t file_;
        std::shared_ptr<const InputFile> input_;
        std::vector<size_t> columns_;
        uint64_t linesAbove_;
        CsvBlockReader blocks_;
    };

    /// What the start of one file shows.
    struct Head {
        CsvLayout layout;
        CellTypes::Sample sample;
        std::optional<uint64_t> estimatedRows;
        /// Empty unless the sample reaches the end.
        std::string lastRowStart;
    };

    std::unique_ptr<Scan> scanFile(size_t file, const std::vector<size_t>& columns,
                                   const RunContext& run) const override {
        return scanPiece({file}, columns, run);
    }

    std::unique_ptr<Scan> scanPiece(const FilePiece& piece, const std::vector<size_t>& columns,
                                    const RunContext& run) const override {
        return std::make_unique<CsvScan>(*this, piece, columns, run);
    }

    RowStarts rowStarts(size_t file, const InputFile& input, size_t step) const override {
        const CsvLayout& layout = layouts_[file];
        return [offset = layout.data.offset, blocks = std::make_shared<CsvBlockReader>(
                                                 input.preview(), input.name(), layout.syntax, layout.data,
                                                 step, true)]() mutable -> std::optional<RowStart> {
            const std::shared_ptr<const CsvBlock> block = blocks->next();
            if (!block)
                return std::nullopt;
            offset += block->index.size();
            return RowStart{offset, block->firstLine + block->index.lines};
        };
    }

    std::string placeInFile(size_t, uint64_t rowNumber) const override {
        return fmt::format("line {}", rowNumber);
    }

    Head examine(const InputFile& file, const CsvLayout& layout, size_t wanted) const {
        constexpr uint64_t mostBytes = 64 << 20;
        Head head{layout};
        head.sample = types_.startSample(layout.names.size());
        std::vector<size_t> columns(layout.names.size());
        std::iota(columns.begin(), columns.end(), 0);
        CsvBlockReader blocks(file.preview(), file.name(), layout.syntax, layout.data, 128 << 10, true);
        uint64_t rows = 0;
        uint64_t bytes = 0;
        try {
            for (std::shared_ptr<const CsvBlock> block;
                 rows < wanted && bytes < mostBytes && (block = blocks.next());) {
                const Batch batch = readCsvRows(*block, layout, nullptr, 0, columns, file.name()).rows;
                if (batch.rows > 0) {
                    types_.addToSample(head.sample, slice(batch, 0, wanted - rows));
                    head.lastRowStart = firstTextOfLastRow(batch);
                }
                rows += batch.rows;
                bytes += block->index.size();
            }
        } catch (const RunError&) {
            // The run meets the same fault, after any error in an earlier row.
        }
        if (blocks.progress().value_or(rows < wanted ? 1 : 0) < 1)
            head.lastRowStart.clear();
        head.estimatedRows = extrapolate(rows, blocks.progress());
        return head;
    }

    void add(size_t file, const Head& head) {
        const CsvLayout& layout = layouts_.emplace_back(head.layout);
        types_.addFile(layout.names, head.sample, layout.syntax.separator == ';', paths()[file]);
        if (head.estimatedRows)
            estimatedRows_ = estimatedRows_.value_or(0) + *head.estimatedRows;
        if (const std::optional<std::string> remark = remarkOnLastRow(head.lastRowStart))
            noteOmission(file, "total", *remark);
        if (!layout.title.empty())
            noteOmission(
                file, "title",
                fmt::format("takes line {} as the header and skips {} above it, unless \"skipRows\" is set",
                            layout.skippedLines + 1, inQuotes(layout.title)));
    }

    CellTypes types_;
    std::vector<CsvLayout> layouts_;
    std::optional<uint64_t> estimatedRows_;
};

}

Settings csvSettings() {
    return Settings{{.key = "separator",
                     .label = "Separator",
                     .help = "One character, or `tab`. By default the file shows which of comma, semicolon, "
                             "tab and bar it is."},
                    headerSetting(),
                    {.key = "skipRows",
                     .kind = SettingKind::Integer,
                     .label = "Lines above the header",
                     .help = "By default a title or export details are recognised and skipped. 0 skips none.",
                     .advanced = true,
                     .minimum = 0},
                    encodingSetting()} +
           cellSettings();
}

TablePtr openCsv(const Json& settings, std::vector<std::string> paths) {
    return std::make_shared<CsvTable>(settings, std::move(paths));
}

}
