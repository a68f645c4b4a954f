#include "nodes/shape/aggregate/aggregate_binder.h"
#include "nodes/shape/aggregate/aggregate_traits.h"
#include "nodes/shape/aggregate/grouping.h"
#include "planner/traits.h"

namespace rowflow {
namespace {

class AggregateOperator : public Operator {
public:
    AggregateOperator(std::shared_ptr<const AggregatePlan> plan, const RunContext& run)
        : plan_(std::move(plan)), grouping_(std::make_unique<Grouping>(*plan_, run)) {}

    void process(size_t, const Batch& batch, Output& output) override {
        RowErrors errors;
        const Batch cells = plan_->cellsOf(batch, errors);
        output.fail(batch, errors);
        grouping_->add(without(cells, errors.rows()), output);
    }

    void inputEnded(size_t) override {
        grouping_->finish();
        spilled_ = grouping_->hasSpilled();
    }

    Task next() override {
        std::function<Batch()> read = grouping_->groups().next();
        if (!read)
            return {};
        return [this, read = std::move(read)](Output& output) {
            RowErrors errors;
            const Batch groups = plan_->withFields(plan_->finished(read(), errors), errors);
            plan_->fail(groups, plan_->groupCells, errors, output);
            output.send(0, without(groups, errors.rows()));
        };
    }

    std::optional<uint64_t> expectedRows() const override { return grouping_->groups().groups(); }
    void finish() override { grouping_.reset(); }
    void report(OperatorReport& report) const override { report.details.set("spilled", spilled_); }

private:
    std::shared_ptr<const AggregatePlan> plan_;
    std::unique_ptr<Grouping> grouping_;
    bool spilled_ = false;
};

StartOperator startOf(const std::shared_ptr<const AggregatePlan>& plan) {
    return [plan](RunContext& run) { return std::make_unique<AggregateOperator>(plan, run); };
}

BoundNode bindAggregate(BindContext& node) {
    node.needsEnd("a group is complete only at the end. "
                  "Remove it, or read the source without a stream.");
    AggregateBinder binder(node);
    const std::vector<std::string> groups = binder.addGroupBy();
    binder.addFields();
    if (binder.output().empty())
        throw SettingError("fields", "add a field, such as COUNT(*), or something to group by.");
    inSetting("fields", [&] { node.setOutput("out", binder.output()); });
    const auto plan = std::make_shared<const AggregatePlan>(binder.plan());
    const auto groupingBy = [plan](const std::vector<GroupsRows::Surrogate>& surrogates) {
        const auto rewritten = std::make_shared<AggregatePlan>(*plan);
        for (const auto& [group, cell, valuesOf] : surrogates) {
            rewritten->cells[group].expression = cell;
            rewritten->cells[group].ofGroups = valuesOf;
        }
        return startOf(rewritten);
    };
    BoundNode bound = boundGrouping(*plan, startOf(plan));
    bound.properties.partitionedBy.emplace(1, groups);
    bound.properties.traits.add(GroupsRows{groups, groupingBy});
    return bound;
}

}

NodeType aggregateNode() {
    return {
        .type = "aggregate",
        .title = "Aggregate",
        .category = "Shape",
        .summary =
            "Gives one row for each group, with counts, sums and the like, in the order of first appearance.",
        .inputs = {{"in", "The rows."}},
        .outputs = {{"out", "The groups."}},
        .settings = {groupBySetting(), aggregateFieldsSetting()},
        .bind = bindAggregate,
        .traits = aggregateTraits(),
        .keywords = {"group by", "summarize", "summarise", "sum", "total", "subtotal", "count", "average",
                     "median", "rollup", "sumif", "countif"}};
}

}
