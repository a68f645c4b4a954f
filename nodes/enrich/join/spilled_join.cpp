#include "nodes/enrich/join/spilled_join.h"

#include "runtime/scheduler/in_order.h"

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

/// By bits that a RowTable uses for nothing but telling keys apart.
size_t partOfHash(uint64_t hash) {
    return hash / RowTable::mostPartitions & 0xFF;
}

uint64_t rowKey(size_t block, uint32_t row) {
    return uint64_t{block} << 32 | row;
}

char* putNumber(char* out, uint32_t number) {
    std::memcpy(out, &number, sizeof number);
    return out + sizeof number;
}

uint32_t takeNumber(char*& at) {
    uint32_t number = 0;
    std::memcpy(&number, at, sizeof number);
    at += sizeof number;
    return number;
}

}

/// The right rows that are in memory at one time: those of a pass, or some of them if one key has too many.
struct SpilledJoin::Slice {
    RowTable table;
    size_t firstBlock;
    /// For each chunk of the table, the places of its rows in their block.
    std::vector<RowList> places;
};

SpilledJoin::SpilledJoin(const JoinLayout& layout, RowTable& packer, const ColumnSet& leftColumns)
    : layout_(layout), run_(layout.run), packer_(packer), share_(run_.memory),
      left_(layout.plan->leftTypes, leftColumns, &run_.memory), matches_(run_), unmatchedRight_(run_) {}

std::function<void()> SpilledJoin::addRight(const RowTable::Chunk& chunk) {
    const std::vector<StoredRow> rows = chunk.storedRows();
    PartitionedFile::Layout block(rightParts);
    std::array<uint64_t, rightParts> memory{};
    for (const StoredRow row : rows) {
        block.count(partOfHash(row.hash()), sizeof(uint32_t) + row.bytes().size());
        memory[partOfHash(row.hash())] +=
            RowTable::Chunk{.size = sizeof(uint32_t) + row.bytes().size(), .rows = 1}.memory();
    }
    for (size_t part = 0; part < rightParts; ++part)
        memoryOfParts_[part] += memory[part];
    block.allocate();
    for (uint32_t place = 0; place < rows.size(); ++place) {
        const std::string_view bytes = rows[place].bytes();
        std::ranges::copy(
            bytes,
            putNumber(block.place(partOfHash(rows[place].hash()), sizeof place + bytes.size()), place));
    }
    return [this, bytes = block.finish()] { right_->append(bytes); };
}

void SpilledJoin::endRight() {
    memoryOfPass_ = run_.memory.workspace() * 3 / 4;
    uint64_t memory = 0;
    for (size_t part = 0; part < rightParts; ++part) {
        if (part == 0 || (memory > 0 && memory + memoryOfParts_[part] > memoryOfPass_)) {
            passStarts_.push_back(part);
            memory = 0;
        }
        memory += memoryOfParts_[part];
        passOfPart_[part] = static_cast<uint8_t>(passStarts_.size() - 1);
    }
    passStarts_.push_back(rightParts);
    if (!packer_.hasSpelledKeys())
        return;
    forEachSlice([this](const Slice& slice, size_t pass) {
        for (size_t block = 0; block < right_->blocks(); ++block)
            packer_.compareSpellings(readRight(block, pass).rows, slice.table);
    });
    packer_.checkSpellings();
}

void SpilledJoin::addLeft(const Batch& rows, const Keys& keys, Output& output) {
    PartitionedFile::Layout block(passStarts_.size() - 1);
    const auto forEachKey = [&](const auto& visit) {
        for (uint32_t row = 0; row < rows.rows; ++row) {
            if (const std::string_view key = keys.bytes->texts()[row]; !keys.bytes->isNull(row))
                visit(row, key, passOfPart_[partOfHash(keys.hashes[row])], 2 * sizeof row + key.size());
        }
    };
    forEachKey([&](uint32_t, std::string_view, size_t pass, size_t size) { block.count(pass, size); });
    block.allocate();
    forEachKey([&](uint32_t row, std::string_view key, size_t pass, size_t size) {
        std::ranges::copy(
            key, putNumber(putNumber(block.place(pass, size), row), static_cast<uint32_t>(key.size())));
    });
    output.holdBack();
    const Spool::Block packed = left_.pack(rows, output.origin());
    output.inOrder(packed.size, [this, packed, bytes = block.finish()] {
        left_.append(packed);
        leftKeys_->append(bytes);
    });
}

