#include "nodes/enrich/compute/compute_fields.h"
#include "nodes/windows/step_binder.h"
#include "nodes/windows/step_operator.h"

namespace rowflow {
namespace {

/// `named` has the plan's column for each of the output's.
ColumnSet columnsAtEnd(const StepPlan& plan, const std::vector<size_t>& named, const RunContext& run) {
    ColumnSet used(plan.types.size());
    for (const size_t column : markedIn(run.needed.outputs.front()))
        used[named[column]] = true;
    return used;
}

class WindowCompute : public StepOperator {
public:
    WindowCompute(const std::shared_ptr<const StepPlan>& steps, std::vector<size_t> named,
                  const RunContext& context)
        : StepOperator(steps, columnsAtEnd(*steps, named, context), context), named_(std::move(named)) {}

private:
    void send(const Batch& rows, Output& output) override { output.send(0, withColumns(rows, named_)); }

    std::vector<size_t> named_;
};

}

BoundNode bindWindowCompute(BindContext& node) {
    StepBinder binder(node);
    for (size_t index = 0; index < node["fields"].items().size(); ++index) {
        const Schema columns = binder.namedColumns();
        const ComputeField field = computeField(node, index, columns);
        std::vector<size_t> added;
        for (const ComputeField::Assignment& assignment : field.assignments) {
            inSetting(field.place, [&] {
                Syntax syntax = parseSetting(assignment.expression, columns);
                binder.addWindows(syntax, assignment.expression, assignment.errorContext);
                added.push_back(
                    binder.addField(binder.compile(syntax, assignment.expression), assignment.errorContext));
            });
        }
        for (size_t each = 0; each < added.size(); ++each)
            binder.name(added[each], field.assignments[each].name);
    }
    node.setOutput("out", binder.namedColumns());
    const std::shared_ptr<const StepPlan> plan = binder.plan();
    BoundNode bound = binder.boundNode(*plan);
    bound.properties.givesTotals = true;
    bound.start = [plan, named = binder.named()](RunContext& run) {
        return std::make_unique<WindowCompute>(plan, named, run);
    };
    return bound;
}

}
