#include "nodes/write/settling_sink.h"

#include "connections/sql/write_checks.h"
#include "nodes/traits/sources.h"
#include "runtime/columns/convert.h"
#include "runtime/run/report.h"
#include "runtime/text/count_of.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

/// Goes through a Settlement's `returned` beside the rows that it is about.
class ReturnedRows {
public:
    explicit ReturnedRows(std::unique_ptr<Spool> spool = nullptr) : spool_(std::move(spool)) {}

    /// The columns for the `count` rows from number `first` on. Each row without an error must be there.
    std::vector<ColumnPtr> next(const WriteRequest& request, uint64_t first, size_t count,
                                const RowErrors& errors) {
        std::vector<std::shared_ptr<Column>> columns;
        for (const Field& field : request.returning)
            columns.push_back(makeNullColumn(field.type, count));
        std::vector<bool> isFound(count);
        for (bool more = !columns.empty(); more && hasRow();) {
            RowList from;
            RowList to;
            for (const int64_t* numbers = batch_.columns[0]->values<int64_t>(); row_ < batch_.rows; ++row_) {
                const uint64_t place = numbers[row_] - first;
                more = place < count;
                if (!more)
                    break;
                if (!isFound[place]) {
                    from.push_back(row_);
                    to.push_back(place);
                }
                isFound[place] = true;
            }
            for (size_t column = 0; column < columns.size(); ++column)
                scatter(*columns[column], *take(*batch_.columns[column + 1], from), to);
        }
        for (size_t row = 0; row < count && !columns.empty() && !request.onlyCounts; ++row) {
            if (!isFound[row] && !errors.has(row))
                throw RunError("a row that it wrote is not in table {} under its key, as after a trigger has "
                               "changed that. Remove \"returning\".",
                               inQuotes(request.table));
        }
        return {columns.begin(), columns.end()};
    }

private:
    bool hasRow() {
        if (row_ == batch_.rows && spool_ && nextBatch_ < spool_->batches()) {
            batch_ = spool_->read(nextBatch_++);
            row_ = 0;
        }
        return row_ < batch_.rows;
    }

    std::unique_ptr<Spool> spool_;
    size_t nextBatch_ = 0;
    Batch batch_;
    uint32_t row_ = 0;
};

uint64_t innerErrorsOf(const PlannedNode& node) {
    const auto* inner = findTrait<InnerErrorRows>(node);
    return inner ? inner->count : 0;
}

class SettlingSink : public Operator {
public:
    SettlingSink(std::shared_ptr<const SettlingPlan> plan, RunContext& run)
        : plan_(std::move(plan)), writer_(plan_->load, run), run_(run), onStream_(run.onStream),
          allowedErrors_(run.dryRun ? UINT64_MAX : plan_->allowedErrors.value_or(UINT64_MAX)),
          rows_(typesOf(plan_->input), {}, &run.memory) {}

    void process(size_t, const Batch& batch, Output& output) override {
        RowErrors errors;
        Batch written = withColumns(batch, plan_->written);
        if (plan_->validFrom)
            written.columns.push_back(validFromOf(batch, errors));
        writer_.write(written, errors);
        if (!errors.empty() && allowedErrors_ == 0)
            return output.fail(batch, errors);
        if (!errors.empty() && request().mode == WriteMode::Sync)
            keepKeys(take(withColumns(written, request().keys), errors.rows()));
        takenRows_ += batch.rows - errors.rows().size();
        if (onStream_) {
            settle({});
            return outcomeOf(batch, std::move(errors))(output);
        }
        if (!errors.empty())
            errors_[rows_.batches()] = std::move(errors);
        rows_.append(rows_.pack(batch, output.origin()));
    }

    void noteErrorRows(size_t node, const Batch& rows) override {
        const Batch keys = withColumns(rows, plan_->keysOfErrorRows.at(node).value());
        const std::lock_guard lock(mutex_);
        if (!refusedKeys_) {
            std::vector<ColumnType> types;
            for (const size_t key : request().keys)
                types.push_back(request().columns[key].type);
            refusedKeys_.emplace(types);
        }
        refusedKeys_->append(refusedKeys_->pack(keys));
        notedErrors_[node] += rows.rows;
    }

    void inputEnded(size_t) override {
        if (!onStream_)
            settle({allowedErrors_, request().mode != WriteMode::Sync || keepRefusedKeys()});
    }

    Task next() override {
        if (nextBatch_ == rows_.batches())
            return {};
        const size_t index = nextBatch_++;
        auto errors = errors_.extract(index);
        return [origin = rows_.originOf(index),
                outcome = outcomeOf(rows_.read(index), errors ? std::move(errors.mapped()) : RowErrors())](
                   Output& output) {
            output.resume(origin);
            outcome(output);
        };
    }

    void finish() override { writer_.finish(); }

    void report(OperatorReport& report) const override {
        writer_.addWarnings(report.warnings);
        if (!warning_.empty())
            report.warnings.push_back(warning_);
        report.details = request().merges()
                             ? changesJson(counts_)
                             : Json::object({{request().keys.empty() ? "inserted" : "upserted", takenRows_}});
    }

private:
    const WriteRequest& request() const { return writer_.request(); }

