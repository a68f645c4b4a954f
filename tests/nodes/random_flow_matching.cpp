#include "tests/nodes/random_flow_expressions.h"
#include "tests/nodes/random_flow_nodes.h"

#include <algorithm>

namespace rowflow::test::random_flow {
namespace {

constexpr size_t mostPairs = 8000;

/// The conditions that a left and a right row must all meet.
class Matching {
public:
    /// It reads: right, comparison, left.
    void add(const Term& right, const std::string& comparison, const Term& left) {
        const auto sideOf = [&](const Term& term) {
            const bool isOrdered = term.kind == Kind::Number && comparison != "=";
            return fmt::format(
                ", {} AS key{}",
                isOrdered ? fmt::format("iif(stray({0}), NULL, {0} + 0)", term.sql) : keySql(term), keys_);
        };
        leftKeys_ += sideOf(left);
        rightKeys_ += sideOf(right);
        condition_ += fmt::format(" AND b.key{0} {1} a.key{0}", keys_++, comparison);
        leftFails = either(leftFails, left.fails);
        rightFails = either(rightFails, right.fails);
    }

    /// The row ids `l` and `r` of the matches. It stops at `mostPairs`.
    Relation pairs(SqliteModel& model, const Relation& left, const Relation& right) const {
        Relation pairs =
            model.store({{"l", Kind::Number}, {"r", Kind::Number}},
                        fmt::format("WITH a AS MATERIALIZED (SELECT rowid AS at {} FROM {} WHERE NOT {}), "
                                    "b AS MATERIALIZED (SELECT rowid AS at {} FROM {} WHERE NOT {}) "
                                    "SELECT a.at, b.at FROM a, b WHERE 1 {} LIMIT {}",
                                    leftKeys_, left.table, leftFails, rightKeys_, right.table, rightFails,
                                    condition_, mostPairs));
        model.execute(fmt::format("CREATE INDEX {0}_by_left ON {0} (l)", pairs.table));
        return pairs;
    }

    std::string leftFails = "0";
    std::string rightFails = "0";

private:
    std::string leftKeys_;
    std::string rightKeys_;
    std::string condition_;
    int keys_ = 0;
};

/// The columns of a Join, and their cells from its left row `a` and its right row `b`.
struct JoinedColumns {
    Fields fields;
    std::string cells;
};

/// Nothing where a name with a suffix is taken too.
std::optional<JoinedColumns> joinedColumns(const Fields& left, const Fields& right,
                                           const Fields& sharedKeys) {
    JoinedColumns joined{left, {}};
    std::vector<std::string> cells;
    cells.reserve(left.size() + right.size());
    for (const Field& field : left)
        cells.push_back(hasField(sharedKeys, field.name)
                            ? fmt::format("iif(l IS NULL, b.{0}, a.{0})", field.name)
                            : "a." + field.name);
    for (const Field& field : right) {
        if (hasField(sharedKeys, field.name))
            continue;
        const std::string name = hasField(left, field.name) ? field.name + "_right" : field.name;
        if (name != field.name && (hasField(left, name) || hasField(right, name)))
            return std::nullopt;
        joined.fields.push_back({name, field.kind});
        cells.push_back("b." + field.name);
    }
    joined.cells = fmt::to_string(fmt::join(cells, ","));
    return joined;
}

Json lookupKeys(RandomFlow& flow, const Stream& in, const MessyTable& table, Matching& matching) {
    Terms row(in.fields, flow.dice);
    Terms target(table.sound.fields, flow.dice);
    const bool hasRanges = in.rows * table.sound.rows < 40'000 && flow.dice.oneIn(3);
    Json keys = Json::array();
    for (size_t left = flow.dice.between(1, hasRanges ? 3 : 2); left > 0; --left) {
        const Kind kind = row.anyKind();
        const Term expression = row.key(kind);
        // An expression that fails on a row of the table would fail the run.
        Term column = target.key(kind);
        if (column.fails != "0")
            column = target.column(kind);
        const std::string comparison =
            hasRanges ? flow.dice.pick({"=", "=", "<>", "<", "<=", ">", ">=", "BETWEEN"}) : "=";
        Json key = Json::object(
            {{"column", column.text}, {"operator", comparison}, {"expression", expression.text}});
        matching.add(column, comparison == "BETWEEN" ? ">=" : comparison, expression);
        if (comparison == "BETWEEN") {
            const Term upper = row.key(kind);
            key.set("upper", upper.text);
            matching.add(column, "<=", upper);
        }
        keys.items().push_back(key);
    }
    return keys;
}

std::vector<Json> lookupStrategies(Dice& dice) {
    std::vector<Json> strategies = Json::parse(R"([{"strategy": "auto"}, {"strategy": "batch"},
        {"strategy": "preload"}, {"strategy": "perKey"}, {"strategy": "batch", "cacheSize": 3},
        {"strategy": "batch", "cacheWithinRun": false, "bloomFilter": true}])")
                                       .items();
    std::rotate(strategies.begin(), strategies.begin() + static_cast<int>(dice.below(strategies.size())),
                strategies.end());
    return strategies;
}

/// Breaks the UTF-8 of the row that is wanted last. The strategy is then fixed, since the manual lets it
/// decide whether such a row is read.
void damageRow(RandomFlow& flow, const MessyTable& table, const Relation& pairs, FlowNode& lookup) {
    const Relation upToIt = flow.model.store(
        {{"r", Kind::Number}},
        fmt::format(
            "SELECT rowid FROM {} WHERE rowid <= (SELECT r FROM {} GROUP BY r ORDER BY min(l) DESC, r)",
            table.sound.table, pairs.table));
    flow.folder.sql("ref.db", fmt::format("UPDATE {} SET {} = CAST(x'ff' AS TEXT) WHERE rowid = {}",
                                          table.name, table.sound.fields.back().name, upToIt.rows));
    lookup.variants = {Json::object({{"strategy", "batch"}})};
    flow.hasDamagedCell = true;
    flow.isModelled = false;
}

}

