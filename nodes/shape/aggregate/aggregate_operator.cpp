#include "algorithms/aggregation/hash_aggregation.h"
#include "algorithms/matching/group_keys.h"
#include "algorithms/matching/orderable.h"
#include "nodes/shape/aggregate/aggregate_plan.h"
#include "runtime/columns/convert.h"
#include "runtime/scheduler/pipeline.h"

#include <algorithm>
#include <numeric>

namespace rowflow {
namespace {

class AggregateOperator : public Operator {
public:
    AggregateOperator(std::shared_ptr<const AggregatePlan> plan, const RunContext& run)
        : plan_(std::move(plan)), run_(run), comparedStrings_(plan_->calls.size()) {
        std::vector<size_t> groupCells(plan_->groupCells);
        std::iota(groupCells.begin(), groupCells.end(), 0);
        std::vector<GroupLayout::State> states;
        for (const AggregatePlan::Call& call : plan_->calls) {
            if (call.distinctBy)
                addDistinctCall(states.size(), *call.distinctBy, groupCells);
            states.push_back({call.aggregator.accumulator, call.errorContext});
        }
        groups_ = std::make_unique<HashAggregation>(GroupLayout(typesAt(groupCells), states), run);
    }

    void process(size_t, const Batch& batch, Output& output) override {
        RowErrors errors;
        Batch rows{{}, batch.rows};
        for (const AggregatePlan::Cell& cell : plan_->cells)
            rows.columns.push_back(evaluate(cell, batch, errors));
        for (size_t cell = 0; cell < plan_->groupCells; ++cell)
            refuseCutIds(*rows.columns[cell], plan_->cells[cell].name, errors);
        for (const DistinctCall& call : distinct_)
            refuseCutIds(*rows.columns[call.key], plan_->cells[call.key].name, errors);
        output.fail(batch, errors);
        rows = without(rows, errors.rows());
        if (rows.rows == 0)
            return;
        for (size_t index = 0; index < plan_->calls.size(); ++index) {
            if (const AggregatePlan::Call& call = plan_->calls[index]; call.aggregator.compares)
                comparedStrings_[index].add(*rows.columns[call.firstArgument]);
        }

        const RowPositions positions{output.position()};
        addToGroups(output.worker(), rows, positions, [&](Accumulator::Groups groups) {
            size_t taken = 0;
            for (size_t index = 0; index < plan_->calls.size(); ++index) {
                if (const AggregatePlan::Call& call = plan_->calls[index]; !call.distinctBy)
                    taken += accumulate(index, groups, std::span(rows.columns).subspan(call.firstArgument),
                                        positions);
            }
            return taken;
        });
        for (const DistinctCall& call : distinct_) {
            const std::vector<ColumnPtr> cells = withColumns(rows, call.cells).columns;
            Keys keys = groupKeys(std::span(cells).first(plan_->groupCells + 1), rows.rows);
            keys.areCells = keys.areCells && cells.size() == plan_->groupCells + 1;
            call.values->add(output.worker(), keys, cells, positions);
        }
    }

    void inputEnded(size_t) override {
        for (DistinctCall& call : distinct_)
            addDistinctValues(call);
        if (plan_->groupCells == 0)
            addToGroups(0, {{}, 1}, {neverFirst}, [](Accumulator::Groups) { return size_t{0}; });
        groups_->merge();
        spilled_ = spilled_ || groups_->hasSpilled();
        if (const std::optional<SpellingClash>& clash = groups_->clash())
            throw RunError("{}", clash->message(plan_->cells[clash->part].name));
        for (size_t index = 0; index < plan_->calls.size(); ++index) {
            if (const AggregatePlan::Call& call = plan_->calls[index]; call.aggregator.compares)
                comparedStrings_[index].check(plan_->cells[call.firstArgument].name);
        }
    }

    Task next() override {
        std::function<Batch()> read = groups_->next();
        if (!read)
            return {};
        return [this, read = std::move(read)](Output& output) { send(read(), output); };
    }

    std::optional<uint64_t> expectedRows() const override { return groups_->groups(); }
    void finish() override { groups_.reset(); }
    void report(OperatorReport& report) const override { report.details.set("spilled", spilled_); }

private:
    /// Its values are grouped first, and each is added to the states once at the end.
    struct DistinctCall {
        size_t call;
        size_t key;
        /// Among the plan's cells: those of the group, the key, and any other arguments.
        std::vector<size_t> cells;
        std::unique_ptr<HashAggregation> values;
    };

    /// For rows that are added once all groups have had their first.
    static constexpr uint64_t neverFirst = uint64_t{1} << 62;

    std::vector<ColumnType> typesAt(const std::vector<size_t>& cells) const {
        std::vector<ColumnType> types(cells.size());
        std::ranges::transform(cells, types.begin(),
                               [&](size_t cell) { return plan_->cells[cell].expression->type(); });
        return types;
    }

