#include "nodes/flows/row_values.h"
#include "nodes/traits/find_trait.h"
#include "runtime/plan/bind_context.h"
#include "runtime/plan/flow_traits.h"
#include "runtime/text/utf8.h"

#include <utility>

namespace rowflow {
namespace {

class ParameterRow : public Operator {
public:
    explicit ParameterRow(Schema columns) : columns_(std::move(columns)) {}

    void process(size_t, const Batch& rows, Output& output) override {
        if (rows.rows > 1 || !values_.isNull())
            throw RunError("it gets more than one row, and a parameter has one value. Make one row with "
                           "Aggregate or Limit, "
                           "or run a flow for each row.");
        values_ = recordsOf(rows, columns_).front();
        row_ = rows;
        origin_ = output.origin();
    }

    void inputEnded(size_t) override {
        if (values_.isNull())
            throw RunError("it gets no row, so its parameters have no values. An Aggregate without groups "
                           "always gives one.");
    }

    Json learned() const override { return values_; }

    Task next() override {
        if (row_.rows == 0)
            return {};
        return [row = std::exchange(row_, {}), origin = origin_](Output& output) {
            output.resume(origin);
            output.send(0, row);
        };
    }

private:
    Schema columns_;
    Json values_;
    Batch row_;
    size_t origin_ = 0;
};

BoundNode bindSetParameters(BindContext& node) {
    BoundNode bound{
        .start = [columns = node.input()](RunContext&) { return std::make_unique<ParameterRow>(columns); },
        .sequential = true,
        .properties = {.needsAllInput = true, .raisesRowErrors = false}};
    const Json* values = node.learnsFromRows();
    if (!values)
        return bound;
    for (const auto& [name, value] : values->members()) {
        if (!value.isNull())
            node.setParameter(name, value.text());
        else if (!node.references().parameters().contains(name))
            throw RunError("{} is NULL, and a parameter needs a value. Use COALESCE, or give it a default "
                           "under \"parameters\".",
                           inQuotes(name));
        node.explain(value.isNull() ? fmt::format("leaves {} as it is", name)
                                    : fmt::format("sets {} to {}", name, inQuotes(value.text())));
    }
    node.setOutput("out", node.input());
    return bound;
}

}

NodeType setParametersNode() {
    return {.type = "setParameters",
            .title = "Set Parameters",
            .category = "Shape",
            .summary = "Makes the columns of its one row parameters of the nodes that follow it, by a wire "
                       "or by `after`.",
            .inputs = {{"in", "One row."}},
            .outputs = {{"out", "That row."}},
            .bind = bindSetParameters,
            .traits = traitsOf(SetsParameters{}),
            .keywords = {"variables", "set variables", "watermark"}};
}

}
