#pragma once

#include "runtime/columns/row_errors.h"

#include <functional>
#include <optional>
#include <span>

namespace rowflow {

/// Where the rows of a batch stand in their node's input, as `Output::position` numbers them.
struct RowPositions {
    uint64_t first = 0;
    /// Null where they are consecutive.
    const int64_t* listed = nullptr;

    uint64_t operator[](size_t row) const { return listed ? listed[row] : first + row; }
};

/// A row, as an aggregate's rule gets it.
struct AggregateRow {
    /// Null for COUNT(*).
    const ColumnPtr* arguments;
    size_t index;
    RowPositions positions;

    template <class T>
    const T& value(size_t argument = 0) const {
        return arguments[argument]->values<T>()[index];
    }
    bool isNull(size_t argument = 0) const { return arguments[argument]->isNull(index); }
    uint64_t position() const { return positions[index]; }
};

/// The code of one aggregate, such as a SUM of decimals. Each group has a state for it, `offset` bytes into
/// the group's memory. Workers add their own rows to states of their own, which are then merged in no
/// particular order. Any thread may call it. Where a size is returned, it is what the states have taken from
/// the heap.
class Accumulator {
public:
    using Groups = std::span<char* const>;

    virtual ~Accumulator() = default;

    virtual size_t stateSize() const = 0;
    virtual size_t stateAlignment() const = 0;
    virtual void initialise(Groups groups, size_t offset) const = 0;
    /// May be left out where nothing was taken from the heap.
    virtual void destroy(Groups groups, size_t offset) const = 0;

    /// `groups` has the group of each row. A state gets its rows in ascending order.
    virtual size_t add(Groups groups, size_t offset, std::span<const ColumnPtr> arguments,
                       RowPositions positions) const = 0;
    /// Leaves `other` as it is.
    virtual size_t merge(char* state, char* other) const = 0;
    virtual ColumnPtr results(Groups groups, size_t offset, RowErrors& errors) const = 0;

    // A window works on one state at a time.

    virtual size_t addRows(char* state, AggregateRow first, size_t end) const = 0;
    /// Only where it is an `Aggregator::sliding`.
    virtual void removeRows(char* /*state*/, AggregateRow /*first*/, size_t /*end*/) const {}
    /// Sets that cell. Gives a problem, or else an empty string.
    virtual std::string result(char* state, Column& column, size_t row) const = 0;

    /// Null, or a copy for one run whose states each move to a file once they have this size.
    virtual std::shared_ptr<const Accumulator> spillingPast(size_t /*bytes*/) const { return nullptr; }

    /// For spilling. `load` makes a state in raw memory from what `save` appended.
    virtual void save(const char* state, std::string& bytes) const = 0;
    virtual size_t load(char* state, std::string_view bytes) const = 0;
};

/// One aggregate function for one type of argument.
struct Aggregator {
    /// What each argument is converted to; absent where it is taken as it is.
    std::vector<std::optional<Type>> arguments;
    ColumnType result;
    std::shared_ptr<const Accumulator> accumulator;
    /// A NULL is a value to it, and is not left out.
    bool seesNulls = false;
    /// It orders the values of its argument.
    bool compares = false;
    /// The text of its last argument, where that may be left out.
    std::optional<std::string> lastDefault;
    /// If set, it turns the cells of the first argument into others, of the type `result`.
    std::function<ColumnPtr(const ColumnPtr&)> prepare;
    /// In place of its arguments it gets two of bytes: a rank, which compares as the last of them does and is
    /// NULL for a row that does not count, and the first of them, packed.
    bool takesRecords = false;
    /// An ORDER BY inside the call cannot change its result.
    bool ignoresOrder = false;
    /// If set, it serves such an ORDER BY, and takes records that rank by that.
    std::shared_ptr<const Accumulator> ordered;
    /// Its states grow with their rows.
    bool keepsRows = false;
    /// If set, it serves a window whose frame changes, by removing the rows that leave.
    std::shared_ptr<const Accumulator> sliding;
};

struct AggregateFunction {
    /// Gets the type of the first argument, or null for `*`.
    std::function<Aggregator(const ColumnType* argument)> bind;
    /// It may be called as COUNT(*) is.
    bool takesStar = false;
    /// In place of `bind`, for one that may be written with WITHIN GROUP (ORDER BY value).
    std::function<Aggregator(const ColumnType& value, const Decimal& fraction, bool descending)>
        bindOrderedSet;
    /// Such a one takes a constant fraction too.
    bool takesFraction = false;
};

/// The loops of an accumulator around a `Rule`, which has a `State` and says:
///
/// - `add(state, row)`, for each row whose first argument is not NULL, and `merge(state, other)`. Each gives
///   the bytes that the state has taken from the heap by that.
/// - `result(state, column, row)`, which sets that cell. It gives a problem, or else an empty string.
/// - `save(state, bytes)` and `load(state, bytes)`, unless the state is trivially copyable.
///
/// A state that adds to memory of its own may have a method `prefetch()` for that.
template <class Rule>
class RuleAccumulator final : public Accumulator {
public:
    using State = typename Rule::State;

