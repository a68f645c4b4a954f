#include "nodes/read/pipe_source.h"

#include "connections/formats/csv/csv_rows.h"
#include "connections/formats/inference/stream_types.h"
#include "connections/formats/json/json_rows.h"
#include "connections/storage/first_rows_wait.h"
#include "connections/storage/live_pipe.h"
#include "nodes/read/table_source.h"
#include "runtime/text/byte_order_mark.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace rowflow {
namespace {

using namespace std::chrono_literals;

/// The whole rows at the start of some text.
struct PipeRows {
    size_t bytes = 0;
    uint64_t lines = 0;
    std::function<ScanResult(const std::vector<size_t>& columns, const RunContext& run)> read;
};

/// A pipe with the format that its first rows showed.
struct OpenPipe {
    std::unique_ptr<LivePipe> pipe;
    Schema schema;
    /// `line` is that of the start of the text.
    std::function<PipeRows(std::string_view text, uint64_t line)> cut;
    bool rowNumbersAreLines = false;
    uint64_t line = 1;
    uint64_t linesAbove = 0;
    /// For CSV.
    std::shared_ptr<StreamTypes> types;
};

class PipeSource : public Operator {
public:
    PipeSource(std::shared_ptr<OpenPipe> open, std::vector<size_t> columns, const RunContext& run)
        : open_(std::move(open)), pipe_(*open_->pipe), columns_(std::move(columns)), run_(run) {
        if (!run.dryRun)
            pipe_.stopPeeking();
    }

    bool awaitRows(uint64_t mostRows) override {
        bytesLeft_ = static_cast<int64_t>(mostRows * usualRowBytes);
        if (mayHaveRows_)
            return true;
        if (pipe_.hasEnded() || run_.isDraining())
            return false;
        mayHaveRows_ = pipe_.readMore(50ms);
        return true;
    }

    Task next() override {
        PipeRows rows;
        while (bytesLeft_ > 0 && rows.bytes == 0) {
            if (!mayHaveRows_ && (run_.isDraining() || !pipe_.readMore(0ms)))
                return {};
            rows = cut();
            mayHaveRows_ = rows.bytes > 0;
        }
        if (rows.bytes == 0)
            return {};
        pipe_.drop(rows.bytes);
        open_->line += rows.lines;
        bytesLeft_ -= static_cast<int64_t>(rows.bytes);
        return
            [this, read = std::move(rows.read), above = std::exchange(open_->linesAbove, 0)](Output& output) {
                ScanResult result = read(columns_, run_);
                result.skipped += above;
                sendScanned(std::move(result), columns_, open_->schema.size(), output);
            };
    }

    std::string placeOf(uint64_t rowNumber) const override {
        return open_->rowNumbersAreLines ? fmt::format("line {} of {}", rowNumber, pipe_.name()) : "";
    }

    void report(OperatorReport& report) const override {
        if (open_->types)
            std::ranges::copy(open_->types->warnings(), std::back_inserter(report.warnings));
    }

private:
    static constexpr size_t usualRowBytes = 64;

    PipeRows cut() const {
        const std::string_view text = pipe_.text();
        size_t size = std::min<size_t>(
            {run_.tuning.batchRows * usualRowBytes, LivePipe::stepBytes, static_cast<size_t>(bytesLeft_)});
        PipeRows rows = open_->cut(text.substr(0, size), open_->line);
        while (rows.bytes == 0 && size < text.size())
            rows = open_->cut(text.substr(0, size *= 2), open_->line);
        if (rows.bytes == 0 && text.size() > CsvBlockReader::mostRowBytes)
            throw RunError("{}, line {}: the row is longer than {} MB. Check that each ends its line.",
                           pipe_.name(), open_->line, CsvBlockReader::mostRowBytes >> 20);
        if (rows.bytes == 0 && pipe_.hasEnded() && !text.empty())
            throw RunError("{}, line {}: a quote opens a cell and never closes. Close it, or remove it.",
                           pipe_.name(), open_->line);
        return rows;
    }

