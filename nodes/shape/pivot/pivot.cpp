#include "nodes/shape/aggregate/aggregate_binder.h"
#include "nodes/shape/pivot/pivot_plan.h"
#include "nodes/shape/pivot/pivot_values.h"
#include "runtime/plan/learned_columns.h"
#include "runtime/text/count_of.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

/// The names of the first few.
std::string listOf(std::span<const Field> columns) {
    constexpr size_t mostShown = 24;
    std::vector<std::string> names;
    for (const Field& column : columns.first(std::min(columns.size(), mostShown)))
        names.push_back(inQuotes(column.name));
    if (columns.size() > mostShown)
        names.push_back(fmt::format("and {} more", digitsOf(columns.size() - mostShown)));
    return fmt::to_string(fmt::join(names, ", "));
}

Schema pivotedColumns(const Json& values, std::span<const Field> fields) {
    Schema columns;
    for (const Json& value : values.items()) {
        const std::string name = value.isNull() ? "NULL" : value.text().empty() ? "(empty)" : value.text();
        for (const Field& field : fields)
            columns.push_back({fields.size() == 1 ? name : name + '_' + field.name, field.type});
    }
    return columns;
}

BoundNode bindPivot(BindContext& node) {
    node.needsEnd("a group is complete only at the end. Remove it, or read the source without a stream.");
    AggregateBinder binder(node);
    const size_t keys = binder.addGroupBy().size();
    binder.addGroup(node["column"].text(), "column");
    binder.addFields();
    const auto plan = std::make_shared<PivotPlan>(PivotPlan{binder.plan()});
    BoundNode bound = boundGrouping(plan->groups, [plan](RunContext& run) { return startPivot(plan, run); });

    plan->areLearned = node["values"].items().empty();
    const Json* values = plan->areLearned ? node.learnsFromRows() : &node["values"];
    if (!values)
        return bound;
    plan->values = *values;
    inSetting("values",
              [&] { PivotValues(plan->value().expression->type(), plan->value().name).addListed(*values); });

    const Schema pivoted = pivotedColumns(*values, std::span(binder.output()).subspan(keys + 1));
    Schema columns(binder.output().begin(), binder.output().begin() + static_cast<ptrdiff_t>(keys));
    columns.insert(columns.end(), pivoted.begin(), pivoted.end());
    inSetting("column", [&] { node.setOutput("out", columns); });
    if (plan->areLearned) {
        const std::string found =
            pivoted.empty() ? "no columns"
                            : fmt::format("the column{} {}", pivoted.size() > 1 ? "s" : "", listOf(pivoted));
        node.remark("found " + found);
        bound.properties.traits.add(LearnedColumns{
            fmt::format("{} makes a column only for a value that its rows have, and this time it found {}. "
                        "If the data may "
                        "lack a value, list the \"values\" there, so that each always has its column.",
                        node.planned().title(), found)});
    }
    return bound;
}

}

NodeType pivotNode() {
    Setting groupBy = groupBySetting();
    groupBy.label = "Rows";
    groupBy.help = "What names a row of the result.";
    Setting fields = aggregateFieldsSetting();
    fields.label = "Cells";
    fields.help = "What is in a cell. With several fields, a column is named `VALUE_FIELD`.";
    fields.required = true;
    return {
        .type = "pivot",
        .title = "Pivot",
        .category = "Shape",
        .summary =
            "Turns values into columns, such as months across the top, with a sum or the like in each cell.",
        .inputs = {{"in", "The rows."}},
        .outputs = {{.name = "out",
                     .help = "A row for each group, and a column for each value.",
                     .needsAllRows = true}},
        .settings = {groupBy,
                     {.key = "column",
                      .kind = SettingKind::Expression,
                      .label = "Columns",
                      .help = "Each of its values gives a column, as with `TO_CHAR(day, 'YYYY-MM')`.",
                      .required = true},
                     fields,
                     {.key = "values",
                      .kind = SettingKind::List,
                      .label = "Only these values",
                      .help =
                          "Fixes the columns and their order, whatever the rows have. Another value is then "
                          "a row error.",
                      .parts = {{.kind = SettingKind::Scalar}}}},
        .bind = bindPivot,
        .keywords = {"pivot table", "crosstab", "cross tab", "rows to columns", "transpose", "wide"}};
}

}
