#include "expressions/column_sets.h"
#include "runtime/columns/column_index.h"
#include "runtime/text/utf8.h"

#include <utility>

namespace rowflow {
namespace {

struct KeptColumn {
    size_t position;
    /// Empty where it keeps its own.
    std::string name;
};

/// A set leaves out the columns that the list names, so that those stand where they are named.
std::vector<KeptColumn> keptColumns(const std::vector<Json>& items, const Schema& input) {
    std::vector<std::vector<size_t>> members;
    ColumnSet isPlaced(input.size());
    for (const Json& item : items) {
        const bool isSet = isColumnSet(item);
        members.push_back(inSetting(fmt::format("columns[{}]{}", members.size(), isSet ? "" : ".column"),
                                    [&] { return columnsIn(isSet ? item : item["column"], input); }));
        if (!isSet)
            isPlaced[members.back().front()] = true;
    }
    std::vector<KeptColumn> kept;
    for (size_t at = 0; at < items.size(); ++at) {
        for (const size_t position : members[at]) {
            if (!isColumnSet(items[at]) || !isPlaced[position])
                kept.push_back({position, items[at]["as"].text()});
            isPlaced[position] = true;
        }
    }
    return kept;
}

std::vector<KeptColumn> undroppedColumns(const BindContext& node) {
    ColumnSet stays(node.input().size(), true);
    for (const size_t position : listedColumns(node, node["drop"], "drop", node.input()))
        stays[position] = false;
    std::vector<KeptColumn> kept;
    for (const size_t position : markedIn(stays))
        kept.push_back({position});
    if (kept.empty())
        throw SettingError("drop",
                           {"it leaves no column.", Message::Code::MissingColumn, "Keep at least one."});
    return kept;
}

/// The old names are all those of the input, so two columns can swap.
void giveNewNames(std::vector<KeptColumn>& kept, const Json& names, const Schema& input) {
    std::vector<KeptColumn*> unnamed(input.size());
    for (KeptColumn& column : kept) {
        if (column.name.empty())
            unnamed[column.position] = &column;
    }
    for (const auto& [old, name] : names.members()) {
        KeptColumn* column = std::exchange(unnamed[requireColumn(input, old)], nullptr);
        if (!column)
            throw FlowError("{} is left out, or has a new name already. Remove it here.", inQuotes(old));
        if (name.text().empty())
            throw FlowError("{} needs a new name.", inQuotes(old));
        column->name = name.text();
    }
}

BoundNode bindSelect(BindContext& node) {
    const Schema& input = node.input();
    ColumnIndex index(input);
    const std::vector<Json>& listed = node["columns"].items();
    const bool drops = !node["drop"].items().empty();
    const bool renames = !node["rename"].members().empty();
    if (!listed.empty() && drops)
        throw SettingError("columns", Message::of("list either the {} to keep or those to {}.",
                                                  SettingKey{"columns"}, SettingKey{"drop"}));
    if (listed.empty() && !drops && !renames)
        throw SettingError("columns",
                           Message::of("list the {} to keep, or those to {} or to {}.", SettingKey{"columns"},
                                       SettingKey{"drop"}, SettingKey{"rename"}));

    std::vector<KeptColumn> kept = listed.empty() ? undroppedColumns(node) : keptColumns(listed, input);
    inSetting("rename", [&] { giveNewNames(kept, node["rename"], input); });
    std::vector<size_t> positions;
    Schema columns;
    for (const auto& [position, name] : kept) {
        positions.push_back(position);
        columns.push_back({name.empty() ? input[position].name : name, input[position].type});
    }
    inSetting(renames ? "rename" : "columns", [&] { node.setOutput("out", columns); });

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
    return {.type = "select",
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
                                               {.key = "as", .label = "Rename to", .help = "Its new name."}},
                                     .takesSets = true}}},
                         {.key = "drop",
                          .kind = SettingKind::List,
                          .label = "Drop",
                          .help = "The columns to leave out, in place of `columns`.",
                          .parts = {{.kind = SettingKind::Column, .takesSets = true}}},
                         {.key = "rename",
                          .kind = SettingKind::Map,
                          .label = "Rename",
                          .help = "New names for some columns, such as `{\"qty\": \"quantity\"}`. The others "
                                  "stay as they are.",
                          .parts = {{.label = "New name"}}}},
            .bind = bindSelect,
            .keywords = {"rename", "remove columns", "delete columns", "drop columns", "choose columns",
                         "reorder"}};
}

}