void SpilledJoin::endLeft() {
    forEachSlice([this](const Slice& slice, size_t pass) {
        probe(slice, pass);
        keepUnmatched(slice);
    });
    right_.reset();
    leftKeys_.reset();
    matches_.startMerge();
    unmatchedRight_.startMerge();
}

SpilledJoin::RightRows SpilledJoin::readRight(size_t block, size_t pass) const {
    RightRows right{right_->read(block, passStarts_[pass], passStarts_[pass + 1])};
    char* const start = right.records.bytes.get();
    for (char* at = start; at != start + right.records.size;) {
        right.places.push_back(takeNumber(at));
        at += right.rows.emplace_back(at).bytes().size();
    }
    return right;
}

void SpilledJoin::forEachSlice(const std::function<void(const Slice&, size_t)>& visit) {
    share_.resize(memoryOfPass_);
    for (size_t pass = 0; pass + 1 < passStarts_.size(); ++pass)
        forEachSliceOf(pass, visit);
    share_.resize(0);
}

void SpilledJoin::forEachSliceOf(size_t pass, const std::function<void(const Slice&, size_t)>& visit) {
    for (size_t block = 0; block < right_->blocks();) {
        Slice slice{RowTable(layout_.plan->matcher, run_.memory.size()), block};
        std::atomic<uint64_t> memory = 0;
        runInOrder(run_.tuning.threads, [&]() -> Work {
            run_.throwIfStopping();
            if (block == right_->blocks() || memory > memoryOfPass_)
                return {};
            return [&, own = block++](const auto&) -> Completion {
                RightRows right = readRight(own, pass);
                const RowTable::Chunk chunk = slice.table.copy(right.rows);
                memory += chunk.memory();
                return [&slice, chunk, places = std::move(right.places)]() mutable {
                    slice.table.append(chunk);
                    slice.places.push_back(std::move(places));
                };
            };
        });
        if (slice.table.rows() == 0)
            continue;
        slice.table.index(run_, run_.tuning.threads);
        visit(slice, pass);
    }
}

void SpilledJoin::probe(const Slice& slice, size_t pass) {
    matches_.startRun();
    size_t next = 0;
    runInOrder(run_.tuning.threads, [&]() -> Work {
        run_.throwIfStopping();
        if (next == leftKeys_->blocks())
            return {};
        return [&, block = next++](const auto& waitForTurn) -> Completion {
            const PartitionedFile::Records records = leftKeys_->read(block, pass, pass + 1);
            auto keys = makeColumn({Type::Text}, left_.rowsIn(block));
            RowList rows;
            for (char* at = records.bytes.get(); at != records.bytes.get() + records.size;) {
                rows.push_back(takeNumber(at));
                const size_t size = takeNumber(at);
                keys->texts()[rows.size() - 1] = {at, size};
                at += size;
            }
            keys->shrink(rows.size());
            const RowTable::Found result = slice.table.search(layout_.plan->matcher.keysFrom(keys), true);
            const std::vector<StoredRow>& found = result.rows;

            std::string piece;
            for (size_t index = 0; index < rows.size(); ++index) {
                const auto add = [&](StoredRow match) {
                    KeyedRow::append(piece, rowKey(block, rows[index]),
                                     layout_.plan->merge ? match.cells() : std::string_view());
                    if (piece.size() > matches_.pieceSize()) {
                        run_.throwIfStopping();
                        waitForTurn();
                        matches_.append(std::exchange(piece, {}));
                    }
                };
                if (!found[index])
                    continue;
                if (layout_.plan->merge)
                    found[index].forEachWithKey(add);
                else
                    add(found[index]);
            }
            const uint64_t doubtAt = result.doubt ? rowKey(block, rows[result.doubt->row]) : UINT64_MAX;
            return [this, piece = std::move(piece), doubtAt, doubt = result.doubt] {
                matches_.append(piece);
                if (doubt && doubtAt < doubtAt_) {
                    doubtAt_ = doubtAt;
                    doubt_ = doubt->message;
                }
            };
        };
    });
}

