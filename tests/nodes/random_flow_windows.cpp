#include "tests/nodes/random_flow_windows.h"

#include "tests/nodes/random_flow_expressions.h"

namespace rowflow::test::random_flow {
namespace {

/// The inside of OVER. Ties go by the row id in the model if `isWholeOrder`.
Term randomWindow(Terms& terms, Dice& dice, bool isWholeOrder) {
    Term window;
    if (const Term key = terms.key(terms.anyKind()); !key.isConstant && !dice.oneIn(3))
        window = {"PARTITION BY " + key.text, "PARTITION BY " + keySql(key), Kind::Carried, key.fails};
    const std::optional<Term> order = dice.oneIn(2) ? terms.ordering() : std::nullopt;
    if (order) {
        window.text += " ORDER BY " + order->text;
        window.sql += " ORDER BY " + order->sql;
        window.fails = either(window.fails, order->fails);
    }
    if (isWholeOrder)
        window.sql += order ? ", rowid" : " ORDER BY rowid";
    return window;
}

Term randomWindowCall(Terms& terms, Dice& dice) {
    const char* frame = dice.pick({"", "", " ROWS UNBOUNDED PRECEDING", " ROWS 2 PRECEDING",
                                   " ROWS BETWEEN 1 PRECEDING AND 3 FOLLOWING"});
    Term call{.kind = Kind::Number};
    bool isWholeOrder = *frame != 0;
    if (const size_t choice = dice.below(4); choice == 0) {
        call.text = call.sql = dice.pick({"ROW_NUMBER()", "NTILE(3)", "RANK()", "DENSE_RANK()"});
        isWholeOrder = !call.text.ends_with("RANK()");
        frame = "";
    } else if (choice == 1) {
        const Term cell = terms.column(terms.anyKind());
        const char* pattern = dice.pick({"LAG({})", "LEAD({}, 2)", "FIRST_VALUE({})"});
        call = {fmt::format(fmt::runtime(pattern), cell.text), fmt::format(fmt::runtime(pattern), cell.sql),
                cell.kind};
        isWholeOrder = true;
    } else {
        const Term number = byValue(terms.key(Kind::Number));
        const char* name = dice.pick({"SUM", "MAX", "AVG"});
        // The model's sums are floats, and so no keys.
        call = {fmt::format("{}({})", name, number.text),
                fmt::format("round({}({}) @, 13)", name, number.sql), Kind::Carried, number.fails};
    }
    const Term window = randomWindow(terms, dice, isWholeOrder);
    const std::string over = fmt::format("OVER ({}{})", window.sql, frame);
    const size_t mark = call.sql.rfind('@');
    return {fmt::format("{} OVER ({}{})", call.text, window.text, frame),
            mark == std::string::npos ? call.sql + ' ' + over : call.sql.replace(mark, 1, over), call.kind,
            either(call.fails, window.fails)};
}

/// The rows that do not fail, with the columns `cells` and their place `at`.
std::string soundRows(const Stream& in, const std::string& cells, const std::string& fails) {
    return fmt::format("(SELECT *, rowid AS at, {} FROM {} WHERE NOT {})", cells, in.table, fails);
}

}

void addWindowCompute(RandomFlow& flow) {
    const Stream in = flow.input();
    Terms terms(in.fields, flow.dice);
    Fields fields = in.fields;
    Json list = Json::array();
    std::vector<std::string> cells;
    std::string fails = "0";
    for (size_t left = flow.dice.between(1, 3); left > 0; --left) {
        const Term call = randomWindowCall(terms, flow.dice);
        fields.push_back({flow.newName(), call.kind});
        list.items().push_back(Json::object({{"name", fields.back().name}, {"expression", call.text}}));
        cells.push_back(call.sql + " AS " + fields.back().name);
        fails = either(fails, call.fails);
    }
    std::string second;
    if (flow.dice.oneIn(3)) {
        const char* over = flow.dice.pick({"ROWS 1 PRECEDING", "ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING"});
        second = fmt::format(", count({}) OVER (ORDER BY at {})", fields.back().name, over);
        list.items().push_back(
            Json::object({{"name", flow.newName()},
                          {"expression", fmt::format("COUNT({}) OVER ({})", fields.back().name, over)}}));
    }
    const std::string query = fmt::format("SELECT {}{} FROM {} ORDER BY at", namesOf(fields), second,
                                          soundRows(in, fmt::to_string(fmt::join(cells, ",")), fails));
    if (!second.empty())
        fields.push_back({list.items().back()["name"].text(), Kind::Number});
    flow.add("compute", Json::object({{"fields", list}}), {{"in", in}});
    flow.output("out", fields, query);
    flow.errors(in, fails);
}

void addWindowFilter(RandomFlow& flow) {
    const Stream in = flow.input();
    Terms terms(in.fields, flow.dice);
    const Term window = randomWindow(terms, flow.dice, true);
    const char* test = flow.dice.pick({"= 1", "<= 2", "< 4", "> 1"});
    flow.add("filter",
             Json::object({{"condition", fmt::format("ROW_NUMBER() OVER ({}) {}", window.text, test)}}),
             {{"in", in}});
    const std::string rows =
        soundRows(in, fmt::format("row_number() OVER ({}) AS place", window.sql), window.fails);
    for (const auto& [port, negation] : {std::pair{"out", ""}, {"rejected", "NOT"}})
        flow.output(port, in.fields,
                    fmt::format("SELECT {} FROM {} WHERE {} place {} ORDER BY at", namesOf(in.fields), rows,
                                negation, test));
    flow.errors(in, window.fails);
}

void addCheck(RandomFlow& flow) {
    const Stream in = flow.input();
    const Term condition = Terms(in.fields, flow.dice).condition(1);
    const size_t most = flow.dice.pick<size_t>({3, 1000, 1'000'000});
    Json rules = Json::array(
        {Json::object({{"name", "row"}, {"condition", condition.text}}),
         Json::object({{"name", "place"}, {"condition", fmt::format("ROW_NUMBER() <= {}", most)}})});
    if (flow.dice.oneIn(2))
        rules.items().push_back(Json::object({{"condition", fmt::format("COUNT(*) <= {}", in.rows)}}));
    flow.add("check", Json::object({{"rules", rules}}), {{"in", in}});
    const std::string rows =
        soundRows(in,
                  fmt::format("({} IS TRUE AND row_number() OVER (ORDER BY rowid) <= {}) AS holds",
                              condition.sql, most),
                  condition.fails);
    const std::string names = namesOf(in.fields);
    flow.output("out", in.fields, fmt::format("SELECT {} FROM {} WHERE holds ORDER BY at", names, rows));
    flow.errors(
        in.fields,
        fmt::format("SELECT {0}, code FROM (SELECT {0}, at, 'failed_check' AS code FROM {1} WHERE NOT "
                    "holds UNION ALL SELECT {0}, rowid, 'bad_value' FROM {2} WHERE {3}) ORDER BY at",
                    names, rows, in.table, condition.fails));
}

void addPivot(RandomFlow& flow) {
    const Stream in = flow.input();
    Terms terms(in.fields, flow.dice);
    const Term key = terms.column(terms.anyKind());
    const Term test = terms.condition(0);
    const Term counted = terms.column(terms.anyKind());
    if (key.isConstant || test.isConstant)
        return;
    const Fields fields{
        {flow.newName(), key.kind}, {flow.newName(), Kind::Number}, {flow.newName(), Kind::Number}};
    const std::string value = fmt::format("CASE WHEN {0} THEN '{1}' WHEN NOT {0} THEN '{2}' END", "{0}",
                                          fields[2].name, fields[1].name);
    const std::string sql = fmt::format(fmt::runtime(value), test.sql);
    const std::string fails = either(test.fails, fmt::format("({} IS NULL)", sql));
    flow.add(
        "pivot",
        Json::object(
            {{"groupBy", Json::array({Json::object({{"name", fields[0].name}, {"expression", key.text}})})},
             {"column", fmt::format(fmt::runtime(value), test.text)},
             {"values", Json::array({Json(fields[1].name), Json(fields[2].name)})},
             {"fields", Json::array({Json::object(
                            {{"name", "n"}, {"expression", fmt::format("COUNT({})", counted.text)}})})}}),
        {{"in", in}});
    // The bare column is from the row with the least row id.
    flow.output(
        "out", fields,
        fmt::format(
            "SELECT name, first, second FROM (SELECT min(rowid) AS at, {0} AS name, count({1}) FILTER "
            "(WHERE {2} = '{3}') AS first, count({1}) FILTER (WHERE {2} = '{4}') AS second FROM {5} "
            "WHERE NOT {6} GROUP BY {7}) ORDER BY at",
            key.sql, counted.sql, sql, fields[1].name, fields[2].name, in.table, fails, keySql(key)));
    flow.errors(in, fails);
}

}
