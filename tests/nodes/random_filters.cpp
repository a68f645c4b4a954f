#include "tests/nodes/random_filters.h"

#include "expressions/expression_setting.h"
#include "planner/needed_rows.h"
#include "planner/planner.h"
#include "tests/support/suites.h"

#include <numeric>

namespace rowflow::test {
namespace {

constexpr int sampleRows = 80;

constexpr const char* sampleLookups = R"({
  "kind": {"type": "map", "map": {"a": "tool", "A": "toy", "a ": "tool", "b": "tool", "c": "toy", "é": "7", "": "toy",
    "7": "tool", "007": "toy", "-0": "toy", "0": "7", "2.5": "toy", "2.50": "tool", "7.0": "food", "it's": "food",
    "\\x61": "food", "9007199254740993": "food", "2026-01-02": "tool", "true": "toy", "1": null}},
  "name": {"type": "map", "injective": true, "map": {"a": "A", "b": "tool", "7": "toy", "007": "7", "2.5": "a",
    "tool": "c", "1": null}}})";

const std::vector<std::string> valueConstants{"'tool'", "'toy'",  "'food'", "'other'",
                                              "'7'",    "'tool'", "NULL"};

std::string quotedJson(const std::string& text) {
    return Json(text).compact();
}

/// The sample fits in one batch.
Batch rowsOf(const Table& table) {
    const std::atomic<bool> cancelled = false;
    const RunContext run({}, true, cancelled);
    return table.scan(allColumns(table), run)->next()().rows;
}

/// Of the rows that the condition keeps or fails on.
std::string neededIds(const Expression& condition, const Batch& rows) {
    RowErrors errors;
    const ColumnPtr truth = rows.rows > 0 ? condition.evaluate(rows, errors) : nullptr;
    std::string ids;
    for (size_t row = 0; row < rows.rows; ++row) {
        if (truth->values<bool>()[row] || errors.has(row))
            ids.append(rows.columns.front()->texts()[row]).append(" ");
    }
    return ids;
}

struct Result {
    std::string text;
    uint64_t rowsRead;
};

Result resultOf(const FlowFolder& folder, const Plan& plan, const Tuning& tuning) {
    folder.write("out.csv", "");
    folder.write("errors.csv", "");
    const RunReport report = Run(plan, {tuning}).execute();
    Result result{folder.read("out.csv") + folder.read("errors.csv"),
                  report.nodes.front().counts.outputs.front()};
    for (const Problem& problem : report.problems)
        result = {problem.text(), 0};
    return result;
}

}

const std::vector<std::string> textConstants{"'a'", "'A'", "'a '",    "'b'",     "'7'",   "'007'",
                                             "''",  "'é'", "'it''s'", "'\\x61'", "'2.5'", "'😀'"};
const std::vector<std::string> numberConstants{"7",
                                               "0",
                                               "1",
                                               "-3",
                                               "2.5",
                                               "2.50",
                                               "7.0",
                                               "'7'",
                                               "0.1",
                                               "40000",
                                               "9007199254740993",
                                               "9007199254740992",
                                               "0.10000000000000000001",
                                               "99999999999999999999",
                                               "1e-60"};
const std::vector<std::string> timeConstants{"'2026-01-02'",          "DATE '2026-01-01'",
                                             "'2026-01-02 09:30:00'", "TIMESTAMP '2026-01-02 09:30:00.4'",
                                             "DATE '1960-01-01'",     "'9999-12-31'"};
const std::vector<std::string> flagConstants{"TRUE", "FALSE", "'true'"};

std::string RandomFilters::tableScript(const std::string& idDeclaration, const std::string& options) {
    std::string script = "CREATE TABLE t (id " + idDeclaration;
    for (const SampleColumn& column : columns_)
        script += fmt::format(", {} {}", column.name, column.declaration);
    script += ") " + options + "; INSERT INTO t VALUES ";
    std::vector<int> ids(sampleRows);
    std::iota(ids.begin(), ids.end(), 0);
    std::ranges::shuffle(ids, random_);
    for (const int id : ids) {
        script += fmt::format("{}({}", id == ids.front() ? "" : ", ", id);
        for (const SampleColumn& column : columns_)
            script += ", " + (oneIn(7) ? "NULL" : pick(column.cells));
        script += ')';
    }
    for (const SampleColumn& column : columns_) {
        if (!oneIn(5))
            script +=
                fmt::format("; CREATE INDEX by_{0} ON t ({0}{1})", column.name, oneIn(3) ? " DESC" : "");
    }
    return script + "; UPDATE t SET id = id WHERE id % 3 = 0;";
}

std::string RandomFilters::csvText() {
    std::string text = "id";
    for (const SampleColumn& column : columns_)
        text += ',' + column.name;
    for (int id = 0; id < sampleRows; ++id) {
        text += fmt::format("\n{}", id);
        for (const SampleColumn& column : columns_)
            text += ',' + (oneIn(7) ? "" : pick(column.cells));
    }
    return text + '\n';
}

