#include "nodes/shape/aggregate/grouping.h"
#include "nodes/shape/check/check_plan.h"
#include "nodes/windows/step_operator.h"
#include "runtime/columns/convert.h"
#include "runtime/run/report.h"
#include "runtime/text/count_of.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

ColumnSet columnsAtEnd(const CheckPlan& check, const RunContext& run) {
    ColumnSet used = run.needed.outputs.front();
    used.resize(check.steps->types.size());
    for (size_t rule = 0; rule < check.rowRules.size(); ++rule) {
        used[check.truths[rule]] = true;
        for (const size_t column : check.rowRules[rule].condition->columnsUsed())
            used[column] = true;
    }
    return used;
}

class CheckOperator : public StepOperator {
public:
    CheckOperator(std::shared_ptr<const CheckPlan> check, const RunContext& context)
        : StepOperator(check->steps, columnsAtEnd(*check, context), context), check_(std::move(check)),
          node_(context.startingNode), failed_(check_->rowRules.size()) {
        if (!check_->totalRules.empty() || !check_->remembered.empty()) {
            totals_.emplace(check_->totals, context);
            addFirstStep({false, [this](Work& work, Output& output) {
                              totals_->add(withColumns(work.rows, check_->cellsOfTotals), output);
                          }});
        }
        if (check_->countsBeforeFailing && !context.dryRun) {
            addLastStep({false, [this](Work& work, Output&) { work.pending = brokenRows(work.rows, true); }});
            addLastStep({true, [this](Work& work, Output& output) { stopAtFirst(work, output); }});
        } else {
            addLastStep({false, [this](Work& work, Output&) { work.fail(brokenRows(work.rows, false)); }});
        }
    }

    void inputEnded(size_t input) override {
        // The totals of a preview's sample say nothing.
        if (totals_ && !run.report->nodes[node_].sampled)
            checkTotals();
        StepOperator::inputEnded(input);
    }

    bool startNextPass() override {
        if (isFailing_)
            return false;
        if (StepOperator::startNextPass())
            return true;
        isFailing_ = first_.has_value();
        return isFailing_;
    }

    Task next() override {
        if (!isFailing_)
            return StepOperator::next();
        if (!first_)
            return {};
        RowErrors errors;
        errors.add(0, fmt::format("{} In the first of them, {}", failedCounts(), first_->reason),
                   ErrorCode::FailedCheck);
        return [first = *std::exchange(first_, std::nullopt), errors](Output& output) {
            output.resume(first.origin);
            output.fail(first.row, errors);
        };
    }

    void report(OperatorReport& report) const override {
        StepOperator::report(report);
        report.remembered = remembered_;
        Json& failed = report.details.set("failedRows", Json::object());
        for (size_t rule = 0; rule < failed_.size(); ++rule)
            failed.set(check_->rowRules[rule].name, failed_[rule].load());
    }

private:
    struct FirstFailure {
        Batch row;
        size_t origin;
        std::string reason;
    };

    void send(const Batch& rows, Output& output) override {
        Batch own = rows;
        own.columns.resize(plan->inputColumns);
        output.send(0, own);
    }

    /// Counts them too. With `onlyFirst`, gives just the first for each rule.
    RowErrors brokenRows(const Batch& rows, bool onlyFirst) {
        RowErrors errors;
        checked_ += rows.rows;
        for (size_t index = 0; index < failed_.size(); ++index) {
            const CheckPlan::Rule& rule = check_->rowRules[index];
            const bool* truths = rows.columns[check_->truths[index]]->values<bool>();
            const auto count = static_cast<size_t>(std::count(truths, truths + rows.rows, false));
            if (count == 0)
                continue;
            failed_[index] += count;
            RowList broken;
            for (uint32_t row = 0; broken.size() < (onlyFirst ? 1 : count); ++row) {
                if (!truths[row])
                    broken.push_back(row);
            }
            const std::vector<std::string> reasons = rule.wording.reasonsFor(take(rows, broken));
            for (size_t row = 0; row < broken.size(); ++row)
                errors.add(broken[row],
                           onlyFirst
                               ? reasons[row] + '.'
                               : fmt::format("the rule {} fails: {}.", inQuotes(rule.name), reasons[row]),
                           ErrorCode::FailedCheck);
        }
        return errors;
    }

    /// The run will fail, so no later row goes on.
    void stopAtFirst(Work& work, const Output& output) {
        size_t sound = first_ ? 0 : work.rows.rows;
        if (!first_ && !work.pending.empty()) {
            const RowError error = work.pending.inRowOrder().front();
            first_ = {slice(work.rows, sound = error.row, 1), output.origin(), error.message};
            first_->row.columns.resize(plan->inputColumns);
        }
        work.rows = slice(work.rows, 0, sound);
    }

    std::string failedCounts() const {
        std::vector<std::string> counts;
        for (size_t rule = 0; rule < failed_.size(); ++rule) {
            if (failed_[rule] > 0)
                counts.push_back(fmt::format("the rule {} fails for {} of {}",
                                             inQuotes(check_->rowRules[rule].name), digitsOf(failed_[rule]),
                                             countOf(checked_.load(), "row")));
        }
        return fmt::format("{}.", fmt::join(counts, ", and "));
    }

    void checkTotals() {
        totals_->finish();
        std::vector<std::string> failures;
        totals_->groups().forEachBatch([&](size_t, const Batch& results) {
            RowErrors errors;
            const Batch group = check_->totals.finished(results, errors);
            for (const auto& [signature, total] : check_->remembered) {
                if (const ColumnPtr cell = total->evaluate(group, errors); !cell->isNull(0))
                    remembered_.set(signature,
                                    Json::array({typeName(cell->type().type),
                                                 spell(*convert(cell, cell->type().type, errors), 0)}));
            }
            for (const CheckPlan::Rule& rule : check_->totalRules) {
                RowErrors own;
                const bool holds = *rule.condition->evaluate(group, own)->values<bool>();
                errors.addWithContext(own, fmt::format("rule {}: ", inQuotes(rule.name)));
                if (!errors.empty())
                    throw RunError("{}", errors.inRowOrder().front().message);
                if (!holds)
                    failures.push_back(fmt::format("the rule {} fails: {}", inQuotes(rule.name),
                                                   rule.wording.reasonsFor(group).front()));
            }
        });
        if (!failures.empty())
            throw RunError("{}.", fmt::join(failures, "; "));
    }

    std::shared_ptr<const CheckPlan> check_;
    size_t node_;
    std::optional<Grouping> totals_;
    std::atomic<uint64_t> checked_ = 0;
    std::vector<std::atomic<uint64_t>> failed_;
    std::optional<FirstFailure> first_;
    bool isFailing_ = false;
    Json remembered_;
};

}

std::unique_ptr<Operator> startCheck(std::shared_ptr<const CheckPlan> plan, const RunContext& run) {
    return std::make_unique<CheckOperator>(std::move(plan), run);
}

}
