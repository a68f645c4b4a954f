#include "algorithms/hashing/first_rows.h"
#include "algorithms/matching/group_keys.h"
#include "algorithms/matching/orderable.h"
#include "nodes/shape/aggregate/spilled_groups.h"
#include "runtime/columns/convert.h"

#include <algorithm>

namespace rowflow {
namespace {

/// Cells and keys are computed in parallel. The groups take them in row order, so that FIRST, LAST, joined
/// text and the order of the groups need no merging.
class AggregateOperator : public Operator {
public:
    AggregateOperator(std::shared_ptr<const AggregatePlan> plan, const RunContext& run)
        : plan_(std::move(plan)), run_(run), comparedStrings_(plan_->calls.size()) {
        for (const AggregatePlan::Cell& cell : plan_->cells)
            cellTypes_.push_back(cell.expression->type());
        ColumnSet kept(plan_->groupCells, true);
        kept.resize(cellTypes_.size());
        table_ = std::make_unique<GroupTable>(*plan_, cellTypes_, kept, run.memory);
        for (const AggregatePlan::Call& call : plan_->calls) {
            if (call.distinctBy)
                distinct_.push_back({call.firstArgument, *call.distinctBy, std::make_unique<FirstRows>(run)});
        }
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
        for (size_t index = 0; index < plan_->calls.size(); ++index) {
            if (const AggregatePlan::Call& call = plan_->calls[index]; call.aggregator.compares)
                comparedStrings_[index].add(*rows.columns[call.firstArgument]);
        }
        std::vector<Keys> keys{keysOf(rows)};
        for (const DistinctCall& call : distinct_)
            keys.push_back(groupKeys(std::array{keys.front().bytes, rows.columns[call.key]}, rows.rows));
        constexpr size_t usualCellSize = 48;
        const size_t bytes = rows.rows * (rows.columns.size() + keys.size()) * usualCellSize;
        output.inOrder(bytes,
                       [this, rows = std::move(rows), keys = std::move(keys)] { judgeAndAdd(rows, keys); });
    }

    void inputEnded(size_t) override {
        for (const DistinctCall& call : distinct_)
            call.firstRows->settle();
        for (size_t index = 0; waiting_ && index < waiting_->batches(); ++index) {
            run_.throwIfStopping();
            const Batch rows = waiting_->read(index);
            add(rows, keysOf(rows));
        }
        waiting_.reset();
        for (const DistinctCall& call : distinct_) {
            if (const std::optional<SpellingClash>& clash = call.firstRows->clash())
                throw RunError("{}", clash->message(plan_->cells[call.key].name));
        }
        distinct_.clear();
        if (plan_->groupCells == 0 && table_->groups() == 0)
            table_->addEmptyGroup();
        if (spilledGroups_)
            spilledGroups_->finish();
        checkGroupsAndOrders();
    }

    Task next() override {
        if (nextBlock_ < table_->blocks())
            return [this, block = nextBlock_++](Output& output) { send(table_->results(block), output); };
        std::function<Batch()> read = spilledGroups_ ? spilledGroups_->next() : nullptr;
        if (!read)
            return {};
        return [this, read = std::move(read)](Output& output) {
            Batch groups = read();
            groups.numbers.first += table_->groups();
            send(std::move(groups), output);
        };
    }

    void finish() override {
        table_.reset();
        spilledGroups_.reset();
    }

    void report(OperatorReport& report) const override { report.details.set("spilled", spilled_); }

private:
    struct DistinctCall {
        size_t argument;
        size_t key;
        std::unique_ptr<FirstRows> firstRows;
    };

    static ColumnPtr evaluate(const AggregatePlan::Cell& cell, const Batch& rows, RowErrors& errors) {
        RowErrors own;
        ColumnPtr values = cell.expression->evaluate(rows, own);
        errors.addWithContext(own, cell.errorContext);
        return values;
    }

    void checkGroupsAndOrders() const {
        std::optional<SpellingClash> clash = table_->clash();
        if (spilledGroups_)
            keepLeast(clash, spilledGroups_->clash());
        if (clash)
            throw RunError("{}", clash->message(plan_->cells[clash->part].name));
        for (size_t index = 0; index < plan_->calls.size(); ++index) {
            if (const AggregatePlan::Call& call = plan_->calls[index]; call.aggregator.compares)
                comparedStrings_[index].check(plan_->cells[call.firstArgument].name);
        }
    }

    Keys keysOf(const Batch& rows) const {
        return groupKeys(std::span(rows.columns).first(plan_->groupCells), rows.rows);
    }

    /// Once the values of a DISTINCT no longer fit in memory, all rows wait until its verdicts are known.
    void judgeAndAdd(Batch rows, const std::vector<Keys>& keys) {
        if (!waiting_ && std::ranges::any_of(distinct_, [](const DistinctCall& call) {
                return call.firstRows->hasSpilled();
            })) {
            std::vector<ColumnType> types = cellTypes_;
            types.resize(types.size() + distinct_.size(), {Type::Int});
            waiting_ = std::make_unique<Spool>(types);
            spilled_ = true;
        }
        for (size_t index = 0; index < distinct_.size(); ++index)
            rows.columns.push_back(distinct_[index].firstRows->markRows(keys[index + 1], nullptr));
        if (waiting_)
            waiting_->append(waiting_->pack(rows));
        else
            add(std::move(rows), keys.front());
    }

    /// The rows have a column of verdicts for each DISTINCT, whose repeated values become NULL.
    void add(Batch rows, const Keys& keys) {
        for (size_t index = 0; index < distinct_.size(); ++index) {
            const int64_t* verdicts = rows.columns[cellTypes_.size() + index]->values<int64_t>();
            RowList chosen(rows.rows);
            for (uint32_t row = 0; row < rows.rows; ++row)
                chosen[row] = distinct_[index].firstRows->isChosen(verdicts[row]) ? row : noRow;
            ColumnPtr& values = rows.columns[distinct_[index].argument];
            values = take(*values, chosen);
        }
        rows.columns.resize(cellTypes_.size());
        const RowList leftOut = table_->add(rows, keys);
        if (leftOut.empty())
            return;
        if (!spilledGroups_)
            spilledGroups_ = std::make_unique<SpilledGroups>(*plan_, cellTypes_, run_);
        spilledGroups_->add(take(rows, leftOut), keys.taken(leftOut));
        spilled_ = true;
    }

    void send(Batch groups, Output& output) const {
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
    std::vector<ColumnType> cellTypes_;
    std::vector<DistinctCall> distinct_;
    std::unique_ptr<Spool> waiting_;
    std::unique_ptr<GroupTable> table_;
    std::unique_ptr<SpilledGroups> spilledGroups_;
    size_t nextBlock_ = 0;
    bool spilled_ = false;
};

}

std::unique_ptr<Operator> startAggregate(std::shared_ptr<const AggregatePlan> plan, const RunContext& run) {
    return std::make_unique<AggregateOperator>(std::move(plan), run);
}

}