    ColumnPtr validFromOf(const Batch& batch, RowErrors& errors) const {
        ColumnPtr times = plan_->validFrom->evaluate(batch, errors);
        for (size_t row = 0; row < batch.rows; ++row) {
            if (times->isNull(row))
                errors.add(row, "\"asOf\" is NULL, so the version has no beginning. Use COALESCE there.");
        }
        return times;
    }

    void keepKeys(const Batch& keys) {
        if (!writer_.database()->keepKeys(keys))
            warning_ = fmt::format("\"sync\" has deleted nothing from table {}, since a row that was set "
                                   "aside has no valid key, and could "
                                   "mean any row. Correct it, and run the flow again.",
                                   inQuotes(request().table));
    }

    /// Whether it is known of every row of the table that the input lacks it.
    bool keepRefusedKeys() {
        if (takenRows_ == 0 && !plan_->allowsEmpty)
            throw RunError("it has no rows to write, so \"sync\" would empty table {}. Check the source. If "
                           "that is meant, set \"allowEmpty\".",
                           inQuotes(request().table));
        for (size_t index = 0; refusedKeys_ && index < refusedKeys_->batches(); ++index)
            keepKeys(refusedKeys_->read(index));
        for (const auto& [index, keys] : plan_->keysOfErrorRows) {
            const PlannedNode& node = run_.plan->nodes[index];
            if (const uint64_t errors =
                    run_.report->nodes[index].counts.outputs[node.type->errorPort()] + innerErrorsOf(node);
                errors > notedErrors_[index])
                warning_ = fmt::format("\"sync\" has deleted nothing from table {}, since {} set {} aside "
                                       "whose keys are not known. "
                                       "Correct them, and run the flow again.",
                                       inQuotes(request().table), node.title(), countOf(errors, "row"));
        }
        return warning_.empty();
    }

    void settle(const SettleOptions& options) {
        Settlement settlement = writer_.database()->settle(options);
        counts_ += settlement.counts;
        refusals_ = std::move(settlement.refusals);
        willFail_ = refusals_.size() > options.mostRefusals;
        returned_ = ReturnedRows(std::move(settlement.returned));
        nextRefusal_ = nextRow_ = 0;
    }

    /// For the next of the batches that were settled.
    Task outcomeOf(const Batch& batch, RowErrors errors) {
        const Batch written = withColumns(batch, plan_->written);
        for (; nextRefusal_ < refusals_.size() && refusals_[nextRefusal_].row < nextRow_ + batch.rows;
             ++nextRefusal_) {
            const auto& [number, reason] = refusals_[nextRefusal_];
            if (reason)
                addRefusal(request(), written, number - nextRow_, *reason, errors);
            else
                errors.add(
                    number - nextRow_,
                    fmt::format(
                        "table {} has no row with the key {}. Correct the key{}.", inQuotes(request().table),
                        describeRow(withColumns(written, request().keys).columns, number - nextRow_),
                        request().mode == WriteMode::Update ? ", or use the mode \"upsert\" to add such rows"
                                                            : ""),
                    ErrorCode::NoMatch);
        }
        const uint64_t first = std::exchange(nextRow_, nextRow_ + batch.rows);
        // The rows of a run that fails have not all been written.
        const Batch out =
            willFail_ ? Batch()
                      : plan_->withReturned(batch, returned_.next(request(), first, batch.rows, errors));
        return [batch, out, errors = std::move(errors)](Output& output) {
            output.fail(batch, errors);
            if (out.rows > 0)
                output.send(0, out, otherRows(errors.rows(), batch.rows));
        };
    }

    std::shared_ptr<const SettlingPlan> plan_;
    GuardedWriter writer_;
    const RunContext& run_;
    const bool onStream_;
    const uint64_t allowedErrors_;

    Spool rows_;
    /// By batch, those that were found before the rows were settled.
    std::map<size_t, RowErrors> errors_;
    uint64_t takenRows_ = 0;

    std::mutex mutex_;
    std::optional<Spool> refusedKeys_;
    std::map<size_t, uint64_t> notedErrors_;
    std::string warning_;

    ChangeCounts counts_;
    std::vector<Settlement::Refusal> refusals_;
    bool willFail_ = false;
    ReturnedRows returned_;
    size_t nextBatch_ = 0;
    size_t nextRefusal_ = 0;
    uint64_t nextRow_ = 0;
};

}

Batch SettlingPlan::withReturned(Batch rows, std::span<const ColumnPtr> returned) const {
    rows.columns.resize(outputColumns);
    for (size_t column = 0; column < returned.size(); ++column)
        rows.columns[returnedAt[column]] = returned[column];
    return rows;
}

std::unique_ptr<Operator> startSettlingSink(std::shared_ptr<const SettlingPlan> plan, RunContext& run) {
    return std::make_unique<SettlingSink>(std::move(plan), run);
}

}
