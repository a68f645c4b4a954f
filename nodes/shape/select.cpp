#include "runtime/plan/bind_context.h"

namespace rowflow {
namespace {

BoundNode bindSelect(BindContext& node) {
    const Schema& input = node.input();
    const std::vector<Json>& listed = node["columns"].items();
    if (listed.empty() == node["drop"].items().empty())
        throw SettingError("columns", Message::of("list either the {} to keep or those to {}.",
                                                  SettingKey{"columns"}, SettingKey{"drop"}));

    std::vector<size_t> positions;
    Schema columns;
    for (const Json& entry : listed) {
        const std::string place = fmt::format("columns[{}].column", positions.size());
        positions.push_back(inSetting(place, [&] { return requireColumn(input, entry["column"].text()); }));
        columns.push_back(input[positions.back()]);
        if (!entry["as"].text().empty())
            columns.back().name = entry["as"].text();
    }
    std::vector<bool> dropped(input.size());
    for (const Json& name : node["drop"].items())
        dropped[inSetting("drop", [&] { return requireColumn(input, name.text()); })] = true;
    for (size_t position = 0; listed.empty() && position < input.size(); ++position) {
        if (!dropped[position]) {
            positions.push_back(position);
            columns.push_back(input[position]);
        }
    }
    if (columns.empty())
        throw SettingError("drop",
                           {"it leaves no column.", Message::Code::MissingColumn, "Keep at least one."});
    inSetting("columns", [&] { node.setOutput("out", columns); });

    BoundNode bound = batchWise(
        [positions](const Batch& rows, Output& output) { output.send(0, withColumns(rows, positions)); },
        [positions](size_t, const std::vector<ColumnSet>& outputs, ColumnSet& needed) {
            for (const size_t column : markedIn(outputs.front()))
                needed[positions[column]] = true;
        });
    bound.dropsLateKeys = !listed.empty();
    bound.properties.raisesRowErrors = false;
    bound.properties.inspects.emplace();
    for (const size_t position : positions)
        bound.properties.lineage.emplace_back(InputColumn{0, position});
    return bound;
}

}

NodeType selectNode() {
    return {
        .type = "select",
        .title = "Select",
        .category = "Shape",
        .summary = "Keeps, reorders, renames or drops columns.",
        .inputs = {{"in", "The rows."}},
        .outputs = {{"out", "The rows with the chosen columns."}},
        .settings = {{.key = "columns",
                      .kind = SettingKind::List,
                      .label = "Keep",
                      .help = "The columns to keep, in their new order.",
                      .parts = {{.kind = SettingKind::Record,
                                 .shorthand = "column",
                                 .parts = {{.key = "column",
                                            .kind = SettingKind::Column,
                                            .label = "Column",
                                            .help = "A column of the input.",
                                            .required = true},
                                           {.key = "as", .label = "Rename to", .help = "Its new name."}}}}},
                     {.key = "drop",
                      .kind = SettingKind::List,
                      .label = "Or drop",
                      .help = "The columns to leave out, in place of `columns`.",
                      .parts = {{.kind = SettingKind::Column}}}},
        .bind = bindSelect};
}

}
