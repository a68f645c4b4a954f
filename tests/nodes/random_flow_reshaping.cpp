#include "tests/nodes/random_flow_nodes.h"

#include <algorithm>

namespace rowflow::test::random_flow {
namespace {

/// Past this, a node that multiplies its rows would make the flow slow.
constexpr size_t mostRowsToExpand = 3000;

Json listOf(const Fields& fields) {
    Json names = Json::array();
    for (const Field& field : fields)
        names.items().emplace_back(field.name);
    return names;
}

/// The text `rest` up to the separator, and what follows that or else NULL.
std::pair<std::string, std::string> cutSql(const std::string& rest, const std::string& separator) {
    const std::string at = fmt::format("instr({}, '{}')", rest, separator);
    const std::string head = fmt::format("iif({0} > 0, substr({1}, 1, {0} - 1), {1})", at, rest);
    return {head, fmt::format("iif({0} > 0, substr({1}, {0} + 1), NULL)", at, rest)};
}

std::string partSql(const std::string& text, bool trims) {
    return fmt::format("nullif(trim({}, {}), '')", text, trims ? "char(9, 10, 13, 32)" : "''");
}

}

void addUnpivot(RandomFlow& flow) {
    const Stream in = flow.input();
    const Kind kind = flow.dice.pick({Kind::Number, Kind::Text});
    Fields kept;
    Fields stacked;
    for (const Field& field : in.fields)
        (field.kind == kind && stacked.size() < 3 && !flow.dice.oneIn(3) ? stacked : kept).push_back(field);
    if (kept.empty() || stacked.empty() || in.rows > mostRowsToExpand)
        return;
    const bool dropsNulls = flow.dice.oneIn(2);
    Fields fields = kept;
    fields.push_back({flow.newName(), Kind::Carried});
    fields.push_back({flow.newName(), kind});
    Json config = Json::object({{"nameColumn", fields[kept.size()].name},
                                {"valueColumn", fields.back().name},
                                {"dropNulls", dropsNulls}});
    if (flow.dice.oneIn(2))
        config.set("keep", listOf(kept));
    else
        config.set("columns", Json::array({Json::object({{"except", listOf(kept)}})}));
    std::vector<std::string> parts;
    for (const Field& field : stacked)
        parts.push_back(
            fmt::format("SELECT {0}, '{1}' AS name, +{1} AS cell, rowid AS at, {2} AS place FROM {3}",
                        namesOf(kept), field.name, parts.size(), in.table));
    flow.add("unpivot", config, {{"in", in}});
    flow.output("out", fields,
                fmt::format("SELECT {}, name, cell FROM ({}) WHERE {} ORDER BY at, place", namesOf(kept),
                            fmt::join(parts, " UNION ALL "), dropsNulls ? "cell NOT NULL" : "1"));
}

void addSplit(RandomFlow& flow) {
    const Stream in = flow.input();
    const auto column = std::ranges::find(in.fields, Kind::Text, &Field::kind);
    if (column == in.fields.end() || in.rows > mostRowsToExpand)
        return;
    const std::string separator = flow.dice.pick({",", " ", "_", "\"", "é"});
    const bool trims = flow.dice.oneIn(2);
    Json config = Json::object({{"column", column->name}, {"trim", trims}});
    config.set(flow.dice.oneIn(3) ? "pattern" : "separator", separator);
    const bool makesRows = flow.dice.oneIn(2);
    // The model cannot order text by its looks.
    Fields parts{{flow.newName(), Kind::Carried}};
    if (!makesRows)
        parts.push_back({flow.newName(), Kind::Carried});
    const auto around = [&](const Fields& middle) {
        Fields fields(in.fields.begin(), column);
        fields.insert(fields.end(), middle.begin(), middle.end());
        fields.insert(fields.end(), column + 1, in.fields.end());
        return fields;
    };
    const auto [head, tail] = cutSql(column->name, separator);
    if (!makesRows) {
        config.set("into", listOf(parts));
        flow.add("split", config, {{"in", in}});
        flow.output("out", around(parts),
                    fmt::format("SELECT {} FROM {}",
                                namesOf(around({{partSql(head, trims)}, {partSql(tail, trims)}})), in.table));
        return;
    }
    const auto [nextHead, nextTail] = cutSql("rest", separator);
    flow.add("split", config, {{"in", in}});
    const Stream rows = flow.output(
        "out", in.fields,
        fmt::format(
            "WITH RECURSIVE parts (at, place, part, rest) AS (SELECT rowid, 0, {1}, {2} FROM {0} UNION ALL "
            "SELECT at, place + 1, {3}, {4} FROM parts WHERE rest NOT NULL) "
            "SELECT {5} FROM parts JOIN {0} ON {0}.rowid = at ORDER BY at, place",
            in.table, head, tail, nextHead, nextTail, namesOf(around({{partSql("part", trims)}}))));
    flow.add("select", Json::object({{"rename", Json::object({{column->name, parts.front().name}})}}),
             {{"in", rows}});
    flow.output("out", around(parts), "SELECT * FROM " + rows.table);
}

void addGenerate(RandomFlow& flow) {
    const Stream in = flow.input();
    const int first = flow.dice.pick({0, 1, 200});
    const int step = flow.dice.pick({1, 3, -7});
    const int last = flow.dice.pick({-20, 1, 250});
    flow.add("generate", Json::object({{"column", "k"}, {"first", first}, {"last", last}, {"step", step}}),
             {});
    const Stream made = flow.output(
        "out", {{"k", Kind::Number}},
        fmt::format(
            "WITH RECURSIVE made (k) AS (SELECT {0} WHERE ({1} - {0}) * {2} >= 0 UNION ALL SELECT k + {2} "
            "FROM made WHERE ({1} - k - {2}) * {2} >= 0) SELECT * FROM made",
            first, last, step));
    if (!hasField(in.fields, "k"))
        return;
    std::vector<std::string> cells;
    for (const Field& field : in.fields)
        cells.emplace_back(field.name == "k" ? "k" : "NULL");
    flow.add("union", Json::object(), {{"in", in}, {"in", made}});
    flow.output("out", in.fields,
                fmt::format("SELECT * FROM {} UNION ALL SELECT {} FROM {}", in.table, fmt::join(cells, ","),
                            made.table));
}

}