    std::shared_ptr<OpenPipe> open_;
    LivePipe& pipe_;
    std::vector<size_t> columns_;
    const RunContext& run_;
    int64_t bytesLeft_ = 0;
    /// The pipe's text has changed since it was last found to hold no whole row.
    bool mayHaveRows_ = true;
};

/// Reads until the text `hasRows`, and then takes what else is at hand.
std::unique_ptr<LivePipe> openPipe(BindContext& node, const std::function<bool(std::string_view)>& hasRows) {
    constexpr size_t mostSampleBytes = 2 << 20;
    node.givesStream();
    for (const char* key : {"recordPath", "fileColumn"}) {
        if (!node.settings()[key].text().empty())
            throw SettingError(
                key, Message::of("a stream cannot have it. Remove it, or {}.", SettingKey{"stream"}));
    }
    if (node["path"].text() == "-")
        node.claim("standard input", "standard input");
    // What only checks or previews a flow must not take rows from a run that reads the same pipe.
    const Environment& environment = node.references().environment();
    auto pipe = std::make_unique<LivePipe>(node["path"].text(), node.settings()["encoding"].text(),
                                           !environment.onStream);
    awaitFirstRows(environment, pipe->name(), [&] {
        return pipe->readMore(50ms) &&
               (pipe->hasEnded() || pipe->text().size() > CsvBlockReader::mostRowBytes ||
                hasRows(pipe->text()));
    });
    const auto end = std::chrono::steady_clock::now() + 20ms;
    while (pipe->text().size() < mostSampleBytes && std::chrono::steady_clock::now() < end &&
           pipe->readMore(5ms)) {
    }
    node.explain("reads " + pipe->name());
    return pipe;
}

BoundNode bindPipe(BindContext& node, OpenPipe opened) {
    const auto open = std::make_shared<OpenPipe>(std::move(opened));
    return {[open, typed = declareSourceColumns(node, open->schema)](RunContext& run) {
        return std::make_unique<PipeSource>(open, columnsToRead(run, typed), run);
    }};
}

/// Padded with zero bytes.
std::shared_ptr<char[]> copyOfPipeText(std::string_view text) {
    std::shared_ptr<char[]> memory = allocateText(text.size() + 1);
    std::fill_n(std::ranges::copy(text, memory.get()).out, textPadding + 1, '\0');
    return memory;
}

JsonBlock wholeJsonLines(std::string_view text, uint64_t line) {
    text = text.substr(0, text.rfind('\n') + 1);
    const std::shared_ptr<char[]> memory = copyOfPipeText(text);
    text = {memory.get(), text.size()};
    return {{memory, text, line, line}, JsonLayout::Lines, countLineFeeds(text), false};
}

std::shared_ptr<const CsvBlock> wholeCsvRows(std::string_view text, const CsvSyntax& syntax, uint64_t line) {
    auto block = std::make_shared<CsvBlock>(CsvBlock{copyOfPipeText(text), {}, line});
    text = {block->bytes.get(), text.size()};
    std::optional<CsvIndex> index = indexCsvQuickly(text, syntax);
    block->index = index ? std::move(*index) : indexCsvPlainly(text, syntax);
    return block;
}

/// All columns, as text.
Batch cellsOf(const CsvBlock& block, const CsvLayout& layout, const std::string& name) {
    std::vector<size_t> all(layout.names.size());
    std::iota(all.begin(), all.end(), 0);
    return block.rows() == 0 ? Batch() : readCsvRows(block, layout, nullptr, 0, all, name).rows;
}

std::string_view firstLines(std::string_view text, uint64_t count, char lineEnd) {
    size_t size = 0;
    for (; count > 0; --count)
        size = text.find(lineEnd, size) + 1;
    return text.substr(0, size);
}

size_t byteOrderMarkIn(std::string_view text) {
    return text.size() - withoutByteOrderMark(text).size();
}

}

Setting streamSetting() {
    return {.key = "stream",
            .kind = SettingKind::Bool,
            .label = "Stream",
            .help =
                "Hands on each row of a pipe as it comes, and commits as it goes. The first rows give the "
                "columns.",
            .defaultValue = false,
            .advanced = true};
}

