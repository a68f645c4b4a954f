#pragma once

#include "runtime/columns/prefetch.h"
#include "runtime/functions/aggregate.h"
#include "runtime/os/temporary_file.h"

#include <functional>

namespace rowflow {

/// Where the bags of one aggregate put what they cannot keep. Any thread may use it.
class BagFile {
public:
    explicit BagFile(size_t mostBytesOfBag) : mostBytesOfBag(mostBytesOfBag) {}

    const size_t mostBytesOfBag;

    /// Gives their offset.
    uint64_t append(std::string_view bytes);
    void read(uint64_t offset, char* into, size_t size) const { file_->read(offset, into, size); }

private:
    std::mutex mutex_;
    std::unique_ptr<TemporaryFile> file_;
};

/// The base of an aggregate's rule whose states are bags.
template <class Rule>
struct SpillsBags {
    std::shared_ptr<BagFile> file = std::make_shared<BagFile>(SIZE_MAX);

    Rule spillingPast(size_t bytes) const {
        Rule copy = static_cast<const Rule&>(*this);
        copy.file = std::make_shared<BagFile>(bytes);
        return copy;
    }
};

/// Any number of records, to be read in the order of their ranks and then of their positions. Where a size is
/// returned, it is what the bag has taken from the heap.
class RecordBag {
public:
    struct Record {
        /// No rank is the start of another.
        std::string_view rank;
        uint64_t position;
        std::string_view cells;
    };

    size_t add(const Record& record, BagFile& file);
    /// Its end, and its start for `keepFirst`.
    [[gnu::always_inline]] void prefetch() const {
        for (const size_t offset : {size_t{0}, size_t{64}, records_.size(), records_.size() + 48})
            prefetchAt(records_.data(), offset);
    }
    size_t merge(const RecordBag& other, BagFile& file);
    uint64_t size() const { return size_; }

    /// Stops once `visit` gives false. A record lasts only as long as that call.
    void forEachInOrder(const BagFile& file, const std::function<bool(const Record&)>& visit) const;
    /// The cells of the record that has `index` others before it.
    std::string cellsAt(uint64_t index, const BagFile& file) const;

    /// Forgets all but the first records, which it has in memory. Gives `firstWordOf` the last of them.
    uint64_t keepFirst(size_t count);

    void save(std::string& bytes) const;
    size_t load(std::string_view bytes);

private:
    /// Sorted records in the file.
    struct Run {
        uint64_t offset;
        uint64_t size;
    };
    class RunReader;

    size_t append(std::initializer_list<std::string_view> pieces, BagFile& file);

    std::string records_;
    std::vector<Run> runs_;
    uint64_t size_ = 0;
};

/// The start of a rank, as a number that compares as it does.
uint64_t firstWordOf(std::string_view rank);

/// For an aggregator that `takesRecords`.
inline RecordBag::Record recordOf(const AggregateRow& row) {
    return {row.value<std::string_view>(), row.position(), row.value<std::string_view>(1)};
}

/// All but `result`, for a rule that keeps its records.
template <class Rule>
struct RecordBagRule : SpillsBags<Rule> {
    using State = RecordBag;

    size_t add(State& bag, const AggregateRow& row) const { return bag.add(recordOf(row), *this->file); }
    size_t merge(State& bag, const State& other) const { return bag.merge(other, *this->file); }
    static void save(const State& bag, std::string& bytes) { bag.save(bytes); }
    static size_t load(State& bag, std::string_view bytes) { return bag.load(bytes); }
};

/// Each row of the columns as one cell of bytes.
ColumnPtr packedColumn(std::span<const ColumnPtr> columns, size_t rows);
/// Sets a cell from its packed form, of which it keeps a copy.
void setPackedCell(Column& column, size_t row, std::string_view cell);

}