void addJoin(RandomFlow& flow) {
    Stream left = flow.input();
    Stream right = flow.otherInput();
    if (flow.dice.oneIn(4))
        std::swap(left, right);
    Terms leftTerms(left.fields, flow.dice);
    Terms rightTerms(right.fields, flow.dice);
    Matching matching;
    Json keys = Json::array();
    Fields sharedKeys;
    const bool isCross = left.rows * right.rows < mostPairs && flow.dice.oneIn(8);
    for (size_t count = isCross ? 0 : flow.dice.pick({1, 1, 1, 2}); count > 0; --count) {
        const Kind kind = leftTerms.anyKind();
        const Term leftKey = leftTerms.key(kind);
        const Term rightKey = rightTerms.key(kind);
        matching.add(rightKey, "=", leftKey);
        keys.items().push_back(Json::object({{"left", leftKey.text}, {"right", rightKey.text}}));
        if (leftKey.text == rightKey.text && hasField(left.fields, leftKey.text))
            sharedKeys.push_back({leftKey.text, kind});
    }
    const Relation pairs = matching.pairs(flow.model, left, right);
    const std::optional<JoinedColumns> joined = joinedColumns(left.fields, right.fields, sharedKeys);
    if (pairs.rows == mostPairs || !joined)
        return;

    const std::string kind =
        isCross ? "cross"
                : flow.dice.pick({"inner", "inner", "left", "left", "right", "full", "semi", "anti"});
    Json config = Json::object({{"kind", kind}});
    if (!isCross)
        config.set("keys", keys);
    if (!isCross && kind != "semi" && kind != "anti" && flow.dice.oneIn(2))
        config.set("onMultiple", flow.dice.pick({"all", "all", "error"}));
    const std::string refused = fmt::format("SELECT l FROM {} GROUP BY l HAVING count(*) > 1 AND {}",
                                            pairs.table, config["onMultiple"].text() == "error");
    const std::string unmatchedLeft = fmt::format("FROM {} WHERE NOT {} AND rowid NOT IN (SELECT l FROM {})",
                                                  left.table, matching.leftFails, pairs.table);
    const std::string unmatchedRight = fmt::format("FROM {} WHERE NOT {} AND rowid NOT IN (SELECT r FROM {})",
                                                   right.table, matching.rightFails, pairs.table);
    const auto rowsOf = [&](const std::string& ids) {
        return fmt::format("FROM ({}) LEFT JOIN {} a ON a.rowid = l LEFT JOIN {} b ON b.rowid = r", ids,
                           left.table, right.table);
    };
    flow.add("join", config, {{"left", left}, {"right", right}});
    if (kind == "semi") {
        flow.output("out", left.fields,
                    fmt::format("SELECT * FROM {} WHERE rowid IN (SELECT l FROM {}) ORDER BY rowid",
                                left.table, pairs.table));
    } else if (kind == "anti") {
        flow.output("out", left.fields, "SELECT * " + unmatchedLeft);
    } else {
        std::string ids = fmt::format("SELECT l, r FROM {} WHERE l NOT IN ({})", pairs.table, refused);
        if (kind == "left" || kind == "full")
            ids += " UNION ALL SELECT rowid, NULL " + unmatchedLeft;
        if (kind == "right" || kind == "full")
            ids += " UNION ALL SELECT NULL, rowid " + unmatchedRight;
        flow.output("out", joined->fields,
                    fmt::format("SELECT {} {} ORDER BY l NULLS LAST, r", joined->cells, rowsOf(ids)));
    }
    flow.output("unmatchedLeft", left.fields, "SELECT * " + unmatchedLeft);
    flow.output("unmatchedRight", right.fields, "SELECT * " + unmatchedRight);
    const std::string failed = fmt::format(
        "SELECT rowid AS l, NULL AS r FROM {} WHERE {} UNION ALL SELECT NULL, rowid FROM {} WHERE {}",
        left.table, fmt::format("{} OR rowid IN ({})", matching.leftFails, refused), right.table,
        matching.rightFails);
    flow.errors(
        joined->fields,
        fmt::format("SELECT {}, iif(l IN ({}), 'multiple_matches', 'bad_value') {} ORDER BY l NULLS FIRST, r",
                    joined->cells, refused, rowsOf(failed)));
}