    void addDistinctCall(size_t index, size_t key, std::vector<size_t> cells) {
        const AggregatePlan::Call& call = plan_->calls[index];
        if (key != call.firstArgument)
            cells.push_back(key);
        for (size_t argument = 0; argument < call.aggregator.arguments.size(); ++argument)
            cells.push_back(call.firstArgument + argument);
        distinct_.push_back(
            {index, key, cells, std::make_unique<HashAggregation>(GroupLayout(typesAt(cells), {}), run_)});
    }

    static ColumnPtr evaluate(const AggregatePlan::Cell& cell, const Batch& rows, RowErrors& errors) {
        RowErrors own;
        ColumnPtr values = cell.expression->evaluate(rows, own);
        errors.addWithContext(own, cell.errorContext);
        return values;
    }

    /// The rows begin with the cells of their groups.
    void addToGroups(size_t worker, const Batch& rows, RowPositions positions,
                     const HashAggregation::Accumulate& accumulate) {
        const auto cells = std::span(rows.columns).first(plan_->groupCells);
        if (!cells.empty())
            return groups_->add(worker, groupKeys(cells, rows.rows), cells, positions, accumulate);
        groups_->add(worker, groupKeys(cells, 1), cells, positions, [&](Accumulator::Groups only) {
            return accumulate(std::vector(rows.rows, only.front()));
        });
    }

    size_t accumulate(size_t call, Accumulator::Groups groups, std::span<const ColumnPtr> arguments,
                      RowPositions positions) const {
        const GroupLayout::State& state = groups_->layout().states()[call];
        return state.accumulator->add(
            groups, state.offset, arguments.first(plan_->calls[call].aggregator.arguments.size()), positions);
    }

    void addDistinctValues(DistinctCall& call) {
        call.values->merge();
        spilled_ = spilled_ || call.values->hasSpilled();
        if (const std::optional<SpellingClash>& clash = call.values->clash())
            throw RunError("{}", clash->message(plan_->cells[call.cells[clash->part]].name));
        const size_t firstArgument = call.cells.size() - plan_->calls[call.call].aggregator.arguments.size();
        runPipeline(run_.tuning.threads, 1, [&]() -> Piece {
            run_.throwIfStopping();
            std::function<Batch()> read = call.values->next();
            if (!read)
                return {};
            return [&, read = std::move(read)](unsigned worker, const auto&) {
                if (const Batch rows = read(); rows.rows > 0) {
                    const int64_t* listed = rows.columns.back()->values<int64_t>();
                    addToGroups(worker, rows, {neverFirst}, [&](Accumulator::Groups groups) {
                        return accumulate(call.call, groups, std::span(rows.columns).subspan(firstArgument),
                                          {static_cast<uint64_t>(*listed), listed});
                    });
                }
                return std::vector<LaneStep>();
            };
        });
        call.values.reset();
    }

    void send(Batch groups, Output& output) const {
        groups.columns.pop_back();
        const ColumnPtr problems = groups.columns.back();
        groups.columns.pop_back();
        for (size_t cell = 0; cell < plan_->groupCells; ++cell) {
            if (const auto& ofGroups = plan_->cells[cell].ofGroups)
                groups.columns[cell] = ofGroups(*groups.columns[cell]);
        }
        RowErrors errors;
        for (size_t row = 0; row < groups.rows; ++row) {
            if (!problems->isNull(row))
                errors.add(row, std::string(problems->texts()[row]));
        }
        for (const AggregatePlan::Cell& field : plan_->fields)
            groups.columns.push_back(evaluate(field, groups, errors));
        const auto results = groups.columns.begin() + static_cast<ptrdiff_t>(plan_->groupCells);
        groups.columns.erase(results, results + std::ssize(plan_->calls));
        if (!errors.empty())
            fail(groups, errors, output);
        output.send(0, without(groups, errors.rows()));
    }

    /// The error row of a group has the input's columns, NULL but for those that it is grouped by.
    void fail(const Batch& groups, const RowErrors& errors, Output& output) const {
        Batch rows{{}, groups.rows, groups.numbers};
        for (const ColumnType& type : plan_->inputTypes)
            rows.columns.push_back(makeNullColumn(type, groups.rows));
        const auto names = std::span(groups.columns).first(plan_->groupCells);
        for (size_t cell = 0; cell < names.size(); ++cell) {
            if (const std::optional<size_t> column = plan_->cells[cell].expression->plainColumn())
                rows.columns[*column] = names[cell];
        }
        RowErrors named;
        for (const RowError& error : errors.inRowOrder())
            named.add(error.row, names.empty() ? error.message
                                               : fmt::format("{} The group is {}.", error.message,
                                                             describeRow(names, error.row)));
        output.fail(rows, named);
    }

    std::shared_ptr<const AggregatePlan> plan_;
    const RunContext& run_;
    /// One for each call.
    std::vector<JsonStrings> comparedStrings_;
    std::vector<DistinctCall> distinct_;
    std::unique_ptr<HashAggregation> groups_;
    bool spilled_ = false;
};

}

std::unique_ptr<Operator> startAggregate(std::shared_ptr<const AggregatePlan> plan, const RunContext& run) {
    return std::make_unique<AggregateOperator>(std::move(plan), run);
}

}
