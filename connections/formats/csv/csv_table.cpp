#include "connections/formats/csv/csv_table.h"

#include "connections/formats/csv/csv_rows.h"
#include "connections/formats/csv/csv_scan.h"
#include "connections/formats/inference/table_words.h"
#include "connections/formats/inference/unusual_rows.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

/// Whether one of the first `count` rows has a label such as "Total" among its first cells.
bool hasLabels(const Batch& rows, size_t count) {
    constexpr size_t mostColumnsTried = 3;
    for (const ColumnPtr& column :
         std::span(rows.columns).first(std::min(rows.columns.size(), mostColumnsTried))) {
        for (const std::string_view cell : std::span(column->texts(), std::min(rows.rows, count))) {
            if (!cell.empty() && !isDigit(cell.back()) && labelOf(cell) == RowLabel::Total)
                return true;
        }
    }
    return false;
}

std::string describe(const CsvSyntax& syntax) {
    std::string line = fmt::format("separator {}{}", inQuotes({&syntax.separator, 1}),
                                   syntax.padded ? ", with spaces after it" : "");
    if (syntax.quote != '"')
        line += syntax.quote == 0 ? ", no quotes" : ", quote " + inQuotes({&syntax.quote, 1});
    if (syntax.escape != 0)
        line += ", escape " + inQuotes({&syntax.escape, 1});
    return line;
}

class CsvTable : public FileTable {
public:
    CsvTable(const Json& settings, std::vector<std::string> paths, bool sampleOnly)
        : FileTable(settings, std::move(paths)), types_(settings), skip_(settings["skip"]),
          keepsExtraRows_(keepsExtraRows(settings)), sampleOnly_(sampleOnly) {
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
        for (const CsvSource& source : sources_) {
            const std::string line = describe(source.layout.syntax);
            if (!source.layout.names.empty() && std::ranges::count(lines, line) == 0)
                lines.push_back(line);
        }
        std::ranges::copy(shapeDecisions(), std::back_inserter(lines));
        std::ranges::copy(types_.decisions(), std::back_inserter(lines));
        return lines;
    }

private:
    /// What the start of one file shows.
    struct Head {
        CsvSource source;
        CellTypes::Sample sample;
        std::optional<uint64_t> estimatedRows;
        uint64_t rows = 0;
        bool showsTotals = false;
        /// More than the layout has where a later row has text in a nameless one.
        size_t columns = 0;
        /// Null unless the sample reaches the end.
        std::shared_ptr<const CsvBlock> lastBlock;
    };

    std::unique_ptr<Scan> scanPiece(const FilePiece& piece, const std::vector<size_t>& columns,
                                    const RunContext& run) const override {
        return scanCsv(
            openFile(piece.file), piece, sources_[piece.file], types_, columns,
            [this, file = piece.file](uint64_t line, const std::string& kind, const std::string& what) {
                noteDoubt(file, line, kind, what);
            },
            run);
    }

    RowStarts rowStarts(size_t file, const InputFile& input, size_t step) const override {
        const CsvLayout& layout = sources_[file].layout;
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
        Head head = sample(file, {layout}, wanted);
        if (head.columns > layout.names.size()) {
            head.source.layout.nameColumns(head.columns);
            head = sample(file, std::move(head.source), wanted);
        }
        if (!keepsExtraRows_ && !layout.names.empty())
            findExtraRows(file, head, wanted);
        if (head.source.extraRows && !head.source.extraRows->numbers.empty())
            head = sample(file, std::move(head.source), wanted);
        head.lastBlock.reset();
        return head;
    }

    Head sample(const InputFile& file, CsvSource source, size_t wanted) const {
        constexpr uint64_t mostBytes = 64 << 20;
        Head head{std::move(source)};
        const CsvLayout& layout = head.source.layout;
        head.sample = types_.startSample(layout.names.size());
        const CsvExceptions exceptions{head.source.extraRows.get(),
                                       [&](uint64_t, size_t column, std::string_view) {
                                           head.columns = std::max(head.columns, column + 1);
                                       }};
        CsvBlockReader blocks(file.preview(), file.name(), layout.syntax, layout.data, 128 << 10, true);
        uint64_t bytes = 0;
        try {
            for (std::shared_ptr<const CsvBlock> block;
                 head.rows < wanted && bytes < mostBytes && (block = blocks.next());) {
                const Batch batch =
                    sampleCsvRows(*block, layout, types_, head.sample, wanted - head.rows, exceptions);
                head.showsTotals = head.showsTotals || hasLabels(batch, wanted - head.rows) ||
                                   (bytes == 0 && startsUnusually(*block, layout));
                head.rows += batch.rows;
                bytes += block->index.size();
                head.lastBlock = block;
            }
        } catch (const RunError&) {
            // The run meets the same fault, after any error in an earlier row.
        }
        if (!blocks.hasEnded())
            head.lastBlock.reset();
        head.estimatedRows = extrapolate(head.rows, blocks.progress());
        return head;
    }

