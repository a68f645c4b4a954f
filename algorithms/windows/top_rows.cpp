#include "algorithms/windows/top_rows.h"

#include "algorithms/matching/group_keys.h"
#include "expressions/aggregates/record_bag.h"

#include <algorithm>

namespace rowflow {
namespace {

constexpr size_t placeCells = 2;

/// It collects twice as many rows as are wanted, and then forgets the worse half.
struct TopRule {
    struct State {
        /// The first word of a rank that enough rows have reached.
        uint64_t bar = UINT64_MAX;
        RecordBag rows;

        [[gnu::always_inline]] void prefetch() const { rows.prefetch(); }
    };

    uint64_t count;
    std::shared_ptr<BagFile> neverUsed = std::make_shared<BagFile>(SIZE_MAX);

    /// For a row that is later than all in the state.
    static bool mayBeAmong(const State& state, std::string_view rank) {
        const uint64_t word = firstWordOf(rank);
        return word < state.bar || (word == state.bar && (rank.size() > sizeof word || word == UINT64_MAX));
    }

    void prune(State& state) const {
        if (state.rows.size() >= (state.bar == UINT64_MAX ? count : 2 * count))
            state.bar = state.rows.keepFirst(count);
    }

    size_t add(State& state, const AggregateRow& row) const {
        const size_t taken = state.rows.add(recordOf(row), *neverUsed);
        prune(state);
        return taken;
    }

    size_t merge(State& state, const State& other) const {
        const size_t taken = state.rows.merge(other.rows, *neverUsed);
        prune(state);
        return taken;
    }

    static void save(const State& state, std::string& bytes) { state.rows.save(bytes); }
    static size_t load(State& state, std::string_view bytes) { return state.rows.load(bytes); }

    /// For each row its position, and its cells after their size.
    std::string result(const State& state, Column& column, size_t row) const {
        std::string bytes;
        uint64_t left = count;
        state.rows.forEachInOrder(*neverUsed, [&](const RecordBag::Record& record) {
            appendBytes(bytes, record.position);
            appendBytes(bytes, record.cells.size());
            bytes += record.cells;
            return --left > 0;
        });
        column.setText(row, bytes);
        return {};
    }
};

}

TopRows::TopRows(const Window& window, uint64_t count, std::vector<ColumnType> types, const RunContext& run)
    : window_(window), types_(std::move(types)), sorter_(run) {
    types_.insert(types_.begin(), placeCells, {Type::Int});
    std::vector<ColumnType> keyTypes;
    for (const ExpressionPtr& key : window.partition)
        keyTypes.push_back(key->type());
    partitions_ = std::make_unique<HashAggregation>(
        GroupLayout(keyTypes, {{aggregatorOf(TopRule{count}, {}, {Type::Bytes}).accumulator}}), run);
}

void TopRows::add(const Window::Input& input, const Batch& rows, const Output& output) {
    const uint64_t first = output.position();
    const ColumnPtr ranks = input.ranks ? input.ranks : sortKeys({}, rows.rows);
    const GroupLayout::State& layout = partitions_->layout().states().front();
    const auto addBetterRows = [&](Accumulator::Groups groups) {
        RowList better(rows.rows + 1);
        size_t count = 0;
        for (uint32_t row = 0; row < rows.rows; ++row) {
            better[count] = row;
            count += static_cast<size_t>(TopRule::mayBeAmong(
                *std::launder(reinterpret_cast<TopRule::State*>(groups[row] + layout.offset)),
                ranks->texts()[row]));
        }
        better.resize(count);
        std::vector<char*> theirGroups(count);
        std::vector<int64_t> positions(count);
        const std::shared_ptr<Column> numbers = makeColumn({Type::Int}, count);
        const std::shared_ptr<Column> origins = makeColumn({Type::Int}, count);
        std::fill_n(origins->values<int64_t>(), count, output.origin());
        for (size_t index = 0; index < count; ++index) {
            theirGroups[index] = groups[better[index]];
            positions[index] = static_cast<int64_t>(first + better[index]);
            numbers->values<int64_t>()[index] = static_cast<int64_t>(rows.numbers[better[index]]);
        }
        std::vector<ColumnPtr> cells = take(rows, better).columns;
        cells.insert(cells.begin(), {numbers, origins});
        return layout.accumulator->add(
            theirGroups, layout.offset,
            std::array<ColumnPtr, 2>{take(*ranks, better), packedColumn(cells, count)},
            {first, positions.data()});
    };
    partitions_->add(output.worker(), window_.partition.empty() ? groupKeys({}, rows.rows) : input.partitions,
                     input.partitionCells, {first}, addBetterRows);
}

void TopRows::finish() {
    partitions_->merge();
    if (const std::optional<SpellingClash>& clash = partitions_->clash())
        throw RunError("{}", clash->message(window_.partitionTexts[clash->part]));
    std::mutex mutex;
    partitions_->forEachBatch([&](size_t, const Batch& groups) {
        std::vector<int64_t> positions;
        std::vector<const char*> cursors;
        for (std::string_view rest :
             std::span(groups.columns[window_.partition.size()]->texts(), groups.rows)) {
            while (!rest.empty()) {
                positions.push_back(takeBytes<int64_t>(rest));
                const auto size = takeBytes<size_t>(rest);
                cursors.push_back(rest.data());
                rest.remove_prefix(size);
            }
        }
        const std::shared_ptr<Column> keys = makeColumn({Type::Bytes}, positions.size());
        for (size_t row = 0; row < positions.size(); ++row) {
            char* key = keys->startText(sizeof(int64_t));
            boost::endian::store_big_s64(reinterpret_cast<unsigned char*>(key), positions[row]);
            keys->texts()[row] = keys->finishText(key + sizeof(int64_t));
        }
        RowSorter::Block block = sorter_.pack(keys, unpackRows(types_, cursors, nullptr));
        const std::lock_guard lock(mutex);
        sorter_.append(std::move(block));
    });
    hasSpilled_ = partitions_->hasSpilled();
    partitions_.reset();
    sorter_.sort();
}

std::function<TopRows::Part()> TopRows::next() {
    if (taken_ == sorted_.rows.size()) {
        uint64_t before = 0;
        const RowSorter::Task read = sorter_.next(before);
        if (!read)
            return {};
        sorted_ = read();
        places_ = sorted_.unpack(std::span(types_).first(placeCells));
        taken_ = 0;
    }
    const int64_t* numbers = places_.columns[0]->values<int64_t>();
    const int64_t* origins = places_.columns[1]->values<int64_t>();
    const size_t first = taken_++;
    const auto offsets = std::make_shared<RowList>(1, 0);
    for (; taken_ < sorted_.rows.size() && origins[taken_] == origins[first] &&
           numbers[taken_] >= numbers[taken_ - 1] && numbers[taken_] - numbers[first] < INT32_MAX;
         ++taken_)
        offsets->push_back(static_cast<uint32_t>(numbers[taken_] - numbers[first]));
    const auto rows = std::span(sorted_.rows).subspan(first, taken_ - first);
    return [this, some = KeyedRows{{rows.begin(), rows.end()}, sorted_.memory},
            own = RowNumbers{static_cast<uint64_t>(numbers[first]), offsets}, origin = origins[first]] {
        Batch batch = some.unpack(types_);
        batch.columns.erase(batch.columns.begin(), batch.columns.begin() + placeCells);
        batch.numbers = own;
        return Part{batch, static_cast<size_t>(origin)};
    };
}

}
