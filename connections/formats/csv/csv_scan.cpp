#include "connections/formats/csv/csv_scan.h"

#include "connections/formats/csv/csv_ranges.h"
#include "connections/formats/csv/csv_rows.h"
#include "connections/formats/inference/table_words.h"
#include "connections/formats/inference/unusual_rows.h"
#include "runtime/os/temporary_file.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

#include <utility>

namespace rowflow {
namespace {

/// With its columns and its output, a block of the default size stays in a core's own cache.
size_t blockBytesFor(size_t batchRows) {
    return std::clamp<size_t>(batchRows * 32, 64, 128 << 10);
}

/// Keeps what it reads of a pipe, so that a total at the end can be checked, unless that gets too long.
class RecordingReader : public ByteReader {
public:
    static constexpr uint64_t mostBytes = 32 << 20;

    RecordingReader(std::unique_ptr<ByteReader> source, std::optional<TemporaryFile>& copy)
        : source_(std::move(source)), copy_(copy) {
        copy_.emplace();
    }

    size_t read(char* into, size_t size) override {
        size = source_->read(into, size);
        if (copy_ && copy_->size() + size > mostBytes)
            copy_.reset();
        if (copy_)
            copy_->append({into, size});
        return size;
    }

    std::optional<double> progress() const override { return std::nullopt; }

private:
    std::unique_ptr<ByteReader> source_;
    std::optional<TemporaryFile>& copy_;
};

class ReplayingReader : public ByteReader {
public:
    explicit ReplayingReader(const TemporaryFile& copy) : copy_(copy) {}

    size_t read(char* into, size_t size) override {
        size = std::min<uint64_t>(size, copy_.size() - offset_);
        copy_.read(std::exchange(offset_, offset_ + size), into, size);
        return size;
    }

    std::optional<double> progress() const override { return std::nullopt; }

private:
    const TemporaryFile& copy_;
    uint64_t offset_ = 0;
};

class CsvScan : public Scan {
public:
    CsvScan(std::shared_ptr<const InputFile> input, const FilePiece& piece, const CsvSource& source,
            const CellTypes& types, std::vector<size_t> columns, DoubtSink doubts, const RunContext& run)
        : types_(types), layout_(source.layout), file_(piece.file), input_(std::move(input)),
          columns_(std::move(columns)), doubts_(std::move(doubts)), run_(run), extraRows_(source.extraRows),
          linesAbove_(piece.from == 0 ? layout_.skippedLines : 0) {
        const size_t blockBytes = blockBytesFor(run.tuning.batchRows);
        const CsvBlockReader::Start start =
            piece.from == 0 ? layout_.data : CsvBlockReader::Start{0, piece.line};
        const uint64_t end = piece.to == 0 ? input_->stamp().size : piece.to;
        if (run.tuning.rewrites && !source.hasUnseenEnd && input_->isSeekable() &&
            end - piece.from > blockBytes)
            ranges_.emplace(*input_, run, layout_.syntax,
                            CsvBlockReader::Start{piece.from + start.offset, start.line}, end, blockBytes);
        else
            blocks_.emplace(source.hasUnseenEnd ? watched(piece.readIn(*input_, run))
                                                : piece.readIn(*input_, run),
                            input_->name(), layout_.syntax, start, blockBytes, run.tuning.rewrites);
    }

    Task next() override {
        CsvRangeReader::Task takeBlock = ranges_ ? ranges_->next() : nullptr;
        if (std::shared_ptr<const CsvBlock> block = blocks_ ? blocks_->next() : nullptr)
            takeBlock = [block = std::move(block)] { return block; };
        if (!takeBlock && linesAbove_ == 0)
            return {};
        return [this, takeBlock = std::move(takeBlock), extraRows = extraRows_,
                linesAbove = std::exchange(linesAbove_, 0)] {
            const std::shared_ptr<const CsvBlock> block = takeBlock ? takeBlock() : nullptr;
            ScanResult result = block ? read(*block, extraRows.get()) : ScanResult();
            result.skipped += linesAbove;
            return result;
        };
    }