    void findExtraRows(const InputFile& file, Head& head, size_t sampled) const {
        constexpr int64_t mostBytesForPreview = 32 << 20;
        CsvSource& source = head.source;
        const CsvLayout& layout = source.layout;
        const auto size = static_cast<uint64_t>(file.stamp().size);
        bool hasCause = skip_.isTrue();
        if (head.lastBlock) {
            const bool isSmall = head.rows <= rowsExamined && sampled >= rowsExamined;
            const bool showsTooFew = head.lastBlock->rows() < std::min<uint64_t>(head.rows, lastRowsCompared);
            hasCause = hasCause || isSmall || showsTooFew || endsUnusually(*head.lastBlock, layout);
        } else if (head.rows == 0 && size < csvTailBytes) {
            return;
        } else if (file.isSeekable() && (!sampleOnly_ || size <= mostBytesForPreview)) {
            std::string tail(std::min<uint64_t>(size, csvTailBytes), '\0');
            tail.resize(file.preview(size - tail.size())->read(tail.data(), tail.size()));
            hasCause = hasCause || endsUnusually(tail, layout);
        } else {
            source.hasUnseenEnd = true;
        }
        if (!hasCause && !head.showsTotals)
            return;
        CsvSurvey survey = surveyCsv(file.preview(), layout, skip_, hasCause ? UINT64_MAX : sampled);
        if (survey.endLine > 0) {
            source.extraRows = std::make_shared<const ExtraRows>(std::move(survey.extraRows));
            source.hasUnseenEnd = false;
        }
    }

    void add(size_t file, const Head& head) {
        CsvSource& source = sources_.emplace_back(head.source);
        types_.addFile(source.layout.names, head.sample, source.layout.syntax.separator == ';',
                       isPattern() ? paths()[file] : title());
        if (head.estimatedRows)
            estimatedRows_ = estimatedRows_.value_or(0) + *head.estimatedRows;
        noteStart(file, std::exchange(source.layout.notes, {}));
        if (source.extraRows)
            noteExtraRows(file, *source.extraRows);
    }

    CellTypes types_;
    Json skip_;
    bool keepsExtraRows_;
    bool sampleOnly_;
    std::vector<CsvSource> sources_;
    std::optional<uint64_t> estimatedRows_;
};

Settings csvSettings() {
    return Settings{{.key = "separator",
                     .label = "Separator",
                     .help = "One character, or `tab`. By default the file shows which of comma, semicolon, "
                             "tab and bar it is."},
                    optionalHeaderSetting(),
                    {.key = "skipRows",
                     .kind = SettingKind::Integer,
                     .label = "Lines above the header",
                     .help = "By default a title or export details are recognised and skipped. 0 skips none.",
                     .advanced = true,
                     .minimum = 0},
                    skipSetting(),
                    {.key = "quote",
                     .label = "Quote",
                     .help = "The character around cells, or `none`. By default it is `\"`, unless only `'` "
                             "makes the rows even.",
                     .advanced = true},
                    {.key = "escape",
                     .label = "Escape",
                     .help =
                         "The character before a quote or separator that is text, or `none`. By default it "
                         "is a backslash where only that makes the rows even.",
                     .advanced = true},
                    {.key = "shortRows",
                     .kind = SettingKind::Choice,
                     .label = "Short rows",
                     .help = "Whether a row with too few cells is an error, or has NULL for the rest.",
                     .defaultValue = "error",
                     .advanced = true,
                     .choices = {"error", "null"},
                     .choiceLabels = {"Make it an error", "Fill with NULL"}},
                    encodingSetting()} +
           cellSettings();
}

}

FormatType csvFormatType() {
    return {.type = "csv",
            .title = "CSV",
            .fileExtensions = {"csv", "tsv", "txt"},
            .settings = csvSettings(),
            .open =
                [](const FileRequest& files) {
                    return std::make_shared<CsvTable>(files.settings, files.paths, files.sampleOnly);
                },
            .isText = true,
            .isSplittable = true};
}

}
