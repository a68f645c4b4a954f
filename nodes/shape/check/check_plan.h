#pragma once

#include "nodes/shape/aggregate/aggregate_plan.h"
#include "nodes/shape/check/rule_wording.h"
#include "nodes/windows/step_plan.h"

namespace rowflow {

/// What a Check decided while binding.
struct CheckPlan {
    struct Rule {
        std::string name;
        /// Over the columns of `steps`, or over the one group of `totals`.
        ExpressionPtr condition;
        RuleWording wording;
    };

    std::shared_ptr<const StepPlan> steps;
    std::vector<Rule> rowRules;
    /// For each of those, the column of `steps` that has its truth.
    std::vector<size_t> truths;

    AggregatePlan totals;
    std::vector<Rule> totalRules;
    /// The column of `steps` for each cell of `totals`.
    std::vector<size_t> cellsOfTotals;

    /// Over the one group, by their signatures: the totals that the next run compares with.
    std::map<std::string, ExpressionPtr> remembered;

    /// The first row that breaks a rule will fail the run, whose message should count all such rows.
    bool countsBeforeFailing = false;
};

std::unique_ptr<Operator> startCheck(std::shared_ptr<const CheckPlan> plan, const RunContext& run);

}