std::string RandomFilters::keyExpression() {
    const std::string& column = pick(columns_).name;
    if (!oneIn(4))
        return column;
    return fmt::format(fmt::runtime(pick<const char*>({"LOWER({})", "TRIM({})", "LOOKUP({}, 'name')",
                                                       "COALESCE({} || '', 'a')", "CAST({} || '' AS int)"})),
                       column);
}

std::string RandomFilters::lookupCall() {
    const std::string key = keyExpression();
    const char* name = oneIn(4) ? "name" : "kind";
    return fmt::format("LOOKUP({}, '{}'{})", key, name, oneIn(3) ? ", " + pick(valueConstants) : "");
}

std::string RandomFilters::comparisonOf(const std::string& subject,
                                        const std::vector<std::string>& constants) {
    static const std::vector<const char*> forms{"{0} = {1}",
                                                "{0} = {1}",
                                                "{1} = {0}",
                                                "{0} <> {1}",
                                                "{0} < {1}",
                                                "{0} <= {1}",
                                                "{0} > {1}",
                                                "{1} > {0}",
                                                "{0} >= {1}",
                                                "{0} IN ({1}, {2})",
                                                "{0} NOT IN ({1}, {2})",
                                                "{0} BETWEEN {1} AND {2}",
                                                "{0} IS NULL",
                                                "{0} IS NOT NULL",
                                                "{0} IS DISTINCT FROM {1}",
                                                "{0} IS NOT DISTINCT FROM {1}",
                                                "{0} NOT IN ({1}, NULL)"};
    const char* form = pick(forms);
    const std::string first = pick(constants);
    return fmt::format(fmt::runtime(form), subject, first, pick(constants));
}

std::string RandomFilters::test() {
    const SampleColumn& column = pick(columns_);
    const std::string call = lookupCall();
    switch (random_() % 16) {
    case 0:
        return comparisonOf(fmt::format("COALESCE({}, {})", call, pick(valueConstants)), valueConstants);
    case 1:
        return call + pick<const char*>({" LIKE 'to%'", " > 5", " || 's' = 'toys'"});
    case 2: {
        const std::string keys = fmt::format("JSON_ARRAY({}, {})", column.name, pick(columns_).name);
        const char* fallback = oneIn(3) ? ", 'toy'" : "";
        const char* function = oneIn(2) ? "MV_CONTAINS" : "MV_OVERLAP";
        const std::string key = oneIn(3) ? column.name : keys;
        return fmt::format(
            "{}(LOOKUP({}, 'kind'{}), {})", function, key, fallback,
            pick<const char*>({"ARRAY['tool', 'toy']", "ARRAY[7]", "ARRAY[]", "TO_JSON('toy')"}));
    }
    case 3:
        return pick<const char*>(
            {"100 / (id - 5) > 2", "id > 40", "id IN (3, 5)", "extra = 'tool'", "extra <> 'toy'"});
    case 4:
    case 5:
    case 6:
    case 7:
        return comparisonOf(call, valueConstants);
    default:
        return column.constants == flagConstants && oneIn(2) ? column.name
                                                             : comparisonOf(column.name, column.constants);
    }
}

std::string RandomFilters::condition(int depth) {
    if (depth == 0 || oneIn(3))
        return test();
    const char* form =
        pick<const char*>({"({}) AND ({})", "({}) AND ({})", "({}) OR ({})", "NOT (({}) AND ({}))",
                           "NOT (({}) OR ({}))", "NOT ({})", "({}) IS NOT TRUE", "({}) IS FALSE"});
    const std::string first = condition(depth - 1);
    return fmt::format(fmt::runtime(form), first, condition(depth - 1));
}

/// They add the column `extra`, and may replace, swap or reorder the others.
std::string RandomFilters::shapingNodes() {
    const SampleColumn& first = pick(columns_);
    const SampleColumn& second = pick(columns_);
    std::string nodes = fmt::format(
        R"({{"type": "compute", "fields": [{{"name": "extra", "expression": {}}})", quotedJson(lookupCall()));
    if (first.constants == textConstants && oneIn(3))
        nodes += fmt::format(R"json(, {{"name": "{0}", "expression": "UPPER({0})"}})json", first.name);
    nodes += "]},";
    if (oneIn(2))
        return nodes;
    nodes += R"({"type": "select", "columns": ["extra")";
    for (const SampleColumn& column : columns_) {
        const bool swaps = first.constants == second.constants && (&column == &first || &column == &second);
        nodes += fmt::format(R"(, {{"column": "{}", "as": "{}"}})", column.name,
                             (!swaps              ? column
                              : &column == &first ? second
                                                  : first)
                                 .name);
    }
    return nodes + R"(, "id"]},)";
}