void SpilledJoin::keepUnmatched(const Slice& slice) {
    slice.table.flagUnmatched(run_);
    unmatchedRight_.startRun();
    size_t next = 0;
    runInOrder(run_.tuning.threads, [&]() -> Work {
        if (next == slice.table.chunks())
            return {};
        return [&, chunk = next++](const auto&) -> Completion {
            const std::vector<StoredRow> rows = slice.table.rowsOf(chunk);
            RowList unmatched = allRows(rows.size());
            std::erase_if(unmatched, [&](uint32_t row) { return !rows[row].isUnmatched(); });
            std::ranges::sort(unmatched, {}, [&](uint32_t row) { return slice.places[chunk][row]; });
            std::string piece;
            for (const uint32_t row : unmatched)
                KeyedRow::append(piece, rowKey(slice.firstBlock + chunk, slice.places[chunk][row]),
                                 rows[row].cells());
            return [this, piece = std::move(piece)] { unmatchedRight_.append(piece); };
        };
    });
}

Operator::Task SpilledJoin::next() {
    if (nextBatch_ < left_.batches())
        return nextOfLeft();
    KeyedRows unmatched = unmatchedRight_.take();
    if (unmatched.rows.empty())
        return {};
    return [this, unmatched = std::move(unmatched)](Output& output) {
        layout_.sendUnmatchedRight(spreadColumns(unmatched.unpack(layout_.keptTypes), layout_.keptRight,
                                                 layout_.plan->rightTypes.size()),
                                   output);
    };
}

/// The rows of one left batch, or as many of them as one piece of matches reaches.
Operator::Task SpilledJoin::nextOfLeft() {
    const size_t batch = nextBatch_;
    const uint32_t firstRow = nextRow_;
    const bool startsInRow = isInRow_;
    KeyedRows matches = matches_.take(rowKey(batch, noRow));
    const std::optional<KeyedRow> following = matches_.peek();
    const bool isLast = !following || following->keyWord(0) > rowKey(batch, noRow);
    const uint32_t endRow = isLast ? static_cast<uint32_t>(left_.rowsIn(batch))
                                   : static_cast<uint32_t>(matches.rows.back().keyWord(0)) + 1;
    isInRow_ = !isLast && following->keyWord(0) == matches.rows.back().keyWord(0);
    nextRow_ = isLast ? 0 : isInRow_ ? endRow - 1 : endRow;
    nextBatch_ += isLast ? 1 : 0;

    return [=, this, matches = std::move(matches)](Output& output) {
        const Batch left = left_.read(batch);
        output.resume(left_.originOf(batch));
        JoinOutput joined(layout_, left, matches.memory, output);
        auto match = matches.rows.begin();
        for (uint32_t row = firstRow; row < endRow && rowKey(batch, row) < doubtAt_; ++row) {
            const auto isOfRow = [&] {
                return match != matches.rows.end() && match->keyWord(0) == rowKey(batch, row);
            };
            if (!isOfRow())
                joined.missed(row);
            else if (row != firstRow || !startsInRow)
                joined.matched(row);
            for (; isOfRow(); ++match) {
                if (layout_.plan->merge)
                    joined.add(row, match->cells());
            }
        }
        joined.finish();
        if (doubtAt_ < rowKey(batch, endRow))
            throw RunError("{}", doubt_);
    };
}

double SpilledJoin::progress() const {
    return static_cast<double>(nextBatch_) / static_cast<double>(std::max<size_t>(left_.batches(), 1));
}

}
