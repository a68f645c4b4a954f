#include "tests/nodes/random_flow_expressions.h"
#include "tests/nodes/random_flow_nodes.h"

#include <algorithm>

namespace rowflow::test::random_flow {
namespace {

std::string valueOf(const Field& field, const std::string& table = {}) {
    return keySql({field.name, table + field.name, field.kind});
}

/// Another version of the rows: some are left out, and some have another cell in one column.
Stream editedCopy(RandomFlow& flow, const Stream& rows) {
    Terms terms(rows.fields, flow.dice);
    Stream copy = rows;
    if (const Term kept = terms.condition(1); kept.fails == "0") {
        flow.add("filter", Json::object({{"condition", kept.text}}), {{"in", copy}});
        copy =
            flow.output("out", rows.fields, fmt::format("SELECT * FROM {} WHERE {}", copy.table, kept.sql));
    }
    const Field edited = flow.dice.pick(rows.fields);
    if (edited.kind == Kind::Carried)
        return copy;
    const Term other = terms.column(edited.kind);
    std::vector<std::string> cells(rows.fields.size());
    std::ranges::transform(rows.fields, cells.begin(),
                           [&](const Field& field) { return field == edited ? other.sql : field.name; });
    flow.add(
        "compute",
        Json::object(
            {{"fields", Json::array({Json::object({{"name", edited.name}, {"expression", other.text}})})}}),
        {{"in", copy}});
    return flow.output("out", rows.fields,
                       fmt::format("SELECT {} FROM {}", fmt::join(cells, ","), copy.table));
}

}

void addCompare(RandomFlow& flow) {
    Stream before = flow.input();
    if (hasField(before.fields, "change") || hasField(before.fields, "before"))
        return;
    Stream after = flow.dice.oneIn(3) ? flow.otherInput() : editedCopy(flow, before);
    if (flow.dice.oneIn(2))
        std::swap(before, after);
    Fields compared;
    Json ignored = Json::array();
    for (const Field& field : after.fields) {
        if (hasField(before.fields, field.name) && field.kind != Kind::Carried)
            compared.push_back(field);
        else if (field.kind == Kind::Carried)
            ignored.items().emplace_back(field.name);
    }
    Fields keys;
    for (size_t count = flow.dice.pick({1, 1, 2}); count > 0 && !compared.empty(); --count) {
        keys.push_back(flow.dice.oneIn(2) ? compared.front() : flow.dice.pick(compared));
        std::erase(compared, keys.back());
    }
    if (keys.empty() || hasField(after.fields, "change") || hasField(after.fields, "before"))
        return;

    Json keyNames = Json::array();
    std::vector<std::string> keyValues;
    for (const Field& key : keys) {
        keyNames.items().emplace_back(key.name);
        keyValues.push_back(fmt::format("quote({})", valueOf(key)));
    }
    const auto firstRows = [&](const Stream& side) {
        return flow.model
            .store({{"at", Kind::Number}, {"whole", Kind::Text}},
                   fmt::format("SELECT min(rowid), {} AS whole FROM {} GROUP BY whole",
                               fmt::join(keyValues, " || "), side.table))
            .table;
    };
    const std::string oldRows = firstRows(before);
    const std::string newRows = firstRows(after);
    const std::string pairs = fmt::format(
        "FROM {} n JOIN {} o USING (whole) JOIN {} a ON a.rowid = n.at JOIN {} b ON b.rowid = o.at", newRows,
        oldRows, after.table, before.table);
    std::string differs = "0";
    std::string cells =
        fmt::format("SELECT 0 AS at, 0 AS place, {}, 0 AS name, 0 AS old, 0 AS new FROM {} WHERE 0",
                    namesOf(keys), after.table);
    for (size_t place = 0; place < compared.size(); ++place) {
        const Field& field = compared[place];
        const std::string test = fmt::format("{} IS NOT {}", valueOf(field, "a."), valueOf(field, "b."));
        differs += " OR " + test;
        cells += fmt::format(" UNION ALL SELECT n.at, {0}, {1}, '{2}', b.{2}, a.{2} {3} WHERE {4}", place,
                             namesOf(keys, "a."), field.name, pairs, test);
    }
    std::vector<std::string> oldCells;
    oldCells.reserve(after.fields.size());
    for (const Field& field : after.fields)
        oldCells.push_back(hasField(before.fields, field.name) ? field.name : "NULL");
    const auto extended = [](Fields fields, const Fields& more) {
        fields.insert(fields.end(), more.begin(), more.end());
        return fields;
    };

    flow.add("compare", Json::object({{"keys", keyNames}, {"ignore", ignored}}),
             {{"before", before}, {"after", after}});
    flow.output("same", after.fields,
                fmt::format("SELECT a.* {} WHERE NOT ({}) ORDER BY n.at", pairs, differs));
    flow.output(
        "differences",
        extended(keys, {{"column", Kind::Carried}, {"before", Kind::Carried}, {"after", Kind::Carried}}),
        fmt::format("SELECT {}, name, old, new FROM ({}) ORDER BY at, place", namesOf(keys), cells));
    flow.output("out", extended({{"change", Kind::Text}}, after.fields),
                fmt::format("SELECT * FROM (SELECT iif(whole IN (SELECT whole FROM {0}), 'changed', "
                            "'added'), a.* FROM {1} JOIN {2} a ON a.rowid = at "
                            "WHERE at NOT IN (SELECT n.at {3} WHERE NOT ({4})) ORDER BY at) UNION ALL "
                            "SELECT 'removed', {5} FROM (SELECT * FROM {6} WHERE rowid IN (SELECT at FROM "
                            "{0} WHERE whole NOT IN (SELECT whole FROM {1})) ORDER BY rowid)",
                            oldRows, newRows, after.table, pairs, differs, fmt::join(oldCells, ","),
                            before.table));
    flow.errors(
        after.fields,
        fmt::format("SELECT *, 'multiple_matches' FROM {} WHERE rowid NOT IN (SELECT at FROM {}) UNION ALL "
                    "SELECT {}, 'multiple_matches' FROM {} WHERE rowid NOT IN (SELECT at FROM {})",
                    after.table, newRows, fmt::join(oldCells, ","), before.table, oldRows));
}

}