    RuleAccumulator(Rule rule, ColumnType result, bool seesNulls)
        : rule_(std::move(rule)), result_(std::move(result)), seesNulls_(seesNulls) {}

    size_t stateSize() const override { return sizeof(State); }
    size_t stateAlignment() const override { return alignof(State); }

    void initialise(Groups groups, size_t offset) const override {
        for (char* group : groups)
            new (group + offset) State{};
    }

    void destroy(Groups groups, size_t offset) const override {
        for (char* group : groups)
            std::destroy_at(&stateAt(group + offset));
    }

    size_t add(Groups groups, size_t offset, std::span<const ColumnPtr> arguments,
               RowPositions positions) const override {
        const bool skipsNulls = !arguments.empty() && !seesNulls_ && arguments.front()->hasNulls();
        const bool* nulls = skipsNulls ? arguments.front()->nulls() : nullptr;
        size_t taken = 0;
        for (size_t row = 0; row < groups.size(); ++row) {
            if constexpr (requires(const State& state) { state.prefetch(); })
                stateAt(groups[std::min(row + rowsAhead, groups.size() - 1)] + offset).prefetch();
            if (!nulls || !nulls[row])
                taken +=
                    rule_.add(stateAt(groups[row] + offset), AggregateRow{arguments.data(), row, positions});
        }
        return taken;
    }

    size_t merge(char* state, char* other) const override {
        return rule_.merge(stateAt(state), stateAt(other));
    }

    ColumnPtr results(Groups groups, size_t offset, RowErrors& errors) const override {
        auto column = makeColumn(result_, groups.size());
        for (size_t row = 0; row < groups.size(); ++row) {
            if (std::string problem = rule_.result(stateAt(groups[row] + offset), *column, row);
                !problem.empty()) {
                column->setNull(row);
                errors.add(row, std::move(problem));
            }
        }
        return column;
    }

    size_t addRows(char* state, AggregateRow row, size_t end) const override {
        size_t taken = 0;
        for (; row.index < end; ++row.index) {
            if (counts(row))
                taken += rule_.add(stateAt(state), row);
        }
        return taken;
    }

    void removeRows(char* state, AggregateRow row, size_t end) const override {
        if constexpr (requires { rule_.remove(stateAt(state), row); }) {
            for (; row.index < end; ++row.index) {
                if (counts(row))
                    rule_.remove(stateAt(state), row);
            }
        }
    }

    std::string result(char* state, Column& column, size_t row) const override {
        return rule_.result(stateAt(state), column, row);
    }

    std::shared_ptr<const Accumulator> spillingPast(size_t bytes) const override {
        if constexpr (requires { rule_.spillingPast(bytes); })
            return std::make_shared<RuleAccumulator>(rule_.spillingPast(bytes), result_, seesNulls_);
        return nullptr;
    }

    void save(const char* state, std::string& bytes) const override {
        if constexpr (std::is_trivially_copyable_v<State>)
            bytes.append(state, sizeof(State));
        else
            rule_.save(*reinterpret_cast<const State*>(state), bytes);
    }

    size_t load(char* state, std::string_view bytes) const override {
        State& fresh = *new (state) State{};
        if constexpr (std::is_trivially_copyable_v<State>) {
            bytes.copy(reinterpret_cast<char*>(&fresh), sizeof(State));
            return 0;
        } else {
            return rule_.load(fresh, bytes);
        }
    }

private:
    static constexpr size_t rowsAhead = 12;

    static State& stateAt(char* memory) { return *std::launder(reinterpret_cast<State*>(memory)); }
    bool counts(const AggregateRow& row) const { return seesNulls_ || !row.arguments || !row.isNull(); }

    Rule rule_;
    ColumnType result_;
    bool seesNulls_;
};

template <class Rule>
Aggregator aggregatorOf(Rule rule, std::vector<std::optional<Type>> arguments, const ColumnType& result,
                        bool seesNulls = false) {
    return {std::move(arguments), result,
            std::make_shared<RuleAccumulator<Rule>>(std::move(rule), result, seesNulls), seesNulls};
}

/// For `save` and `load`.
template <class T>
void appendBytes(std::string& bytes, const T& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

template <class T>
T takeBytes(std::string_view& bytes) {
    T value;
    std::memcpy(&value, bytes.data(), sizeof value);
    bytes.remove_prefix(sizeof value);
    return value;
}

}