    std::optional<double> progress() const override {
        return ranges_ ? ranges_->progress() : blocks_->progress();
    }

private:
    ScanResult read(const CsvBlock& block, const ExtraRows* extraRows) const {
        const auto onUnnamedCell = [this](uint64_t line, size_t column, std::string_view text) {
            doubts_(
                line, "unnamed cell",
                fmt::format("line {}: {} is left out, since column {} has no name, and nothing in its first "
                            "rows. Name it in the header to read it.",
                            line, inQuotes(text), column + 1));
        };
        return readCsvRows(block, layout_, &types_, file_, columns_, input_->name(),
                           {extraRows, onUnnamedCell});
    }

    std::unique_ptr<ByteReader> watched(std::unique_ptr<ByteReader> text) {
        isPipe_ = !text->progress();
        if (isPipe_)
            text = std::make_unique<RecordingReader>(std::move(text), copy_);
        return withTailShown(std::move(text), [this](std::string_view tail) { examineEnd(tail); });
    }

    void examineEnd(std::string_view tail) {
        if (!endsUnusually(tail, layout_))
            return;
        if (isPipe_ && !copy_)
            return reportUncheckedEnd(tail);
        CsvSurvey survey =
            surveyCsv(copy_ ? std::make_unique<ReplayingReader>(*copy_) : input_->read(run_), layout_, {});
        run_.throwIfStopping();
        // How much was read before the tail depends on the size of batches, so none of that may be skipped.
        const uint64_t linesInTail =
            std::ranges::count(tail.substr(0, tail.size() - 1), layout_.syntax.lineEnd);
        const uint64_t first = survey.extraRows.firstSummary;
        if (tail.size() == csvTailBytes && first < survey.endLine - linesInTail)
            throw RunError(
                "{}, line {}: the row holds totals, which only the file's end showed. Set \"skip\" to "
                "true to look for them before reading, or to false to keep them.",
                input_->name(), first);
        if (!survey.extraRows.refusal.empty())
            throw RunError("{}, {}", input_->name(), survey.extraRows.refusal);
        if (!survey.extraRows.doubt.empty())
            doubts_(0, "extra row", survey.extraRows.doubt);
        std::erase_if(survey.extraRows.numbers, [&](uint64_t line) { return line < first; });
        extraRows_ = std::make_shared<const ExtraRows>(std::move(survey.extraRows));
    }

    void reportUncheckedEnd(std::string_view tail) const {
        const std::string_view text = trimAscii(tail);
        const std::string_view last = text.substr(text.rfind(layout_.syntax.lineEnd) + 1);
        const std::string doubt =
            fmt::format("last line: {} may be totals or a footer, but the pipe is too long to check. Set "
                        "\"skip\" to true to check it, or to false to keep it.",
                        inQuotes(firstInvalidUtf8(last) ? "" : last));
        if (labelOf(last.substr(0, last.find(layout_.syntax.separator))) == RowLabel::Total)
            throw RunError("{}, {}", input_->name(), doubt);
        doubts_(0, "extra row", doubt);
    }

    const CellTypes& types_;
    const CsvLayout& layout_;
    size_t file_;
    std::shared_ptr<const InputFile> input_;
    std::vector<size_t> columns_;
    DoubtSink doubts_;
    const RunContext& run_;
    std::shared_ptr<const ExtraRows> extraRows_;
    uint64_t linesAbove_;
    bool isPipe_ = false;
    std::optional<TemporaryFile> copy_;
    /// One of these two.
    std::optional<CsvRangeReader> ranges_;
    std::optional<CsvBlockReader> blocks_;
};

}

std::unique_ptr<Scan> scanCsv(std::shared_ptr<const InputFile> input, const FilePiece& piece,
                              const CsvSource& source, const CellTypes& types, std::vector<size_t> columns,
                              DoubtSink doubts, const RunContext& run) {
    return std::make_unique<CsvScan>(std::move(input), piece, source, types, std::move(columns),
                                     std::move(doubts), run);
}

}
