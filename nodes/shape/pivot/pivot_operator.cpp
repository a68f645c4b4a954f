#include "algorithms/matching/group_keys.h"
#include "expressions/aggregates/record_bag.h"
#include "expressions/aggregates/states.h"
#include "nodes/shape/aggregate/grouping.h"
#include "nodes/shape/pivot/pivot_plan.h"
#include "nodes/shape/pivot/pivot_values.h"
#include "runtime/columns/convert.h"
#include "runtime/columns/error_column.h"
#include "runtime/text/count_of.h"
#include "runtime/text/utf8.h"

#include <numeric>

namespace rowflow {
namespace {

/// Collects the cells of one row of output. Each is the number of its value, a size, and its packed results.
struct RowCellsRule {
    using State = std::string;

    static size_t add(State& cells, const AggregateRow& row) {
        const size_t before = cells.capacity();
        const auto results = row.value<std::string_view>(1);
        appendBytes(cells, static_cast<uint32_t>(row.value<int64_t>()));
        appendBytes(cells, static_cast<uint32_t>(results.size()));
        return cells.append(results).capacity() - before;
    }
    static size_t merge(State& cells, const State& more) {
        const size_t before = cells.capacity();
        return cells.append(more).capacity() - before;
    }
    static void save(const State& cells, std::string& bytes) { bytes += cells; }
    static size_t load(State& cells, std::string_view bytes) { return cells.assign(bytes).size(); }

    static std::string result(const State& cells, Column& column, size_t row) {
        column.setText(row, cells);
        return {};
    }
};

/// Groups the rows with their value as one more key, and then groups those groups without it.
class PivotOperator : public Operator {
public:
    PivotOperator(std::shared_ptr<const PivotPlan> plan, const RunContext& run)
        : plan_(std::move(plan)), groups_(plan_->groups), keys_(plan_->valueCell()), run_(run),
          grouping_(std::make_unique<Grouping>(groups_, run)),
          values_(plan_->value().expression->type(), plan_->value().name) {
        values_.addListed(plan_->values);
        for (const AggregatePlan::Call& call : groups_.calls)
            resultTypes_.push_back(call.aggregator.result);
        resultTypes_.push_back({Type::Text});
    }

    void process(size_t, const Batch& batch, Output& output) override {
        RowErrors errors;
        const Batch cells = groups_.cellsOf(batch, errors);
        if (!plan_->values.isNull() && !plan_->areLearned)
            values_.refuseOthers(cells.columns[keys_], errors);
        output.fail(batch, errors);
        grouping_->add(without(cells, errors.rows()), output);
    }

    void inputEnded(size_t) override {
        grouping_->finish();
        collectRows();
        spilled_ = grouping_->hasSpilled() || rows_->hasSpilled();
        grouping_.reset();
        values_.checkSpellings();
        if (!plan_->values.isNull() && values_.size() != plan_->values.items().size())
            throw RunError("its input has changed since its columns were found. Run it again.");
        order_ = plan_->values.isNull() ? values_.ascending() : allRows(values_.size());
        RowErrors none;
        valueCells_ = values_.cellsOf(values_.texts(allRows(values_.size())), none);
        ofNoRows_ = resultsOfNoRows();
    }

    Json learned() const override { return values_.texts(order_); }

    /// Wide rows go in smaller tasks, since the nodes after it may hold on to all that one task sends.
    Task next() override {
        constexpr size_t mostCellsOfTask = 256 << 10;
        const size_t most = std::max<size_t>(1, mostCellsOfTask / (order_.size() * resultTypes_.size() + 1));
        while (taken_ == wide_.rows) {
            std::function<Batch()> read = rows_->next();
            if (!read)
                return {};
            if (most >= Tuning::defaultBatchRows)
                return [this, read = std::move(read)](Output& output) { send(read(), output); };
            wide_ = read();
            taken_ = 0;
        }
        const Batch rows = slice(wide_, taken_, most);
        taken_ += rows.rows;
        return [this, rows](Output& output) { send(rows, output); };
    }

