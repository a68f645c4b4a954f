#include "expressions/aggregates/record_bag.h"

#include "runtime/columns/row_codec.h"

#include <boost/container/small_vector.hpp>
#include <boost/endian/conversion.hpp>

#include <algorithm>
#include <array>
#include <utility>

namespace rowflow {
namespace {

using Record = RecordBag::Record;

/// The rank and the cells follow it.
struct RecordHead {
    uint64_t position;
    uint32_t rankSize;
    uint32_t cellsSize;
};

Record takeRecord(std::string_view& bytes) {
    const auto head = takeBytes<RecordHead>(bytes);
    const Record record{bytes.substr(0, head.rankSize), head.position,
                        bytes.substr(head.rankSize, head.cellsSize)};
    bytes.remove_prefix(head.rankSize + head.cellsSize);
    return record;
}

bool precedes(const Record& a, const Record& b) {
    const int order = a.rank.compare(b.rank);
    return order != 0 ? order < 0 : a.position < b.position;
}

/// A record, with the start of its rank, which decides most comparisons.
struct BagEntry {
    uint64_t word;
    const char* bytes;

    Record record() const {
        RecordHead head{};
        std::memcpy(&head, bytes, sizeof head);
        const char* rank = bytes + sizeof head;
        return {{rank, head.rankSize}, head.position, {rank + head.rankSize, head.cellsSize}};
    }

    std::string_view whole() const { return {bytes, record().cells.end()}; }

    bool operator<(const BagEntry& other) const {
        return word != other.word ? word < other.word : precedes(record(), other.record());
    }
};

/// Most bags are small, and there may be millions.
using BagEntries = boost::container::small_vector<BagEntry, 16>;

BagEntries entriesOf(std::string_view records) {
    BagEntries entries;
    while (!records.empty()) {
        const char* bytes = records.data();
        entries.push_back({firstWordOf(takeRecord(records).rank), bytes});
    }
    return entries;
}

BagEntries sortedEntriesOf(std::string_view records) {
    BagEntries entries = entriesOf(records);
    std::sort(entries.data(), entries.data() + entries.size());
    return entries;
}

std::string inOrder(std::string_view records) {
    std::string sorted;
    sorted.reserve(records.size());
    for (const BagEntry& entry : sortedEntriesOf(records))
        sorted += entry.whole();
    return sorted;
}

}

uint64_t firstWordOf(std::string_view rank) {
    if (rank.size() >= sizeof(uint64_t)) [[likely]]
        return boost::endian::load_big_u64(reinterpret_cast<const unsigned char*>(rank.data()));
    uint64_t word = 0;
    for (size_t index = 0; index < rank.size(); ++index)
        word |= uint64_t{static_cast<uint8_t>(rank[index])} << (56 - 8 * index);
    return word;
}

uint64_t BagFile::append(std::string_view bytes) {
    const std::lock_guard lock(mutex_);
    if (!file_)
        file_ = std::make_unique<TemporaryFile>();
    file_->append(bytes);
    return file_->size() - bytes.size();
}

class RecordBag::RunReader {
public:
    /// It starts with the records in `buffer`.
    RunReader(const BagFile& file, Run run, size_t pieceSize, std::string buffer = {})
        : file_(file), left_(run), pieceSize_(pieceSize), buffer_(std::move(buffer)) {}

    Record record{};

    bool advance() {
        if (at_ == buffer_.size() && left_.size == 0)
            return false;
        std::string_view bytes = atLeast(sizeof(RecordHead));
        const auto head = takeBytes<RecordHead>(bytes);
        bytes = atLeast(sizeof head + head.rankSize + head.cellsSize);
        record = takeRecord(bytes);
        at_ = buffer_.size() - bytes.size();
        return true;
    }

private:
    std::string_view atLeast(size_t size) {
        if (buffer_.size() - at_ < size) {
            buffer_.erase(0, std::exchange(at_, 0));
            const size_t more = std::min<uint64_t>(left_.size, std::max(size, pieceSize_));
            buffer_.resize(buffer_.size() + more);
            file_.read(left_.offset, buffer_.data() + buffer_.size() - more, more);
            left_ = {left_.offset + more, left_.size - more};
        }
        return std::string_view(buffer_).substr(at_);
    }

