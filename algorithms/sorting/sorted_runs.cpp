#include "algorithms/sorting/sorted_runs.h"

#include <algorithm>

namespace rowflow {

SortedRuns::SortedRuns(const RunContext& run)
    : run_(run), pieceSize_(std::clamp<uint64_t>(run.memory.size() / 256, 256, 512 << 10)) {}

void SortedRuns::append(std::string_view rows) {
    if (rows.empty())
        return;
    if (!file_)
        file_ = std::make_unique<TemporaryFile>();
    runs_.back().pieces.push_back({file_->size(), rows.size()});
    file_->append(rows);
}

void SortedRuns::startMerge() {
    const size_t mostAtOnce = std::max<uint64_t>(run_.memory.workspace() / 4 / pieceSize_, 8);
    while (runs_.size() > mostAtOnce) {
        SortedRuns longer(run_);
        for (size_t first = 0; first < runs_.size(); first += mostAtOnce) {
            open(first, std::min(mostAtOnce, runs_.size() - first));
            longer.startRun();
            while (!heads_.empty()) {
                run_.throwIfStopping();
                const KeyedRows next = take();
                std::string piece;
                for (const KeyedRow row : next.rows)
                    piece += row.bytes();
                longer.append(piece);
            }
        }
        file_ = std::move(longer.file_);
        runs_ = std::move(longer.runs_);
    }
    open(0, runs_.size());
}

void SortedRuns::open(size_t firstRun, size_t count) {
    for (Reader& reader : std::span(runs_).subspan(firstRun, count)) {
        if (readPiece(reader))
            heads_.push_back({KeyedRow(reader.at).keyWord(0), &reader});
    }
    for (size_t position = heads_.size(); position-- > 0;)
        sink(position);
}

bool SortedRuns::readPiece(Reader& reader) const {
    reader.memory.reset();
    if (reader.nextPiece == reader.pieces.size())
        return false;
    const Piece piece = reader.pieces[reader.nextPiece++];
    reader.memory = allocateText(piece.size);
    file_->read(piece.offset, reader.memory.get(), piece.size);
    reader.at = reader.memory.get();
    reader.end = reader.at + piece.size;
    return true;
}

void SortedRuns::sink(size_t position) {
    const auto precedes = [](const Head& a, const Head& b) {
        if (a.word != b.word)
            return a.word < b.word;
        const int order = KeyedRow(a.reader->at).key().compare(KeyedRow(b.reader->at).key());
        return order != 0 ? order < 0 : a.reader < b.reader;
    };
    for (size_t child = 2 * position + 1; child < heads_.size(); child = 2 * position + 1) {
        child += child + 1 < heads_.size() && precedes(heads_[child + 1], heads_[child]) ? 1 : 0;
        if (!precedes(heads_[child], heads_[position]))
            break;
        std::swap(heads_[child], heads_[position]);
        position = child;
    }
}

KeyedRows SortedRuns::take(uint64_t lastWord) {
    auto memory = std::make_shared<std::vector<std::shared_ptr<char[]>>>();
    for (const Head& head : heads_)
        memory->push_back(head.reader->memory);
    KeyedRows taken{{}, memory};
    for (size_t bytes = 0; bytes < pieceSize_ && taken.rows.size() < Tuning::defaultBatchRows * 2 &&
                           !heads_.empty() && heads_.front().word <= lastWord;) {
        Reader& reader = *heads_.front().reader;
        const size_t size = taken.rows.emplace_back(reader.at).bytes().size();
        bytes += size;
        reader.at += size;
        if (reader.at == reader.end && readPiece(reader))
            memory->push_back(reader.memory);
        if (reader.memory) {
            heads_.front().word = KeyedRow(reader.at).keyWord(0);
        } else {
            heads_.front() = heads_.back();
            heads_.pop_back();
        }
        sink(0);
    }
    return taken;
}

std::optional<KeyedRow> SortedRuns::peek() const {
    return heads_.empty() ? std::nullopt : std::optional(KeyedRow(heads_.front().reader->at));
}

}
