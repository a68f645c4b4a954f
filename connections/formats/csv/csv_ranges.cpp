#include "connections/formats/csv/csv_ranges.h"

#include "runtime/diagnostics/errors.h"

#include <atomic>
#include <mutex>
#include <utility>

namespace rowflow {
namespace {

/// Goes by the first quote that has the edge of a cell on one side only.
bool seemsToStartInQuotes(std::string_view text, const CsvSyntax& syntax) {
    const auto isEdge = [&](char c) { return c == syntax.separator || c == '\n' || c == '\r'; };
    bool isFlipped = false;
    for (size_t at = text.find(syntax.quote); at < text.size() - 1; at = text.find(syntax.quote, at + 1)) {
        if (at > 0 && text[at - 1] != syntax.quote && text[at + 1] != syntax.quote &&
            isEdge(text[at - 1]) != isEdge(text[at + 1]))
            return isEdge(text[at + 1]) != isFlipped;
        isFlipped = !isFlipped;
    }
    return false;
}

/// The offset after the first line end that seems to end a row, or 0.
size_t afterFirstRow(std::string_view text, const CsvSyntax& syntax) {
    bool isQuoted = !text.empty() && syntax.quote != 0 && seemsToStartInQuotes(text, syntax);
    for (size_t at = 0; at < text.size(); ++at) {
        isQuoted = isQuoted != syntax.isQuote(text[at]);
        if (text[at] == syntax.lineEnd && !isQuoted)
            return at + 1;
    }
    return 0;
}

}

struct CsvRangeReader::Source {
    const InputFile& file;
    const RunContext& run;
    CsvSyntax syntax;
    uint64_t end;

    /// The whole rows from `start` up to `to`, or the one that reaches past it.
    std::shared_ptr<CsvBlock> read(CsvBlockReader::Start start, uint64_t to) const {
        if (start.offset >= to)
            return nullptr;
        // Asking for a byte too many shows that the last line is complete.
        return CsvBlockReader(file.read(run, start.offset, end), file.name(), syntax, {0, start.line},
                              to - start.offset + (to == end ? 1 : 0), true)
            .next();
    }
};

class CsvRangeReader::Range {
public:
    explicit Range(CsvBlockReader::Start end) : end_(end), isSettled_(true) {}
    Range(std::shared_ptr<const Source> source, std::shared_ptr<Range> before, uint64_t from, uint64_t to)
        : source_(std::move(source)), before_(std::move(before)), from_(from), to_(to) {}

    std::shared_ptr<const CsvBlock> takeBlock() {
        settle();
        if (error_)
            std::rethrow_exception(error_);
        return std::move(block_);
    }

private:
    /// Whoever needs it first does it, so no task waits for one that has not started.
    void settle() {
        const std::lock_guard lock(mutex_);
        if (isSettled_)
            return;
        const std::shared_ptr<Range> before = std::move(before_);
        try {
            if (!before->isSettled_)
                guess();
            before->settle();
            const CsvBlockReader::Start start = end_ = before->end_;
            if (!block_ || start.offset != from_)
                block_ = source_->read(start, to_);
            if (block_) {
                block_->firstLine = start.line;
                end_ = {start.offset + block_->index.size(), start.line + block_->index.lines};
            }
        } catch (...) {
            error_ = std::current_exception();
            end_.offset = UINT64_MAX;
        }
        isSettled_ = true;
    }

    void guess() {
        try {
            block_ = source_->read({from_}, to_);
        } catch (const RunError&) {
            // If it is real, it comes again with the right line.
        }
    }

    std::shared_ptr<const Source> source_;
    std::shared_ptr<Range> before_;
    uint64_t from_ = 0;
    uint64_t to_ = 0;

    std::mutex mutex_;
    std::shared_ptr<CsvBlock> block_;
    std::exception_ptr error_;
    /// Where its last row ends.
    CsvBlockReader::Start end_;
    std::atomic<bool> isSettled_ = false;
};

CsvRangeReader::CsvRangeReader(const InputFile& file, const RunContext& run, CsvSyntax syntax,
                               CsvBlockReader::Start start, uint64_t end, size_t blockBytes)
    : source_(std::make_shared<const Source>(Source{file, run, syntax, end})), blockBytes_(blockBytes),
      offset_(start.offset), last_(std::make_shared<Range>(start)) {}

CsvRangeReader::Task CsvRangeReader::next() {
    if (!last_)
        return {};
    // The last range is empty, and only finds a row that never ends.
    const bool isLast = offset_ >= source_->end;
    const uint64_t from = std::exchange(offset_, likelyRowStart(offset_ + blockBytes_));
    const auto range = std::make_shared<Range>(source_, last_, from, offset_);
    last_ = isLast ? nullptr : range;
    return [range] { return range->takeBlock(); };
}

uint64_t CsvRangeReader::likelyRowStart(uint64_t from) const {
    constexpr size_t mostBytes = 256 << 10;
    std::string text;
    for (size_t size = 1024; size <= mostBytes && from < source_->end; size *= 4) {
        text.resize(size);
        text.resize(source_->file.read(source_->run, from, source_->end)->read(text.data(), size));
        if (const size_t rowEnd = afterFirstRow(text, source_->syntax); rowEnd > 0 || text.size() < size)
            return from + (rowEnd > 0 ? rowEnd : text.size());
    }
    return std::min(from, source_->end);
}

double CsvRangeReader::progress() const {
    return static_cast<double>(offset_) / static_cast<double>(source_->file.stamp().size);
}

}
