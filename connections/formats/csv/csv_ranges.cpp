#include "connections/formats/csv/csv_ranges.h"

#include <condition_variable>
#include <deque>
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

struct CsvRangeReader::Range {
    uint64_t from;
    uint64_t to;
    enum class State : uint8_t { Unread, Reading, Guessed, Read, Settled } state = State::Unread;
    std::shared_ptr<CsvBlock> block;
    std::exception_ptr error;
};

/// The ranges whose starts are not yet known to be right.
class CsvRangeReader::Chain {
public:
    Chain(const InputFile& file, const RunContext& run, CsvSyntax syntax, CsvBlockReader::Start start,
          uint64_t end)
        : file(file), run(run), syntax(syntax), end(end), settledUpTo_(start) {}

    std::shared_ptr<Range> add(uint64_t from, uint64_t to) {
        auto range = std::make_shared<Range>(Range{from, to});
        const std::lock_guard lock(mutex_);
        return ranges_.emplace_back(std::move(range));
    }

    /// Reads any earlier range that nobody is reading, so no task waits for one that has not started.
    std::shared_ptr<const CsvBlock> take(Range& own) {
        std::unique_lock lock(mutex_);
        while (own.state != Range::State::Settled) {
            Range& range = own.state == Range::State::Unread ? own : *ranges_.front();
            if (range.state == Range::State::Unread)
                read(range, lock);
            else
                settled_.wait(lock);
        }
        if (own.error)
            std::rethrow_exception(own.error);
        return std::move(own.block);
    }

    const InputFile& file;
    const RunContext& run;
    const CsvSyntax syntax;
    const uint64_t end;

private:
    void read(Range& range, std::unique_lock<std::mutex>& lock) {
        const bool isGuess = &range != ranges_.front().get();
        const CsvBlockReader::Start start = isGuess ? CsvBlockReader::Start{range.from} : settledUpTo_;
        range.state = Range::State::Reading;
        lock.unlock();
        range.block = nullptr;
        range.error = nullptr;
        try {
            // Asking for a byte too many shows that the last line is complete.
            if (start.offset < range.to)
                range.block =
                    CsvBlockReader(file.read(run, start.offset, end), file.name(), syntax, {0, start.line},
                                   range.to - start.offset + (range.to == end ? 1 : 0), true)
                        .next();
        } catch (...) {
            range.error = std::current_exception();
        }
        lock.lock();
        range.state = isGuess ? Range::State::Guessed : Range::State::Read;
        if (&range != ranges_.front().get())
            return;
        settle();
        lock.unlock();
        settled_.notify_all();
        lock.lock();
    }

    void settle() {
        for (; !ranges_.empty(); ranges_.pop_front()) {
            Range& range = *ranges_.front();
            // An error is met again with the right line.
            if (range.state == Range::State::Guessed)
                range.state = range.block && range.from == settledUpTo_.offset ? Range::State::Read
                                                                               : Range::State::Unread;
            if (range.state != Range::State::Read)
                return;
            range.state = Range::State::Settled;
            if (range.error)
                settledUpTo_.offset = UINT64_MAX;
            if (range.block) {
                range.block->firstLine = settledUpTo_.line;
                settledUpTo_.offset += range.block->index.size();
                settledUpTo_.line += range.block->index.lines;
            }
        }
    }

    std::mutex mutex_;
    std::condition_variable settled_;
    std::deque<std::shared_ptr<Range>> ranges_;
    CsvBlockReader::Start settledUpTo_;
};

CsvRangeReader::CsvRangeReader(const InputFile& file, const RunContext& run, CsvSyntax syntax,
                               CsvBlockReader::Start start, uint64_t end, size_t blockBytes)
    : chain_(std::make_shared<Chain>(file, run, syntax, start, end)), blockBytes_(blockBytes),
      offset_(start.offset) {}

CsvRangeReader::Task CsvRangeReader::next() {
    // The last range is empty, and only finds a row that never ends.
    if (std::exchange(hasEnded_, offset_ >= chain_->end))
        return {};
    const uint64_t from = std::exchange(offset_, likelyRowStart(offset_ + blockBytes_));
    return [chain = chain_, range = chain_->add(from, offset_)] { return chain->take(*range); };
}

uint64_t CsvRangeReader::likelyRowStart(uint64_t from) const {
    constexpr size_t mostBytes = 256 << 10;
    std::string text;
    for (size_t size = 1024; size <= mostBytes && from < chain_->end; size *= 4) {
        text.resize(size);
        text.resize(chain_->file.read(chain_->run, from, chain_->end)->read(text.data(), size));
        if (const size_t rowEnd = afterFirstRow(text, chain_->syntax); rowEnd > 0 || text.size() < size)
            return from + (rowEnd > 0 ? rowEnd : text.size());
    }
    return std::min(from, chain_->end);
}

double CsvRangeReader::progress() const {
    return static_cast<double>(offset_) / static_cast<double>(chain_->file.stamp().size);
}

}
