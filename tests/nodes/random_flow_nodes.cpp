#include "tests/nodes/random_flow_nodes.h"

#include "tests/nodes/random_flow_expressions.h"
#include "tests/nodes/random_flow_windows.h"

#include <algorithm>

namespace rowflow::test::random_flow {
namespace {

Json namedExpression(const std::string& name, const std::string& expression) {
    return Json::object({{"name", name}, {"expression", expression}});
}

void addFilterOn(RandomFlow& flow, const Stream& in, const Term& condition) {
    flow.add("filter", Json::object({{"condition", condition.text}}), {{"in", in}});
    for (const auto& [port, truth] : {std::pair{"out", "TRUE"}, {"rejected", "NOT TRUE"}})
        flow.output(port, in.fields,
                    fmt::format("SELECT * FROM {} WHERE NOT {} AND {} IS {}", in.table, condition.fails,
                                condition.sql, truth));
    flow.errors(in, condition.fails);
}

void addFilter(RandomFlow& flow) {
    const Stream in = flow.input();
    addFilterOn(flow, in, Terms(in.fields, flow.dice).condition(2));
}

void addCompute(RandomFlow& flow) {
    const Stream in = flow.input();
    Terms terms(in.fields, flow.dice);
    Fields fields = in.fields;
    std::vector<std::string> cells(fields.size());
    std::ranges::transform(fields, cells.begin(), &Field::name);
    Json list = Json::array();
    std::string fails = "0";
    for (size_t left = flow.dice.between(1, 3); left > 0; --left) {
        // Only the last may replace a column, since those after it would see the new value.
        size_t place = flow.dice.below(in.fields.size());
        if (left > 1 || fields[place].kind == Kind::Carried || !flow.dice.oneIn(3)) {
            place = fields.size();
            fields.push_back({flow.newName(), terms.anyKind()});
            cells.emplace_back();
        }
        const Term term = terms.value(fields[place].kind, flow.dice.oneIn(3) ? 2 : 1);
        list.items().push_back(namedExpression(fields[place].name, term.text));
        cells[place] = term.sql;
        fails = either(fails, term.fails);
    }
    flow.add("compute", Json::object({{"fields", list}}), {{"in", in}});
    flow.output("out", fields,
                fmt::format("SELECT {} FROM {} WHERE NOT {}", fmt::join(cells, ","), in.table, fails));
    flow.errors(in, fails);
}

void addSelect(RandomFlow& flow) {
    const Stream in = flow.input();
    Fields chosen;
    Fields fields;
    Json list = Json::array();
    for (size_t tries = flow.dice.between(2, 8); tries > 0; --tries) {
        const Field field = flow.dice.pick(in.fields);
        if (hasField(chosen, field.name))
            continue;
        chosen.push_back(field);
        fields.push_back({flow.dice.oneIn(4) ? flow.newName() : field.name, field.kind});
        list.items().push_back(Json::object({{"column", field.name}, {"as", fields.back().name}}));
    }
    flow.add("select", Json::object({{"columns", list}}), {{"in", in}});
    flow.output("out", fields, fmt::format("SELECT {} FROM {}", namesOf(chosen), in.table));
}

void addSort(RandomFlow& flow) {
    const Stream in = flow.input();
    const std::optional<Term> order = Terms(in.fields, flow.dice).ordering();
    if (!order)
        return;
    flow.add("sort", Json::object({{"orderBy", order->text}}), {{"in", in}});
    flow.output(
        "out", in.fields,
        fmt::format("SELECT * FROM {} WHERE NOT {} ORDER BY {}, rowid", in.table, order->fails, order->sql));
    flow.errors(in, order->fails);
}

void addDistinct(RandomFlow& flow) {
    const Stream in = flow.input();
    Terms terms(in.fields, flow.dice);
    Json config = Json::object();
    std::vector<std::string> keys;
    std::string fails = "0";
    if (std::ranges::count(in.fields, Kind::Carried, &Field::kind) == 0 && flow.dice.oneIn(3)) {
        for (const Field& field : in.fields)
            keys.push_back(keySql({field.name, field.name, field.kind}));
    } else {
        Json& list = config.set("keys", Json::array());
        for (size_t left = flow.dice.between(1, 2); left > 0; --left) {
            const Term key = terms.key(terms.anyKind());
            if (key.isConstant)
                return;
            list.items().emplace_back(key.text);
            keys.push_back(keySql(key));
            fails = either(fails, key.fails);
        }
    }
    const Term order = (flow.dice.oneIn(2) ? terms.ordering() : std::nullopt).value_or(Term{.sql = "rowid"});
    if (!order.text.empty())
        config.set("orderBy", order.text);
    fails = either(fails, order.fails);

    flow.add("distinct", config, {{"in", in}});
    for (const auto& [port, rank] : {std::pair{"out", "= 1"}, {"duplicates", "> 1"}})
        flow.output(
            port, in.fields,
            fmt::format("SELECT {} FROM (SELECT *, rowid AS at, row_number() OVER (PARTITION BY {} ORDER BY "
                        "{}, rowid) AS rank FROM {} WHERE NOT {}) WHERE rank {} ORDER BY at",
                        namesOf(in.fields), fmt::join(keys, ","), order.sql, in.table, fails, rank));
    flow.errors(in, fails);
}

void addUnion(RandomFlow& flow) {
    std::vector<std::pair<std::string, Stream>> inputs{{"in", flow.input()}};
    for (size_t left = flow.dice.between(1, 2); left > 0; --left) {
        const Stream other = flow.otherInput();
        if (std::ranges::none_of(inputs,
                                 [&](const auto& input) { return input.second.table == other.table; }))
            inputs.emplace_back("in", other);
    }
    Fields fields;
    for (const auto& [name, input] : inputs) {
        for (const Field& field : input.fields) {
            if (!hasField(fields, field.name))
                fields.push_back(field);
        }
    }
    std::vector<std::string> parts;
    for (const auto& [name, input] : inputs) {
        std::vector<std::string> cells;
        cells.reserve(fields.size());
        for (const Field& field : fields)
            cells.push_back(hasField(input.fields, field.name) ? field.name : "NULL");
        parts.push_back(fmt::format("SELECT {} FROM {}", fmt::join(cells, ","), input.table));
    }
    flow.add("union", Json::object(), inputs);
    flow.output("out", fields, fmt::to_string(fmt::join(parts, " UNION ALL ")));
}

struct AggregateCall {
    const char* text;
    /// {0} is the argument's cell, {1} its value, {2} its key, and {3} the group's rows in their order.
    const char* sql;
    /// By default either, and `Carried` for no argument.
    std::optional<Kind> takes;
    /// By default the argument's.
    std::optional<Kind> gives;
    bool needsValue = false;
};

const std::vector<AggregateCall> aggregateCalls{
    {"COUNT(*)", "count(*) {3}", Kind::Carried, Kind::Number},
    {"COUNT({})", "count({0}) {3}", {}, Kind::Number},
    {"COUNT(DISTINCT {})", "count(DISTINCT {2}) {3}", {}, Kind::Number},
    {"SUM({})", "sum({1}) {3}", Kind::Number, {}, true},
    {"SUM(DISTINCT {})", "sum(DISTINCT {1}) {3}", Kind::Number, {}, true},
    {"AVG({})", "avg({1}) {3}", Kind::Number, Kind::Carried, true},
    {"AVG(DISTINCT {})", "avg(DISTINCT {1}) {3}", Kind::Number, Kind::Carried, true},
    {"MIN({})", "{0} {3} ORDER BY {1} NULLS LAST, rowid", {}, {}, true},
    {"MAX({})", "{0} {3} ORDER BY {1} DESC, rowid", {}, {}, true},
    {"FIRST({})", "{0} {3} ORDER BY rowid"},
    {"LAST({})", "{0} {3} ORDER BY rowid DESC"},
    {"ANY_VALUE({})", "{0} {3} AND {0} NOT NULL ORDER BY rowid"},
    // Cut, since a Join may repeat it thousands of times.
    {"RIGHT(STRING_AGG(LEFT({}, 3), '+'), 500)", "substr(group_concat(substr({0}, 1, 3), '+'), -500) {3}",
     Kind::Text, Kind::Carried},
    {"RIGHT(STRING_AGG(DISTINCT {}, ','), 500)", "substr(group_concat(DISTINCT {0}), -500) {3}", Kind::Text,
     Kind::Carried}};

void addAggregate(RandomFlow& flow) {
    const Stream in = flow.input();
    Terms terms(in.fields, flow.dice);
    Json groupBy = Json::array();
    Json calls = Json::array();
    Fields fields;
    std::vector<std::string> keys;
    // From the columns that are keys to their names in the output.
    std::map<std::string, std::string> plainKeys;
    // For each field: what it takes from each row, and its query over the rows of a group.
    std::vector<std::string> arguments;
    std::vector<std::string> results;
    std::string fails = "0";
    const auto addField = [&](Kind kind, const std::string& name, const Term& argument, const char* sql) {
        const Term cell{name, name, argument.kind};
        fields.push_back({name, kind});
        arguments.push_back(argument.sql);
        results.push_back(fmt::format(fmt::runtime(sql), name, byValue(cell).sql, keySql(cell),
                                      "FROM {0} WHERE grp = groups.grp"));
        fails = either(fails, argument.fails);
    };
    for (size_t left = flow.dice.pick({0, 1, 1, 1, 2}); left > 0; --left) {
        const Term key = terms.key(terms.anyKind());
        const bool keepsName = hasField(in.fields, key.text) && !hasField(fields, key.text);
        addField(key.kind, keepsName ? key.text : flow.newName(), key, "{0} {3} ORDER BY rowid");
        groupBy.items().push_back(namedExpression(fields.back().name, key.text));
        plainKeys.emplace(key.text, fields.back().name);
        keys.push_back(keySql(key));
    }
    for (size_t left = flow.dice.between(1, 5); left > 0; --left) {
        const AggregateCall call = flow.dice.pick(aggregateCalls);
        const Kind kind = call.takes.value_or(terms.anyKind());
        const Term argument = kind == Kind::Carried ? Term{.sql = "0"} : terms.key(kind);
        addField(call.gives.value_or(kind), flow.newName(), argument, call.sql);
        calls.items().push_back(
            namedExpression(fields.back().name, fmt::format(fmt::runtime(call.text), argument.text)));
        if (call.needsValue)
            fails = either(fails, byValue(argument).fails);
    }

    Fields stored = fields;
    stored.push_back({"grp", Kind::Number});
    const Relation rows = flow.model.store(
        stored,
        fmt::format("SELECT {}, {} FROM {} WHERE NOT {} ORDER BY rowid", fmt::join(arguments, ","),
                    keys.empty() ? "0"
                                 : fmt::format("min(rowid) OVER (PARTITION BY {})", fmt::join(keys, ",")),
                    in.table, fails));
    flow.model.execute(fmt::format("CREATE INDEX {0}_by_group ON {0} (grp)", rows.table));
    const std::string query =
        fmt::format("SELECT (SELECT {}) FROM (SELECT {}) AS groups ORDER BY grp",
                    fmt::join(results, "), (SELECT "), keys.empty() ? "0 AS grp" : "DISTINCT grp FROM {0}");
    const Relation groups = flow.model.store(fields, fmt::format(fmt::runtime(query), rows.table));

    // A last field over the one before it, which fails for some groups.
    std::string cells = "*";
    std::string groupFails = "0";
    if (const Field last = fields.back(); last.kind == Kind::Number && flow.dice.oneIn(3)) {
        fields.push_back({flow.newName(), Kind::Carried});
        calls.items().push_back(
            namedExpression(fields.back().name, fmt::format("100 / ({} - 2)", last.name)));
        cells += fmt::format(", 100.0 / ({} - 2)", last.name);
        groupFails = fmt::format("(stray({0}) OR {0} - 2 IS 0)", last.name);
    }
    std::vector<std::string> groupCells;
    groupCells.reserve(in.fields.size());
    for (const Field& field : in.fields)
        groupCells.push_back(plainKeys.contains(field.name) ? plainKeys[field.name] : "NULL");

    flow.add("aggregate", Json::object({{"groupBy", groupBy}, {"fields", calls}}), {{"in", in}});
    flow.output("out", fields,
                fmt::format("SELECT {} FROM {} WHERE NOT {}", cells, groups.table, groupFails));
    flow.errors(
        in.fields,
        fmt::format(
            "SELECT *, 'bad_value' FROM {} WHERE {} UNION ALL SELECT {}, 'bad_value' FROM {} WHERE {}",
            in.table, fails, fmt::join(groupCells, ","), groups.table, groupFails));
}

}

Stream addReader(RandomFlow& flow) {
    const MessyTable table = flow.newTable(true);
    if (table.inDatabase)
        flow.add("readSql", Json::object({{"connectionId", "ref"}, {"table", table.name}}), {});
    else
        flow.add("readCsv", table.fileSettings, {});
    Stream out = flow.output("out", table.sound.fields, "SELECT * FROM " + table.sound.table);
    if (!table.inDatabase)
        flow.errors(
            {{"file", Kind::Carried}, {"line", Kind::Number}, {"text", Kind::Carried}},
            fmt::format("SELECT {0}, line, {0}, 'bad_row' FROM {1}", unknownCell, table.raggedLines.table));
    return out;
}

void addLimit(RandomFlow& flow) {
    const Stream in = flow.input();
    const size_t count = flow.dice.oneIn(4) ? flow.dice.pick<size_t>({0, in.rows, in.rows + 1})
                                            : flow.dice.pick<size_t>({1, 3, 10, in.rows / 2});
    const size_t skip = flow.dice.pick({0, 0, 0, 1, 5});
    flow.add("limit", Json::object({{"count", count}, {"skip", skip}}), {{"in", in}}).stopsInput =
        count == 0 || count + skip <= in.rows;
    flow.output("out", in.fields, fmt::format("SELECT * FROM {} LIMIT {} OFFSET {}", in.table, count, skip));
}

void addLastFilter(RandomFlow& flow) {
    flow.dice.pick({addJoin, addLookup})(flow);
    const Stream in = flow.input();
    addFilterOn(flow, in, Terms(in.fields, flow.dice).conjunction());
}

void addInnerFlow(RandomFlow& flow) {
    const Stream in = flow.input();
    const std::string path = flow.newName() + ".flow.json";
    flow.folder.write(
        path,
        formatFlow(chainOf(
            R"([{"id": "in", "type": "flowInput"}, {"type": "filter", "condition": "TRUE"}, {"id": "out", "type": "flowOutput"}])")));
    flow.add("flow", Json::object({{"path", path}}), {{"in", in}});
    flow.output("out", in.fields, "SELECT * FROM " + in.table);
}

void addRandomNode(RandomFlow& flow) {
    // A kind that is listed twice comes twice as often.
    static const std::vector<void (*)(RandomFlow&)> makers{
        addJoin,         addJoin,     addLookup, addLookup,      addAggregate, addAggregate,
        addCompute,      addDistinct, addFilter, addLimit,       addSelect,    addSort,
        addUnion,        addUnpivot,  addSplit,  addGenerate,    addCompare,   addWindowCompute,
        addWindowFilter, addCheck,    addPivot,  addSimilarKeys, addInnerFlow};
    flow.dice.pick(makers)(flow);
}

}