BoundNode bindCsvStream(BindContext& node) {
    const auto linesWanted =
        static_cast<size_t>(node["skipRows"].toInt() + (node["header"] == Json(false) ? 1 : 2));
    OpenPipe open{openPipe(node, [&](std::string_view text) {
        const std::shared_ptr<const CsvBlock> block = wholeCsvRows(text, {}, 1);
        size_t filled = 0;
        for (size_t row = 0; row < block->rows(); ++row)
            filled +=
                block->rowText(row).empty() && std::cmp_greater_equal(row, node["skipRows"].toInt()) ? 0 : 1;
        return filled >= linesWanted;
    })};
    const std::string name = open.pipe->name();
    std::string_view head = open.pipe->text();
    head = head.substr(0, open.pipe->hasEnded() ? head.size() : indexCsvPlainly(head, {}).size());
    const auto layout =
        std::make_shared<const CsvLayout>(findCsvLayout(InputFile::ofText(name, head), node.settings()));
    if (layout->names.empty())
        throw RunError("{} has no header and no rows{}, so the columns are unknown. Send it some first.",
                       name, open.pipe->hasEnded() ? "" : " yet");
    open.pipe->drop(std::min<size_t>(layout->data.offset, head.size()));
    for (const auto& [kind, omission] : layout->notes.omissions)
        node.remark(omission);

    const Batch first =
        cellsOf(*wholeCsvRows(open.pipe->text(), layout->syntax, layout->data.line), *layout, name);
    const auto types =
        std::make_shared<StreamTypes>(node.settings(), layout->names, layout->syntax.separator == ';', name,
                                      first.rows > 0 ? slice(first, 0, sampleRows) : first);
    for (std::string& decision : types->reading()->cells.decisions())
        node.explain(std::move(decision));

    open.types = types;
    open.schema = types->schema();
    open.rowNumbersAreLines = true;
    open.line = layout->data.line;
    open.linesAbove = layout->skippedLines;
    open.cut = [layout, types, name](std::string_view text, uint64_t line) {
        std::shared_ptr<const CsvBlock> block = wholeCsvRows(text, layout->syntax, line);
        if (const auto end =
                types->isLearning() ? types->review(cellsOf(*block, *layout, name)) : std::nullopt)
            block = wholeCsvRows(firstLines(text, *end - line, layout->syntax.lineEnd), layout->syntax, line);
        return PipeRows{block->index.size(), block->index.lines,
                        [block, layout, reading = types->reading(), name](const std::vector<size_t>& columns,
                                                                          const RunContext&) {
                            ScanResult result =
                                readCsvRows(*block, *layout, &reading->cells, 0, columns, name);
                            reading->respell(result.rows, columns);
                            return result;
                        }};
    };
    return bindPipe(node, std::move(open));
}

BoundNode bindJsonStream(BindContext& node) {
    const auto surveyOf = [](std::string_view text, const std::string& name) {
        return surveyJson(wholeJsonLines(text.substr(byteOrderMarkIn(text)), 1), name);
    };
    OpenPipe open{openPipe(node, [&](std::string_view text) {
        const JsonSurvey survey = surveyOf(text, node["path"].text());
        return survey.records > 0 || (survey.badRecords > 0 && !node.isWired("error"));
    })};
    const std::string name = open.pipe->name();
    JsonSurvey survey = surveyOf(open.pipe->text(), name);
    open.pipe->drop(byteOrderMarkIn(open.pipe->text()));
    if (survey.records == 0 && survey.badRecords > 0 && !node.isWired("error"))
        throw RunError("{}", survey.firstProblem);
    if (survey.records == 0 && !open.pipe->hasEnded() && node["types"].members().empty())
        throw RunError("{} has no rows yet, so the columns are unknown. Send it one, or name them in {}.",
                       name, SettingKey{"types"});
    survey.isSample = survey.isStream = true;
    const auto rows = std::make_shared<const JsonRows>(std::move(survey), node["types"], name);
    open.schema = rows->schema();
    open.cut = [rows, name](std::string_view text, uint64_t line) {
        const JsonBlock block = wholeJsonLines(text, line);
        return PipeRows{block.text.size(), block.mostRecords,
                        [rows, block, name](const std::vector<size_t>& columns, const RunContext& run) {
                            return rows->read(block, columns, run.tuning.rewrites, name,
                                              {run.lateKeys.get()});
                        }};
    };
    return bindPipe(node, std::move(open));
}

}
