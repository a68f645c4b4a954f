#include "algorithms/hashing/spilled_table.h"

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

/// By bits that a RowTable uses for nothing but telling keys apart.
size_t partOfHash(uint64_t hash) {
    return hash / RowTable::mostPartitions & 0xFF;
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

SpilledTable::SpilledTable(const RunContext& run, RowTable& packer, const std::vector<ColumnType>& probeTypes,
                           const ColumnSet& probeColumns, unsigned memoryFactor)
    : run_(run), packer_(packer), memoryFactor_(memoryFactor), share_(run.memory),
      probeRows_(probeTypes, probeColumns, &run.memory), matches_(run), unmatched_(run) {}

Completion SpilledTable::addBuildRows(const RowTable::Chunk& chunk) {
    const std::vector<StoredRow> rows = chunk.storedRows();
    PartitionedFile::Layout block(buildParts);
    std::array<uint64_t, buildParts> memory{};
    for (const StoredRow row : rows) {
        block.count(partOfHash(row.hash()), sizeof(uint32_t) + row.bytes().size());
        memory[partOfHash(row.hash())] +=
            RowTable::Chunk{.size = sizeof(uint32_t) + row.bytes().size(), .rows = 1}.memory();
    }
    for (size_t part = 0; part < buildParts; ++part)
        memoryOfParts_[part] += memory[part];
    block.allocate();
    for (uint32_t place = 0; place < rows.size(); ++place) {
        const std::string_view bytes = rows[place].bytes();
        std::ranges::copy(
            bytes,
            putNumber(block.place(partOfHash(rows[place].hash()), sizeof place + bytes.size()), place));
    }
    return [this, bytes = block.finish()] { build_->append(bytes); };
}

void SpilledTable::endBuild() {
    memoryOfPass_ = run_.memory.workspace() * 3 / 4 / memoryFactor_;
    uint64_t memory = 0;
    for (size_t part = 0; part < buildParts; ++part) {
        if (part == 0 || (memory > 0 && memory + memoryOfParts_[part] > memoryOfPass_)) {
            passStarts_.push_back(part);
            memory = 0;
        }
        memory += memoryOfParts_[part];
        passOfPart_[part] = static_cast<uint8_t>(passStarts_.size() - 1);
    }
    passStarts_.push_back(buildParts);
    if (!packer_.hasSpelledKeys())
        return;
    forEachSlice([this](const Slice& slice) {
        for (size_t block = 0; block < build_->blocks(); ++block)
            packer_.compareSpellings(readBuildRows(block, slice.pass).rows, *slice.table);
    });
    packer_.checkSpellings();
}

void SpilledTable::addProbeRows(const Batch& rows, const Keys& keys, Output& output) {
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
    const Spool::Block packed = probeRows_.pack(rows, output.origin());
    output.inOrder(packed.size, [this, packed, bytes = block.finish()] {
        probeRows_.append(packed);
        probeKeys_->append(bytes);
    });
}

SpilledTable::BuildRows SpilledTable::readBuildRows(size_t block, size_t pass) const {
    BuildRows build{build_->read(block, passStarts_[pass], passStarts_[pass + 1])};
    char* const start = build.records.bytes.get();
    for (char* at = start; at != start + build.records.size;) {
        build.places.push_back(takeNumber(at));
        at += build.rows.emplace_back(at).bytes().size();
    }
    return build;
}

void SpilledTable::forEachSlice(const std::function<void(const Slice&)>& visit) {
    share_.resize(memoryOfPass_ * memoryFactor_);
    for (size_t pass = 0; pass + 1 < passStarts_.size(); ++pass)
        forEachSliceOf(pass, visit);
    share_.resize(0);
}

void SpilledTable::forEachSliceOf(size_t pass, const std::function<void(const Slice&)>& visit) {
    for (size_t block = 0; block < build_->blocks();) {
        Slice slice{std::make_shared<RowTable>(packer_.matcher(), run_.memory.size()), pass, block};
        std::atomic<uint64_t> memory = 0;
        runInOrder(run_.tuning.threads, [&]() -> Work {
            run_.throwIfStopping();
            if (block == build_->blocks() || memory > memoryOfPass_)
                return {};
            return [&, own = block++](const auto&) -> Completion {
                BuildRows build = readBuildRows(own, pass);
                const RowTable::Chunk chunk = slice.table->copy(build.rows);
                memory += chunk.memory();
                return [&slice, chunk, places = std::move(build.places)]() mutable {
                    slice.table->append(chunk);
                    slice.places.push_back(std::move(places));
                };
            };
        });
        if (slice.table->rows() == 0)
            continue;
        slice.table->index(run_, run_.tuning.threads);
        slice.isWhole = slice.firstBlock == 0 && block == build_->blocks();
        visit(slice);
    }
}

void SpilledTable::endProbe(const std::function<void(const Slice&)>& visit) {
    forEachSlice(visit);
    build_.reset();
    probeKeys_.reset();
    matches_.startMerge();
    unmatched_.startMerge();
}

void SpilledTable::MatchWriter::flush() {
    owner_.run_.throwIfStopping();
    waitForTurn_();
    owner_.matches_.append(std::exchange(piece_, {}));
}

void SpilledTable::probe(const Slice& slice,
                         const std::function<Completion(const ColumnPtr&, MatchWriter&)>& match) {
    matches_.startRun();
    size_t next = 0;
    runInOrder(run_.tuning.threads, [&]() -> Work {
        run_.throwIfStopping();
        if (next == probeKeys_->blocks())
            return {};
        return [&, block = next++](const std::function<void()>& waitForTurn) -> Completion {
            const PartitionedFile::Records records = probeKeys_->read(block, slice.pass, slice.pass + 1);
            if (records.size == 0)
                return {};
            auto keys = makeColumn({Type::Text}, probeRows_.rowsIn(block));
            MatchWriter writer(*this, block, waitForTurn);
            for (char* at = records.bytes.get(); at != records.bytes.get() + records.size;) {
                writer.rows_.push_back(takeNumber(at));
                const size_t size = takeNumber(at);
                keys->texts()[writer.rows_.size() - 1] = {at, size};
                at += size;
            }
            keys->shrink(writer.rows_.size());
            Completion then = match(keys, writer);
            return [this, piece = std::move(writer.piece_), then = std::move(then)] {
                matches_.append(piece);
                if (then)
                    then();
            };
        };
    });
}

std::vector<StoredRow> SpilledTable::search(const Slice& slice, const Keys& keys, const MatchWriter& matches,
                                            Completion& then) {
    RowTable::Found found = slice.table->search(keys, true);
    if (found.doubt) {
        then = [this, doubtAt = matches.rowKeyOf(found.doubt->row), message = found.doubt->message] {
            if (doubtAt < doubtAt_) {
                doubtAt_ = doubtAt;
                doubt_ = message;
            }
        };
    }
    return std::move(found.rows);
}

std::optional<RowTable::Doubt> SpilledTable::doubtIn(const Stretch& stretch) const {
    if (doubtAt_ >= rowKey(stretch.batch, stretch.endRow))
        return std::nullopt;
    const uint64_t first = std::max(doubtAt_, rowKey(stretch.batch, stretch.firstRow));
    return RowTable::Doubt{static_cast<uint32_t>(first), doubt_};
}

void SpilledTable::forEachEarlierRow(const Slice& slice, const std::function<void(StoredRow)>& visit) const {
    for (size_t block = 0; block < slice.firstBlock; ++block) {
        run_.throwIfStopping();
        const BuildRows build = readBuildRows(block, slice.pass);
        for (const StoredRow row : build.rows) {
            // Before a table is built, that flags the rows without a key.
            if (!row.isUnmatched())
                visit(row);
        }
    }
}

void SpilledTable::keepUnmatched(const Slice& slice) {
    unmatched_.startRun();
    size_t next = 0;
    runInOrder(run_.tuning.threads, [&]() -> Work {
        if (next == slice.table->chunks())
            return {};
        return [&, chunk = next++](const auto&) -> Completion {
            const std::vector<StoredRow> rows = slice.table->rowsOf(chunk);
            RowList unmatched = allRows(rows.size());
            std::erase_if(unmatched, [&](uint32_t row) { return !rows[row].isUnmatched(); });
            std::ranges::sort(unmatched, {}, [&](uint32_t row) { return slice.places[chunk][row]; });
            std::string piece;
            for (const uint32_t row : unmatched)
                KeyedRow::append(piece, rowKey(slice.firstBlock + chunk, slice.places[chunk][row]),
                                 rows[row].cells(), rows[row].isRepeat() ? "r" : "");
            return [this, piece = std::move(piece)] { unmatched_.append(piece); };
        };
    });
}

bool SpilledTable::endsInRow(const KeyedRows& matches) const {
    const std::optional<KeyedRow> following = matches_.peek();
    return following && !matches.rows.empty() && following->keyWord(0) == matches.rows.back().keyWord(0);
}

std::optional<SpilledTable::Stretch>
SpilledTable::next(const std::function<bool(std::span<const KeyedRow>)>& maySplitAfter) {
    if (nextBatch_ == probeRows_.batches())
        return std::nullopt;
    Stretch stretch{nextBatch_, nextRow_, 0, isInRow_, matches_.take(rowKey(nextBatch_, noRow))};
    std::vector<KeyedRow>& rows = stretch.matches.rows;
    const auto rowOf = [](KeyedRow match) { return match.keyWord(0); };
    const auto memory = std::make_shared<std::vector<std::shared_ptr<const void>>>(1, stretch.matches.memory);
    stretch.matches.memory = memory;
    while (maySplitAfter && endsInRow(stretch.matches) &&
           !maySplitAfter({std::ranges::lower_bound(rows, rowOf(rows.back()), {}, rowOf), rows.end()})) {
        const KeyedRows more = matches_.take(rowOf(rows.back()));
        rows.insert(rows.end(), more.rows.begin(), more.rows.end());
        memory->push_back(more.memory);
    }
    const std::optional<KeyedRow> following = matches_.peek();
    const bool isLast = !following || rowOf(*following) > rowKey(nextBatch_, noRow);
    stretch.endRow = static_cast<uint32_t>(isLast ? probeRows_.rowsIn(nextBatch_) : rowOf(rows.back()) + 1);
    isInRow_ = endsInRow(stretch.matches);
    nextRow_ = isLast ? 0 : isInRow_ ? stretch.endRow - 1 : stretch.endRow;
    nextBatch_ += isLast ? 1 : 0;
    return stretch;
}

Batch SpilledTable::resume(const Stretch& stretch, Output& output) const {
    output.resume(probeRows_.originOf(stretch.batch));
    return probeRows_.read(stretch.batch);
}

double SpilledTable::progress() const {
    return static_cast<double>(nextBatch_) / static_cast<double>(std::max<size_t>(probeRows_.batches(), 1));
}

}
