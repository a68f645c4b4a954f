#include "expressions/aggregates/ranked_choices.h"

#include "expressions/aggregates/record_bag.h"
#include "expressions/aggregates/sliding.h"
#include "expressions/aggregates/states.h"
#include "runtime/columns/row_codec.h"

#include <algorithm>
#include <list>
#include <map>
#include <set>

namespace rowflow {
namespace {

struct RankedChoiceRule {
    struct State {
        /// The rank and then the cell; empty before the first row.
        std::string record;
        uint64_t position = 0;
        size_t rankSize = 0;

        RecordBag::Record view() const {
            const std::string_view all = record;
            return {all.substr(0, rankSize), position, all.substr(rankSize)};
        }
    };

    RankedChoice choice;

    size_t offer(State& state, const RecordBag::Record& record) const {
        if (!state.record.empty()) {
            const int order = record.rank.compare(state.view().rank);
            if (order != 0 ? (order < 0) != (choice == RankedChoice::FirstOfLeast)
                           : (record.position > state.position) != (choice == RankedChoice::LastOfGreatest))
                return 0;
        }
        const size_t before = state.record.capacity();
        state.position = record.position;
        state.rankSize = record.rank.size();
        return state.record.assign(record.rank).append(record.cells).capacity() - before;
    }

    size_t add(State& state, const AggregateRow& row) const { return offer(state, recordOf(row)); }
    size_t merge(State& state, const State& other) const {
        return other.record.empty() ? 0 : offer(state, other.view());
    }

    static std::string result(const State& state, Column& column, size_t row) {
        if (state.record.empty())
            column.setNull(row);
        else
            setPackedCell(column, row, state.view().cells);
        return {};
    }

    static void save(const State& state, std::string& bytes) {
        appendBytes(bytes, state.position);
        appendBytes(bytes, state.rankSize);
        bytes += state.record;
    }

    static size_t load(State& state, std::string_view bytes) {
        state.position = takeBytes<uint64_t>(bytes);
        state.rankSize = takeBytes<size_t>(bytes);
        return state.record.assign(bytes).size();
    }
};

struct ModeRule : RecordBagRule<ModeRule> {
    std::string result(const State& bag, Column& column, size_t row) const {
        std::string rank;
        std::string cell;
        std::string commonest;
        uint64_t count = 0;
        uint64_t most = 0;
        bag.forEachInOrder(*file, [&](const RecordBag::Record& record) {
            if (count == 0 || record.rank != rank) {
                rank = record.rank;
                cell = record.cells;
                count = 0;
            }
            if (++count > most) {
                most = count;
                commonest = cell;
            }
            return true;
        });
        if (most == 0)
            column.setNull(row);
        else
            setPackedCell(column, row, commonest);
        return {};
    }
};

struct SlidingModeRule {
    struct State {
        /// By rank, in the order of their rows.
        std::map<std::string, std::list<std::string>, std::less<>> cells;
        /// Each rank after its count, which is negated.
        std::set<std::pair<ptrdiff_t, std::string_view>> byCount;
    };

    template <class Change>
    static void update(State& state, const AggregateRow& row, Change change) {
        const auto entry = state.cells.try_emplace(std::string(recordOf(row).rank)).first;
        state.byCount.erase({-std::ssize(entry->second), entry->first});
        change(entry->second);
        if (entry->second.empty())
            state.cells.erase(entry);
        else
            state.byCount.emplace(-std::ssize(entry->second), entry->first);
    }

    static void add(State& state, const AggregateRow& row) {
        update(state, row, [&](auto& cells) { cells.emplace_back(recordOf(row).cells); });
    }
    static void remove(State& state, const AggregateRow& row) {
        update(state, row, [](auto& cells) { cells.pop_front(); });
    }

    static std::string result(const State& state, Column& column, size_t row) {
        if (state.byCount.empty())
            column.setNull(row);
        else
            setPackedCell(column, row, state.cells.find(state.byCount.begin()->second)->second.front());
        return {};
    }
};

struct RankOrderRule : RecordBagRule<RankOrderRule> {
    std::shared_ptr<const Accumulator> inner;
    std::vector<ColumnType> arguments;

    std::string result(const State& bag, Column& column, size_t row) const {
        constexpr size_t bytesTogether = 1 << 16;
        const States state(*inner, 1);
        std::string cells;
        std::vector<size_t> starts;
        uint64_t added = 0;
        const auto addRows = [&] {
            cells.append(textPadding, '\0');
            std::vector<const char*> cursors(starts.size());
            std::ranges::transform(starts, cursors.begin(),
                                   [&](size_t start) { return cells.data() + start; });
            const std::vector<ColumnPtr> columns = unpackRows(arguments, cursors, nullptr);
            inner->addRows(state[0], {columns.empty() ? nullptr : columns.data(), 0, {added}}, starts.size());
            added += starts.size();
            cells.clear();
            starts.clear();
        };
        bag.forEachInOrder(*file, [&](const RecordBag::Record& record) {
            starts.push_back(cells.size());
            if (cells.append(record.cells).size() >= bytesTogether)
                addRows();
            return true;
        });
        addRows();
        return inner->result(state[0], column, row);
    }
};

}

std::shared_ptr<const Accumulator> rankedChooser(RankedChoice choice, const ColumnType& value) {
    return aggregatorOf(RankedChoiceRule{choice}, {}, value).accumulator;
}

Aggregator modeFinder(const ColumnType& value) {
    Aggregator aggregator = aggregatorOf(ModeRule(), {std::nullopt}, value);
    aggregator.takesRecords = true;
    aggregator.sliding = slidingOf(SlidingModeRule());
    return aggregator;
}

std::shared_ptr<const Accumulator> inRankOrder(const Aggregator& inner, std::vector<ColumnType> arguments) {
    return aggregatorOf(RankOrderRule{{}, inner.accumulator, std::move(arguments)}, {}, inner.result)
        .accumulator;
}

}
