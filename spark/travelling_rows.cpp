#include "spark/travelling_rows.h"

#include "runtime/diagnostics/errors.h"

#include <QTemporaryFile>

#include <algorithm>
#include <utility>

namespace rowflow::spark {
namespace {

constexpr size_t positionAt = KeyedRow::headerSize + 1;
constexpr size_t placeAt = positionAt + sizeof(uint64_t);
constexpr size_t cellsAt = placeAt + sizeof(uint64_t);

uint64_t placeOf(KeyedRow row) {
    uint64_t place = 0;
    std::memcpy(&place, row.bytes().data() + placeAt, sizeof place);
    return place;
}

}

PackedRows packForTravel(const Batch& rows, Slots numbering) {
    PackedRows packed = packRows(rows.columns, rows.rows, cellsAt);
    for (size_t row = 0; row < rows.rows; ++row) {
        char* bytes = packed.bytes.get() + packed.offsets[row];
        const auto size = static_cast<uint32_t>(packed.row(row).size());
        const uint64_t place = numbering.placeOf(rows.numbers[row]);
        std::memcpy(bytes, &size, sizeof size);
        bytes[KeyedRow::headerSize] = sizeof(uint64_t);
        setPosition(packed, row, 0);
        std::memcpy(bytes + placeAt, &place, sizeof place);
    }
    return packed;
}

void setPosition(const PackedRows& rows, size_t row, uint64_t position) {
    boost::endian::store_big_u64(
        reinterpret_cast<unsigned char*>(rows.bytes.get() + rows.offsets[row] + positionAt), position);
}

RowFile::RowFile(std::string folder) : folder_(std::move(folder)) {}

RowFile::~RowFile() = default;

void RowFile::append(std::string_view rows) {
    if (!file_) {
        file_ = std::make_unique<QTemporaryFile>(QFile::decodeName((folder_ + "/rows-XXXXXX").c_str()));
        if (!file_->open())
            fail();
    }
    if (file_->write(rows.data(), std::ssize(rows)) != std::ssize(rows))
        fail();
    size_ += rows.size();
}

RowRange RowFile::close() {
    if (!file_)
        return {};
    file_->setAutoRemove(false);
    RowRange range{QFile::encodeName(file_->fileName()).toStdString(), 0, size_};
    if (!file_->flush())
        fail();
    file_.reset();
    return range;
}

void RowFile::fail() const {
    throw RunError("cannot write in {}: {}. Free some space there, or choose another --spark-dir.", folder_,
                   file_->errorString().toStdString());
}

Batch Arrival::unpack(const Schema& columns, std::span<const size_t> carried) const {
    std::vector<ColumnType> types;
    for (const size_t column : carried)
        types.push_back(columns[column].type);
    std::vector<const char*> cursors(packed.rows.size());
    for (size_t row = 0; row < cursors.size(); ++row)
        cursors[row] = packed.rows[row].bytes().data() + cellsAt;
    return spreadColumns({unpackRows(types, cursors, packed.memory), cursors.size(), numbers}, carried,
                         columns.size());
}

ColumnPtr Arrival::positions() const {
    auto column = makeColumn({Type::Int}, packed.rows.size());
    std::ranges::transform(packed.rows, column->values<int64_t>(),
                           [](KeyedRow row) { return static_cast<int64_t>(row.keyWord(0)); });
    return column;
}

RowMerge::RowMerge(const std::vector<Sender>& senders)
    : chunkBytes_(std::clamp<size_t>((16 << 20) / std::max<size_t>(senders.size(), 1), 16 << 10, 1 << 20)) {
    for (const Sender& sender : senders) {
        if (Reader& reader = readers_.emplace_back(Reader{sender}); hasRow(reader))
            heap_.emplace_back(KeyedRow(reader.at).keyWord(0), readers_.size() - 1);
    }
    std::ranges::make_heap(heap_, std::greater());
}

bool RowMerge::hasRow(Reader& reader) const {
    for (;;) {
        const size_t held = reader.end - reader.at;
        const size_t wanted = held < KeyedRow::headerSize ? cellsAt : KeyedRow(reader.at).bytes().size();
        if (wanted <= held)
            return true;
        if (reader.range == reader.ranges.size())
            return false;
        RowRange& range = reader.ranges[reader.range];
        range.from -= held;
        reader.at = reader.end;
        if (range.from == range.to) {
            ++reader.range;
            continue;
        }
        const auto size = static_cast<qint64>(std::min(std::max(chunkBytes_, wanted), range.to - range.from));
        reader.memory = allocateText(size);
        QFile file(QFile::decodeName(range.path.c_str()));
        if (static_cast<size_t>(size) < wanted || !file.open(QIODevice::ReadOnly | QIODevice::Unbuffered) ||
            !file.seek(static_cast<qint64>(range.from)) || file.read(reader.memory.get(), size) != size)
            throw RunError(
                "cannot read all of {}. Check that every machine shares the folder in --spark-dir.",
                range.path);
        range.from += size;
        reader.at = reader.memory.get();
        reader.end = reader.at + size;
    }
}

Arrival RowMerge::take(size_t mostRows) {
    constexpr size_t mostBytes = 1 << 20;
    const auto memory = std::make_shared<std::vector<std::shared_ptr<char[]>>>();
    const auto offsets = std::make_shared<RowList>();
    Arrival arrival{{{}, memory}};
    std::vector<KeyedRow>& rows = arrival.packed.rows;
    std::vector<const char*> kept(readers_.size());
    uint64_t first = 0;
    for (size_t bytes = 0; !heap_.empty() && rows.size() < mostRows && bytes < mostBytes;) {
        const size_t sender = heap_.front().second;
        Reader& reader = readers_[sender];
        const KeyedRow row(reader.at);
        const uint64_t place = placeOf(row);
        first = rows.empty() ? place : first;
        if (place >> placeBits != first >> placeBits || (place >> placeBits > 0 && place - first >= noRow))
            break;
        if (std::exchange(kept[sender], reader.memory.get()) != reader.memory.get())
            memory->push_back(reader.memory);
        rows.push_back(row);
        offsets->push_back(static_cast<uint32_t>(place - first));
        bytes += row.bytes().size();
        reader.at += row.bytes().size();

        std::ranges::pop_heap(heap_, std::greater());
        if (hasRow(reader)) {
            heap_.back().first = KeyedRow(reader.at).keyWord(0);
            std::ranges::push_heap(heap_, std::greater());
        } else {
            heap_.pop_back();
            reader.memory.reset();
        }
    }
    arrival.numbers = first >> placeBits > 0 ? RowNumbers{first, offsets} : RowNumbers{rowsTaken_};
    rowsTaken_ += rows.size();
    return arrival;
}

}