    std::optional<uint64_t> expectedRows() const override {
        return rows_ ? std::optional(rows_->groups()) : std::nullopt;
    }
    void finish() override { rows_.reset(); }
    void report(OperatorReport& report) const override { report.details.set("spilled", spilled_); }

private:
    void collectRows() {
        std::vector<size_t> keyCells(keys_);
        std::iota(keyCells.begin(), keyCells.end(), 0);
        rows_ = std::make_unique<HashAggregation>(
            GroupLayout(groups_.typesAt(keyCells),
                        {{aggregatorOf(RowCellsRule(), {}, {Type::Bytes}).accumulator}}),
            run_);
        const GroupLayout::State& state = rows_->layout().states().front();
        grouping_->groups().forEachBatch([&](size_t worker, const Batch& groups) {
            const std::span columns(groups.columns);
            const int64_t* listed = columns.back()->values<int64_t>();
            const RowList numbers = values_.add(columns[keys_], listed);
            checkWidth(std::ranges::max(numbers) + size_t{1});
            const std::shared_ptr<Column> numbered = makeColumn({Type::Int}, groups.rows);
            std::ranges::copy(numbers, numbered->values<int64_t>());
            const std::array<ColumnPtr, 2> cells{
                numbered, packedColumn(columns.subspan(keys_ + 1, resultTypes_.size()), groups.rows)};
            const RowPositions positions{static_cast<uint64_t>(*listed), listed};
            rows_->add(worker, groupKeys(columns.first(keys_), groups.rows), columns.first(keys_), positions,
                       [&](Accumulator::Groups rows) {
                           return state.accumulator->add(rows, state.offset, cells, positions);
                       });
        });
        rows_->merge();
        if (const std::optional<SpellingClash>& clash = rows_->clash())
            throw RunError("{}", clash->message(groups_.cells[clash->part].name));
    }

    void checkWidth(size_t values) const {
        if (plan_->values.isNull() && values * groups_.fields.size() > PivotPlan::mostColumns)
            throw RunError(
                "{} has so many values that there would be more than {} columns. Pivot by something "
                "coarser, or swap it with \"groupBy\".",
                inQuotes(plan_->value().name), digitsOf(PivotPlan::mostColumns));
    }

    ColumnPtr resultsOfNoRows() const {
        std::vector<ColumnPtr> results;
        RowErrors errors;
        for (const AggregatePlan::Call& call : groups_.calls) {
            const States state(*call.aggregator.accumulator, 1);
            results.push_back(call.aggregator.accumulator->results(std::array{state[0]}, 0, errors));
        }
        results.push_back(errorColumn(errors, 1));
        return packedColumn(results, 1);
    }

    void send(const Batch& rows, Output& output) const {
        const ColumnPtr& collected = rows.columns[keys_];
        std::vector<const char*> cursors(order_.size() * rows.rows, ofNoRows_->texts()[0].data());
        for (size_t row = 0; row < rows.rows; ++row) {
            for (std::string_view rest = collected->texts()[row]; !rest.empty();) {
                const auto value = takeBytes<uint32_t>(rest);
                const auto size = takeBytes<uint32_t>(rest);
                cursors[value * rows.rows + row] = rest.data();
                rest.remove_prefix(size);
            }
        }
        const auto memory = std::make_shared<std::array<ColumnPtr, 2>>(std::array{collected, ofNoRows_});
        Batch pivoted = rows;
        pivoted.columns.resize(keys_);
        const Batch keys = pivoted;
        RowErrors errors;
        for (const uint32_t value : order_) {
            Batch groups = keys;
            groups.columns.push_back(take(*valueCells_, RowList(rows.rows, value)));
            std::ranges::move(
                unpackRows(resultTypes_, std::span(cursors).subspan(value * rows.rows, rows.rows), memory),
                std::back_inserter(groups.columns));
            RowErrors own;
            groups = groups_.withFields(groups_.finished(groups, own), own);
            if (!own.empty())
                errors.addWithContext(own, fmt::format("for {}, ", describeRow({&valueCells_, 1}, value)));
            std::ranges::copy(std::span(groups.columns).subspan(keys_ + 1),
                              std::back_inserter(pivoted.columns));
        }
        groups_.fail(pivoted, keys_, errors, output);
        output.send(0, without(pivoted, errors.rows()));
    }

    std::shared_ptr<const PivotPlan> plan_;
    const AggregatePlan& groups_;
    /// How many cells name a row of output.
    size_t keys_;
    const RunContext& run_;
    /// Those of the calls, and then that of their errors.
    std::vector<ColumnType> resultTypes_;
    std::unique_ptr<Grouping> grouping_;
    PivotValues values_;
    std::unique_ptr<HashAggregation> rows_;
    /// The numbers of the values, in the order of their columns.
    RowList order_;
    ColumnPtr valueCells_;
    ColumnPtr ofNoRows_;
    /// The groups in hand, and how many of them are in tasks.
    Batch wide_;
    size_t taken_ = 0;
    bool spilled_ = false;
};

}

std::unique_ptr<Operator> startPivot(std::shared_ptr<const PivotPlan> plan, const RunContext& run) {
    return std::make_unique<PivotOperator>(std::move(plan), run);
}

}