void useAsReference(RandomFlow& flow, const MessyTable& table, Json& config,
                    std::vector<std::pair<std::string, Stream>>& inputs) {
    config.set("lookupConnectionId", table.inDatabase ? "ref" : table.name);
    if (!table.inDatabase && flow.dice.oneIn(3)) {
        config.remove("lookupConnectionId");
        flow.add("readCsv", table.fileSettings, {});
        inputs.emplace_back("reference",
                            flow.output("out", table.sound.fields, "SELECT * FROM " + table.sound.table));
    } else if (table.inDatabase) {
        config.set("table", table.name);
    } else {
        flow.connections.set(table.name, table.fileSettings).set("type", "file");
    }
}

void addLookup(RandomFlow& flow) {
    const Stream in = flow.input();
    const MessyTable table = flow.newTable(false);
    Matching matching;
    Json config = Json::object({{"keys", lookupKeys(flow, in, table, matching)}});
    const Relation pairs = matching.pairs(flow.model, in, table.sound);
    if (pairs.rows == mostPairs)
        return;
    std::vector<std::pair<std::string, Stream>> inputs{{"in", in}};
    useAsReference(flow, table, config, inputs);

    const std::string onFailure = flow.dice.pick({"emit", "emit", "drop", "error"});
    const std::string onMultiple = flow.dice.pick({"", "", "first", "all", "all", "error"});
    config.set("onFailure", onFailure);
    if (!onMultiple.empty())
        config.set("onMultiple", onMultiple);
    const Fields& columns = table.sound.fields;
    std::string order = "r";
    if (onMultiple != "error" && flow.dice.oneIn(2)) {
        const std::string term = flow.dice.pick({columns[0].name + " % 7", columns[0].name, columns[3].name});
        const char* direction = flow.dice.pick({"", " DESC"});
        config.set("orderBy", term + direction);
        order = (term == columns[0].name ? "r" : term) + direction;
    }

    // A database's ties go by the fetched values, so with the row number first they go as a file's do.
    const bool mustAgree = onMultiple.empty() && !config.has("orderBy");
    const Fields fetched = mustAgree ? Fields{columns[3]} : Fields{columns[0], columns[2], columns[3]};
    Fields fields = in.fields;
    std::string cells = namesOf(in.fields, "a.");
    Json list = Json::array();
    for (const Field& field : fetched) {
        fields.push_back(field);
        list.items().push_back(Json::object({{"column", field.name}}));
        const bool hasDefault = field.kind == Kind::Text && flow.dice.oneIn(3);
        if (hasDefault)
            list.items().back().set("default", "none");
        cells += fmt::format(", iif(r IS NULL, {}, b.{})", hasDefault ? "'none'" : "NULL", field.name);
    }
    config.set("fields", list);

    const std::string matches =
        fmt::format("FROM {} JOIN {} b ON b.rowid = r", pairs.table, table.sound.table);
    const std::string ambiguous = mustAgree ? fmt::format("count(DISTINCT quote({})) > 1", columns[3].name)
                                            : fmt::format("count(*) > 1 AND {}", onMultiple == "error");
    const Relation codes = flow.model.store(
        {{"code", Kind::Text}},
        fmt::format(
            "SELECT iif({}, 'bad_value', (SELECT CASE WHEN count(*) = 0 AND {} THEN 'no_match' WHEN {} THEN "
            "'multiple_matches' END {} WHERE l = a.rowid)) FROM {} a",
            matching.leftFails, onFailure == "error", ambiguous, matches, in.table));
    const Relation ranked = flow.model.store(
        {{"l", Kind::Number}, {"r", Kind::Number}, {"rank", Kind::Number}},
        fmt::format("SELECT l, r, row_number() OVER (PARTITION BY l ORDER BY {} NULLS LAST, r) {}", order,
                    matches));
    const std::string rows = fmt::format("FROM {} a JOIN {} c ON c.rowid = a.rowid", in.table, codes.table);

    FlowNode& node = flow.add("lookup", config, inputs);
    node.variants = lookupStrategies(flow.dice);
    if (table.inDatabase && pairs.rows > 0 && flow.dice.oneIn(flow.endsEarly() ? 2 : 20))
        damageRow(flow, table, pairs, node);
    flow.output(
        "out", fields,
        fmt::format(
            "SELECT {} {} LEFT JOIN {} ON l = a.rowid AND (rank = 1 OR {}) LEFT JOIN {} b ON b.rowid = r "
            "WHERE code IS NULL AND (r NOT NULL OR {}) ORDER BY a.rowid, rank",
            cells, rows, ranked.table, onMultiple == "all", table.sound.table, onFailure == "emit"));
    flow.output("unmatched", in.fields,
                fmt::format("SELECT * FROM {} WHERE NOT {} AND rowid NOT IN (SELECT l FROM {})", in.table,
                            matching.leftFails, pairs.table));
    flow.errors(in.fields, fmt::format("SELECT a.*, code {} WHERE code NOT NULL ORDER BY a.rowid", rows));
}

}