    const BagFile& file_;
    Run left_;
    size_t pieceSize_;
    std::string buffer_;
    size_t at_ = 0;
};

size_t RecordBag::append(std::initializer_list<std::string_view> pieces, BagFile& file) {
    const size_t before = records_.capacity();
    size_t size = records_.size();
    for (const std::string_view piece : pieces)
        size += piece.size();
    if (size > before)
        records_.reserve(size);
    for (const std::string_view piece : pieces)
        records_ += piece;
    if (records_.size() > file.mostBytesOfBag) {
        runs_.push_back({file.append(inOrder(records_)), records_.size()});
        records_.clear();
    }
    return records_.capacity() - before;
}

size_t RecordBag::add(const Record& record, BagFile& file) {
    const RecordHead head{record.position, static_cast<uint32_t>(record.rank.size()),
                          static_cast<uint32_t>(record.cells.size())};
    ++size_;
    return append({{reinterpret_cast<const char*>(&head), sizeof head}, record.rank, record.cells}, file);
}

size_t RecordBag::merge(const RecordBag& other, BagFile& file) {
    size_ += other.size_;
    runs_.insert(runs_.end(), other.runs_.begin(), other.runs_.end());
    return append({other.records_}, file) + other.runs_.size() * sizeof(Run);
}

void RecordBag::forEachInOrder(const BagFile& file, const std::function<bool(const Record&)>& visit) const {
    if (runs_.empty()) {
        const BagEntries entries = sortedEntriesOf(records_);
        for (size_t index = 0; index < entries.size() && visit(entries[index].record());)
            ++index;
        return;
    }
    const size_t pieceSize = std::clamp<size_t>(file.mostBytesOfBag / runs_.size(), 1 << 10, 1 << 16);
    std::vector<std::unique_ptr<RunReader>> heap;
    heap.push_back(std::make_unique<RunReader>(file, Run{}, 0, inOrder(records_)));
    for (const Run& run : runs_)
        heap.push_back(std::make_unique<RunReader>(file, run, pieceSize));
    std::erase_if(heap, [](const auto& reader) { return !reader->advance(); });
    const auto follows = [](const auto& a, const auto& b) { return precedes(b->record, a->record); };
    std::ranges::make_heap(heap, follows);
    while (!heap.empty() && visit(heap.front()->record)) {
        std::ranges::pop_heap(heap, follows);
        if (heap.back()->advance())
            std::ranges::push_heap(heap, follows);
        else
            heap.pop_back();
    }
}

std::string RecordBag::cellsAt(uint64_t index, const BagFile& file) const {
    if (runs_.empty()) {
        BagEntries entries = entriesOf(records_);
        std::nth_element(entries.begin(), entries.begin() + static_cast<ptrdiff_t>(index), entries.end());
        return std::string(entries[index].record().cells);
    }
    std::string cells;
    forEachInOrder(file, [&](const Record& record) {
        if (index == 0)
            cells = record.cells;
        return index-- > 0;
    });
    return cells;
}

uint64_t RecordBag::keepFirst(size_t count) {
    BagEntries entries = sortedEntriesOf(records_);
    entries.resize(size_ = std::min<uint64_t>(size_, count));
    const uint64_t last = entries.back().word;
    // In the order of their places, so that none is overwritten before it has moved.
    std::sort(entries.data(), entries.data() + entries.size(),
              [](const BagEntry& a, const BagEntry& b) { return a.bytes < b.bytes; });
    char* end = records_.data();
    for (const BagEntry& entry : entries) {
        const std::string_view whole = entry.whole();
        end = static_cast<char*>(std::memmove(end, whole.data(), whole.size())) + whole.size();
    }
    records_.resize(end - records_.data());
    return last;
}

void RecordBag::save(std::string& bytes) const {
    appendBytes(bytes, size_);
    appendBytes(bytes, runs_.size());
    for (const Run& run : runs_)
        appendBytes(bytes, run);
    bytes += records_;
}

size_t RecordBag::load(std::string_view bytes) {
    size_ = takeBytes<uint64_t>(bytes);
    runs_.resize(takeBytes<size_t>(bytes));
    for (Run& run : runs_)
        run = takeBytes<Run>(bytes);
    return records_.assign(bytes).size() + runs_.size() * sizeof(Run);
}

ColumnPtr packedColumn(std::span<const ColumnPtr> columns, size_t rows) {
    const PackedRows packed = packRows(columns, rows);
    const std::shared_ptr<Column> cells = makeColumn({Type::Bytes}, rows);
    cells->hold(packed.bytes);
    for (size_t row = 0; row < rows; ++row)
        cells->texts()[row] = packed.row(row);
    return cells;
}

void setPackedCell(Column& column, size_t row, std::string_view cell) {
    std::array cursor{cell.data()};
    const ColumnPtr unpacked = packed::read(column.type(), cursor);
    scatter(column, *unpacked, std::array{static_cast<uint32_t>(row)});
    if (isStoredAsView(column.type().storage()))
        column.setText(row, unpacked->texts()[0]);
}

}
