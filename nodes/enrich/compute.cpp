#include "expressions/expression_setting.h"
#include "planner/traits.h"
#include "runtime/columns/column_index.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

/// Each takes a copy of all the columns before it, which only an editor's completion needs.
constexpr size_t mostFieldsWithOwnScope = 300;

struct ComputedField {
    ExpressionPtr expression;
    size_t position;
    std::string errorContext;
};

BoundNode bindCompute(BindContext& node) {
    Schema columns = node.input();
    ColumnIndex index(columns);
    std::vector<ComputedField> fields;
    ComputesFields computed;
    std::vector<size_t> used;
    Lineage lineage = sameColumns(columns.size());
    for (const Json& field : node["fields"].items()) {
        const std::string place = fmt::format("fields[{}].expression", fields.size());
        if (fields.size() < mostFieldsWithOwnScope)
            node.offerColumns(place, columns);
        const std::string& name = field["name"].text();
        const ExpressionPtr expression = compileSetting(node, place, field["expression"].text(), columns);
        std::ranges::copy(expression->columnsUsed(), std::back_inserter(used));
        const size_t position = index.findExactly(name).value_or(columns.size());
        columns.resize(std::max(columns.size(), position + 1));
        columns[position] = {name, expression->type()};
        const std::optional<size_t> copied = expression->plainColumn();
        lineage.resize(columns.size());
        lineage[position] = copied ? lineage[*copied] : std::nullopt;
        computed.fields.push_back({field["expression"].text(), columns[position], position});
        fields.push_back({expression, position, fmt::format("field {}: ", inQuotes(name))});
    }
    node.setOutput("out", columns);

    BoundNode bound = batchWise(
        [fields](const Batch& input, Output& output) {
            Batch rows = input;
            RowErrors errors;
            for (const ComputedField& field : fields) {
                RowErrors fieldErrors;
                ColumnPtr values = field.expression->evaluate(rows, fieldErrors);
                errors.addWithContext(fieldErrors, field.errorContext);
                rows.columns.resize(std::max(rows.columns.size(), field.position + 1));
                rows.columns[field.position] = std::move(values);
            }
            output.fail(input, errors);
            output.send(0, without(rows, errors.rows()));
        },
        passesThrough(used));
    bound.properties.lineage = lineage;
    std::erase_if(used, [&](size_t column) { return column >= node.input().size(); });
    bound.properties.inspects = used;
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
        .settings = {{.key = "fields",
                      .kind = SettingKind::List,
                      .label = "Fields",
                      .help =
                          "A field sees those before it, and replaces a column of the same name in place.",
                      .required = true,
                      .parts = {{.kind = SettingKind::Record,
                                 .parts = {{.key = "name",
                                            .label = "Name",
                                            .help = "The column to set.",
                                            .required = true},
                                           {.key = "expression",
                                            .kind = SettingKind::Expression,
                                            .label = "Expression",
                                            .help = "Its value, such as `qty * price`.",
                                            .required = true}}}}}},
        .bind = bindCompute};
}

}
