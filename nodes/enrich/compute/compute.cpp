#include "expressions/expression_setting.h"
#include "nodes/enrich/compute/compute_fields.h"
#include "nodes/windows/step_binder.h"
#include "planner/traits.h"
#include "runtime/columns/column_index.h"

#include <algorithm>

namespace rowflow {
namespace {

struct ComputedColumn {
    ExpressionPtr expression;
    size_t position;
    std::string errorContext;
};

/// For each field, the columns that it sets.
using ComputedColumns = std::vector<std::vector<ComputedColumn>>;

void compute(const ComputedColumns& fields, const Batch& input, Output& output) {
    Batch rows = input;
    RowErrors errors;
    std::vector<ColumnPtr> values;
    for (const std::vector<ComputedColumn>& field : fields) {
        values.clear();
        for (const ComputedColumn& column : field) {
            RowErrors own;
            values.push_back(column.expression->evaluate(rows, own));
            errors.addWithContext(own, column.errorContext);
        }
        for (size_t index = 0; index < field.size(); ++index) {
            rows.columns.resize(std::max(rows.columns.size(), field[index].position + 1));
            rows.columns[field[index].position] = std::move(values[index]);
        }
    }
    output.fail(input, errors);
    output.send(0, without(rows, errors.rows()));
}

/// Whether it makes no difference if the columns are set one after another, as the planner takes them.
bool areIndependent(const std::vector<ComputedColumn>& field) {
    std::set<size_t> earlier;
    return std::ranges::all_of(field, [&](const ComputedColumn& column) {
        return std::ranges::none_of(column.expression->columnsUsed(),
                                    [&](size_t used) { return earlier.contains(used); }) &&
               earlier.insert(column.position).second;
    });
}

BoundNode bindCompute(BindContext& node) {
    if (std::ranges::any_of(node["fields"].items(), [&](const Json& field) {
            return hasWindows(field["expression"].text(), node.registry.functions);
        }))
        return bindWindowCompute(node);
    Schema columns = node.input();
    ColumnIndex index(columns);
    ComputedColumns fields;
    ComputesFields computed;
    std::vector<size_t> used;
    Lineage lineage = sameColumns(columns.size());
    while (fields.size() < node["fields"].items().size()) {
        const ComputeField field = computeField(node, fields.size(), columns);
        std::vector<ComputedColumn>& own = fields.emplace_back();
        Lineage copied;
        for (const auto& [name, text, errorContext] : field.assignments) {
            const ExpressionPtr expression = compileSetting(node, field.place, text, columns);
            std::ranges::copy(expression->columnsUsed(), std::back_inserter(used));
            own.push_back({expression, index.findExactly(name).value_or(columns.size()), errorContext});
            const std::optional<size_t> source = expression->plainColumn();
            copied.push_back(source ? lineage[*source] : std::nullopt);
        }
        for (size_t each = 0; each < own.size(); ++each) {
            const size_t position = own[each].position;
            columns.resize(std::max(columns.size(), position + 1));
            columns[position] = {field.assignments[each].name, own[each].expression->type()};
            lineage.resize(columns.size());
            lineage[position] = copied[each];
            computed.fields.push_back({field.assignments[each].expression, columns[position], position});
        }
    }
    node.setOutput("out", columns);

    BoundNode bound = batchWise(std::bind_front(compute, fields), passesThrough(used));
    bound.properties.lineage = lineage;
    std::erase_if(used, [&](size_t column) { return column >= node.input().size(); });
    bound.properties.inspects = used;
    if (std::ranges::all_of(fields, areIndependent))
        bound.properties.traits.add(std::move(computed));
    return bound;
}

}

NodeType computeNode() {
    return {
        .type = "compute",
        .title = "Compute",
        .category = "Enrich",
        .summary = "Adds or replaces columns by expressions.",
        .inputs = {{"in", "The rows."}},
        .outputs = {{"out", "The rows with their computed columns."}},
        .settings =
            {{.key = "fields",
              .kind = SettingKind::List,
              .label = "Fields",
              .help = "A field sees those before it, and replaces a column of the same name in place.",
              .required = true,
              .parts = {{.kind = SettingKind::Record,
                         .parts = {{.key = "name", .label = "Name", .help = "The column to set."},
                                   {.key = "expression",
                                    .kind = SettingKind::Expression,
                                    .label = "Expression",
                                    .help =
                                        "Its value, such as `qty * price` or `SUM(qty) OVER (ORDER BY day)`.",
                                    .required = true,
                                    .takesWindows = true},
                                   {.key = "columns",
                                    .kind = SettingKind::List,
                                    .label = "Or for each of",
                                    .help = "In place of `name`: sets each of these columns, which the "
                                            "expression calls `this`.",
                                    .advanced = true,
                                    .parts = {{.kind = SettingKind::Column, .takesSets = true}}}}}}}},
        .bind = bindCompute,
        .keywords = {"formula", "calculate", "add column", "new column", "expression", "if", "case", "trim",
                     "replace", "convert", "change type", "running total", "rank", "row number", "fill down",
                     "window"}};
}

}
