#include "algorithms/windows/rows_by_number.h"

#include "runtime/columns/prefetch.h"
#include "runtime/columns/sort_keys.h"

#include <algorithm>

namespace rowflow {

RowsByNumber::RowsByNumber(std::vector<ColumnType> types, uint64_t end, const RunContext& run)
    : types_(std::move(types)), end_(end), run_(run), share_(run.memory), arena_(run.memory.size()),
      memory_(std::make_shared<std::vector<std::shared_ptr<char[]>>>()) {
    if (share_.add(end * sizeof(char*)))
        addresses_ = allocateLarge(end * sizeof(char*));
    else
        startSorter();
}

void RowsByNumber::add(const Column& numbers, std::span<const ColumnPtr> cells) {
    std::shared_lock shared(switching_);
    if (sorter_)
        return addToSorter(numbers, cells);
    const PackedRows packed =
        packRows(cells, numbers.size(), 0, [&](size_t size) { return arena_.allocate(size); });
    const char** table = addresses();
    const int64_t* places = numbers.values<int64_t>();
    constexpr size_t ahead = 24;
    for (size_t row = 0, rows = numbers.size(); row < rows; ++row) {
        __builtin_prefetch(table + places[std::min(row + ahead, rows - 1)], 1);
        table[places[row]] = packed.bytes.get() + packed.offsets[row];
    }
    {
        const std::lock_guard lock(mutex_);
        memory_->push_back(packed.bytes);
    }
    if (share_.add(packed.offsets.back()))
        return;
    shared.unlock();
    const std::lock_guard alone(switching_);
    if (!sorter_)
        startSorter();
}

void RowsByNumber::addToSorter(const Column& numbers, std::span<const ColumnPtr> cells) {
    const SortTerm byNumber{relabel(numbers, numbers.type())};
    RowSorter::Block block =
        sorter_->pack(sortKeys({&byNumber, 1}, numbers.size()), {cells.begin(), cells.end()});
    const std::lock_guard lock(mutex_);
    sorter_->append(std::move(block));
}

void RowsByNumber::startSorter() {
    sorter_ = std::make_unique<RowSorter>(run_);
    for (uint64_t number = 0; addresses_ && number < end_;) {
        const std::shared_ptr<Column> numbers = makeColumn({Type::Int}, Tuning::defaultBatchRows);
        std::vector<const char*> cursors;
        for (; number < end_ && cursors.size() < numbers->size(); ++number) {
            if (const char* row = addresses()[number]) {
                numbers->values<int64_t>()[cursors.size()] = static_cast<int64_t>(number);
                cursors.push_back(row);
            }
        }
        numbers->shrink(cursors.size());
        addToSorter(*numbers, unpackRows(types_, cursors, nullptr));
    }
    addresses_.reset();
    memory_.reset();
    arena_.forget();
    share_.resize(0);
}

void RowsByNumber::finish() {
    if (sorter_)
        sorter_->sort();
}

std::function<std::vector<ColumnPtr>()> RowsByNumber::take(uint64_t first, size_t count) {
    if (!sorter_) {
        return [this, first, count] {
            std::vector<const char*> cursors(addresses() + first, addresses() + first + count);
            for (const char* row : cursors)
                prefetchAt(row, 0);
            return unpackRows(types_, cursors, memory_);
        };
    }
    std::vector<const char*> cursors;
    const auto memory = std::make_shared<std::vector<std::shared_ptr<const void>>>(1, sorted_.memory);
    while (cursors.size() < count) {
        if (uint64_t before = 0; nextSorted_ == sorted_.rows.size()) {
            sorted_ = sorter_->next(before)();
            nextSorted_ = 0;
            memory->push_back(sorted_.memory);
        }
        cursors.push_back(sorted_.rows[nextSorted_++].cells());
    }
    return [this, cursors = std::move(cursors), memory]() mutable {
        return unpackRows(types_, cursors, memory);
    };
}

}