std::string RandomFilters::grouping() {
    const std::string key = keyExpression();
    const std::string call =
        fmt::format("LOOKUP({}, 'name'{})", key, oneIn(2) ? ", " + pick(valueConstants) : "");
    const std::string other = oneIn(3) ? ", " + quotedJson(lookupCall()) : "";
    return fmt::format(
        R"json({{"type": "aggregate", "groupBy": [{{"name": "g", "expression": {}}}{}], "fields": [
          {{"name": "ids", "expression": "STRING_AGG(id, ' ')"}}, {{"name": "kinds", "expression": "COUNT(DISTINCT extra)"}},
          {{"name": "again", "expression": {}}}, {{"name": "share", "expression": "100 / (COUNT(*) - 9)"}}]}},)json",
        quotedJson(call), other, quotedJson("UPPER(" + call + ')'));
}

FlowDocument RandomFilters::flow(const std::string& reader) {
    std::string nodes = '[' + reader + ',' + shapingNodes();
    if (oneIn(5))
        nodes += fmt::format(R"({{"type": "filter", "condition": {}}},)", quotedJson(condition(0)));
    nodes += fmt::format(R"({{"id": "keep", "type": "filter", "condition": {}}},)", quotedJson(condition(2)));
    nodes += oneIn(3)   ? grouping()
             : oneIn(2) ? fmt::format(R"({{"type": "select", "columns": ["{}"]}},)", pick(columns_).name)
                        : "";
    nodes += R"({"type": "writeCsv", "path": "out.csv"})";
    if (!oneIn(4))
        nodes += fmt::format(R"(, {{"type": "writeCsv", "path": "errors.csv", "from": {{"in": "keep.{}"}}}})",
                             oneIn(12) ? "rejected" : "error");
    FlowDocument flow = chainOf(nodes + ']');
    flow.lookups = Json::parse(sampleLookups);
    if (oneIn(6))
        flow.rewrites.set("threshold", random_() % 8);
    return flow;
}

void RandomFilters::checkSingleTests(const FlowFolder& folder, const Json& connection, int count,
                                     RewriteCounts& counts) {
    FlowDocument document = chainOf("[]");
    if (!connection.isNull())
        document.connections.set("ref", connection);
    document.lookups = Json::parse(sampleLookups);
    const Json rewrites = bindFlow(document, builtinRegistry(), folder.environment()).rewrites;
    FlowResources resources(document, builtinRegistry(), folder.environment());
    const TablePtr table =
        resources.connections.resolve("ref").connection->open({.table = "t", .inStoredOrder = true});
    const ExpressionFacts facts(table->schema(), expressionContextOf(resources));
    const Batch all = rowsOf(*table);
    for (int round = 0; round < timesRounds(count); ++round) {
        const SampleColumn& column = pick(columns_);
        const std::string call =
            fmt::format("LOOKUP({}, 'kind'{})", column.name, oneIn(2) ? ", 'other'" : "");
        const std::string text =
            oneIn(4) ? comparisonOf(call, valueConstants) : comparisonOf(column.name, column.constants);
        const TablePtr part =
            table->narrowed(rowsNeededBy(facts.parse(text), facts, facts.columns.size(), rewrites));
        ++counts.flows;
        if (!part)
            continue;
        const ExpressionPtr condition = compileExpression(text, facts.columns, facts.context, Type::Bool);
        const Batch some = rowsOf(*part);
        QVERIFY2(neededIds(*condition, some) == neededIds(*condition, all),
                 (text + ' ' + part->decisions().back()).c_str());
        counts.narrowed += some.rows < all.rows ? 1 : 0;
    }
}

void RandomFilters::check(const FlowFolder& folder, const std::string& reader, const Json& connection,
                          int count, RewriteCounts& counts) {
    for (int round = 0; round < timesRounds(count); ++round) {
        FlowDocument document = flow(reader);
        if (!connection.isNull())
            document.connections.set("ref", connection);
        const Plan plan = bindFlow(document, builtinRegistry(), folder.environment());
        std::string story;
        Plan explained = plan;
        rewritePlan(explained, {});
        for (const PlannedNode& node : explained.nodes)
            story += fmt::format("{} {}\n", node.settings.compact(), fmt::join(node.rewrites, "\n"));
        QVERIFY2(plan.problems.empty(),
                 (plan.problems.empty() ? "" : plan.problems.front().text() + story).c_str());
        const Result plain = resultOf(folder, plan, {.rewrites = false});
        const Result rewritten = resultOf(folder, plan,
                                          {.threads = 2,
                                           .batchRows = oneIn(4) ? 7U : 4096U,
                                           .memoryLimit = oneIn(8) ? 1024 : defaultMemoryLimit()});
        if (rewritten.text != plain.text)
            qInfo("%s", story.c_str());
        COMPARE_TEXT(rewritten.text, plain.text);
        ++counts.flows;
        counts.failed += plain.rowsRead == 0 ? 1 : 0;
        counts.narrowed += rewritten.rowsRead < plain.rowsRead ? 1 : 0;
        counts.reversed += story.find("reverses LOOKUP") != std::string::npos ? 1 : 0;
        counts.pulledUp += story.find("once for each group") != std::string::npos ? 1 : 0;
    }
}
}
