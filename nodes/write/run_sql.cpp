#include "connections/resolve_connection.h"
#include "connections/sql/sql_script.h"
#include "expressions/expression_setting.h"
#include "nodes/flows/row_values.h"
#include "nodes/own_writes.h"
#include "nodes/table_settings.h"
#include "nodes/write/guarded_writer.h"
#include "runtime/columns/convert.h"
#include "runtime/plan/graph.h"
#include "runtime/text/ascii.h"

namespace rowflow {
namespace {

struct ScriptPlan {
    ConnectionPtr connection;
    std::string sql;
    std::vector<Json> values;
    /// By the position of each value that a row gives.
    std::map<size_t, ExpressionPtr> expressions;
    /// The positions of those that are numbers only by a guess.
    std::set<size_t> guesses;
    bool runsOnce = true;
    bool deletesRows = false;
    bool comparesTextAsFloat = false;
    uint64_t allowedErrors = 0;

    /// A number that may be a code goes as the text that it was, wherever a database would make another of
    /// it.
    std::vector<Json> valuesAt(size_t position, const ColumnPtr& cells, RowErrors& errors) const {
        std::vector<Json> given = valuesOf(cells, errors);
        const ColumnPtr texts = guesses.contains(position) ? asText(cells) : nullptr;
        for (size_t row = 0; texts && row < given.size(); ++row) {
            if (!given[row].isNumber())
                continue;
            const std::string_view written = texts->texts()[row];
            const std::string number = given[row].text();
            if (written.find_first_of("eE") != std::string_view::npos &&
                written.find_first_not_of("0123456789eE+-.") == std::string_view::npos)
                given[row] = written;
            else if (comparesTextAsFloat || number.size() > std::numeric_limits<int64_t>::digits10 ||
                     (number.ends_with('0') && number.find('.') != std::string::npos))
                given[row] = number;
        }
        return given;
    }
};

class ScriptOperator : public Operator {
public:
    ScriptOperator(std::shared_ptr<const ScriptPlan> plan, RunContext& run)
        : plan_(std::move(plan)), runner_(plan_->connection->startScript(plan_->sql, run)), run_(run) {}

    void process(size_t, const Batch& batch, Output& output) override {
        RowErrors errors;
        std::map<size_t, std::vector<Json>> given;
        for (const auto& [position, expression] : plan_->expressions)
            given[position] = plan_->valuesAt(position, expression->evaluate(batch, errors), errors);
        std::vector<Json> values = plan_->values;
        RowList done;
        for (uint32_t row = 0; row < batch.rows && failures_ <= plan_->allowedErrors; ++row) {
            run_.throwIfStopping();
            for (auto& [position, cells] : given)
                values[position] = std::move(cells[row]);
            if (const std::optional<std::string> reason =
                    errors.has(row) ? std::nullopt : runner_->run(values))
                errors.add(row, fmt::format("the database refuses the row's statement: {}. Correct the row.",
                                            *reason));
            if (errors.has(row))
                ++failures_;
            else
                done.push_back(row);
        }
        output.fail(batch, errors);
        output.send(0, batch, done);
    }

    void finish() override {
        if (const std::optional<std::string> reason =
                plan_->runsOnce ? runner_->run(plan_->values) : std::nullopt)
            throw RunError("the database refuses it: {}.", *reason);
    }

    void report(OperatorReport& report) const override {
        report.details.set("changed", runner_->changedRows());
    }

private:
    std::shared_ptr<const ScriptPlan> plan_;
    std::unique_ptr<ScriptRunner> runner_;
    const RunContext& run_;
    uint64_t failures_ = 0;
};

class SkippedScript : public Operator {
public:
    void report(OperatorReport& report) const override { report.details.set("skipped", 1); }
};

void bindScriptValues(const BindContext& node, ScriptPlan& plan) {
    plan.values = node["parameters"].items();
    for (size_t index = 0; index < plan.values.size(); ++index) {
        const Json& value = plan.values[index];
        const std::string place = fmt::format("parameters[{}]", index);
        if (value.isObject() && plan.runsOnce)
            throw SettingError(place, "an expression needs rows. Wire \"in\", or give a value.");
        // The value of a reference stays a value, whatever it spells.
        const bool namesColumn = !plan.runsOnce && value.isString() &&
                                 value == node.planned().config["parameters"].items()[index] &&
                                 findColumn(node.input(), value.text());
        if (value.isObject() || namesColumn)
            plan.expressions[index] = compileSetting(
                node, place, namesColumn ? quoteName(value.text()) : value["expression"].text(),
                node.input());
    }
}

/// Whether the nodes that a script is ordered with have no file today. Clearing a table for their rows, or
/// filling it from them, would then leave it empty.
bool belongsToSkippedLoad(const Plan& plan, const std::vector<size_t>& neighbours, bool deletesRows) {
    std::vector<size_t> skipped;
    for (size_t index = 0; index < plan.nodes.size(); ++index) {
        if (plan.nodes[index].isSkipped)
            skipped.push_back(index);
    }
    const PlannedNode* idle = nullptr;
    const PlannedNode* busy = nullptr;
    for (const size_t index : skipped.empty() ? std::vector<size_t>() : neighbours) {
        const PlannedNode& node = plan.nodes[index];
        // One that is bound late is not marked yet.
        const std::vector<bool> feeds = upstreamOf(plan, {index});
        if (node.isSkipped ||
            (!node.bound && std::ranges::any_of(skipped, [&](size_t other) { return feeds[other]; })))
            idle = &node;
        else if (!node.inputWires.empty())
            busy = &node;
    }
    if (idle && busy && deletesRows)
        throw RunError("it deletes rows, and is ordered both with {}, which has no file today, and with {}, "
                       "which has rows. Give each load a Run SQL of its own.",
                       idle->title(), busy->title());
    return idle && !busy;
}

/// Those that the script is after; and if one of them is skipped, the later ones that fill a table which it
/// clears.
std::vector<size_t> loadsAround(const BindContext& node, const ScriptFacts& facts) {
    const Plan& plan = node.plan();
    std::vector<size_t> loads = node.planned().after;
    if (!facts.deletesRows ||
        std::ranges::none_of(loads, [&](size_t index) { return plan.nodes[index].isSkipped; }))
        return loads;
    for (const size_t index : markedIn(followersOf(plan, {node.position()}))) {
        const PlannedNode& later = plan.nodes[index];
        const bool fillsItsTable = std::ranges::any_of(facts.changedTables, [&](const std::string& table) {
            return equalIgnoringAsciiCase(table.substr(table.rfind('.') + 1), later.config["table"].text());
        });
        if (fillsItsTable && later.type && later.type->role == Role::Sink)
            loads.push_back(index);
    }
    return loads;
}

std::unique_ptr<Operator> startScript(const std::shared_ptr<const ScriptPlan>& plan, RunContext& run) {
    std::vector<size_t> later;
    for (const size_t index : markedIn(followersOf(*run.plan, {run.startingNode}))) {
        const PlannedNode& node = run.plan->nodes[index];
        if (index != run.startingNode && node.phase == 0 && node.type->role == Role::Sink)
            later.push_back(index);
    }
    if (plan->runsOnce && plan->deletesRows && belongsToSkippedLoad(*run.plan, later, true))
        return std::make_unique<SkippedScript>();
    return std::make_unique<ScriptOperator>(plan, run);
}

BoundNode bindRunSql(BindContext& node) {
    const auto plan = std::make_shared<ScriptPlan>(
        ScriptPlan{resolveConnection(node, "connectionId").connection, sqlOf(node, "sql")});
    if (plan->sql.empty())
        throw SettingError("sql", {"it needs a value.", Message::Code::MissingValue,
                                   "Write the statements here, or name a \"file\"."});
    plan->runsOnce = !node.planned().scopes.contains("in");
    plan->allowedErrors = node.planned().allowedErrors().value_or(UINT64_MAX);
    const ScriptFacts facts = inSetting(node["file"].text().empty() ? "sql" : "file",
                                        [&] { return plan->connection->checkScript(plan->sql); });
    bindScriptValues(node, *plan);
    const std::vector<bool> isForColumn = marksForColumnsIn(plan->sql);
    for (const auto& [position, expression] : plan->expressions) {
        if (expression->type().sample.isGuess &&
            (isForColumn.size() != facts.marks || (position < facts.marks && isForColumn[position])))
            plan->guesses.insert(position);
    }
    plan->deletesRows = facts.deletesRows;
    plan->comparesTextAsFloat = facts.comparesTextAsFloat;
    if (plan->runsOnce && belongsToSkippedLoad(node.plan(), loadsAround(node, facts), plan->deletesRows))
        node.skip("is skipped with the load before it");
    if (facts.marks != plan->values.size())
        throw SettingError("parameters",
                           fmt::format("it has {} values for {} \"?\" marks. Give one for each.",
                                       plan->values.size(), facts.marks));
    node.writes(plan->connection->resource());
    for (const std::string& table : facts.changedTables)
        node.changesTable(tableUseOf(*plan->connection, "", table));
    node.setOutput("out", plan->runsOnce ? Schema() : node.input());
    node.explain(plan->runsOnce ? "runs once, in the run's transaction"
                                : "runs for each row, in the run's transaction");

    BoundNode bound{.start = [plan](RunContext& run) { return startScript(plan, run); },
                    .sequential = true,
                    .streams = true,
                    .properties = {.lineage = sameColumns(plan->runsOnce ? 0 : node.input().size())},
                    .startPreview =
                        batchWise([](const Batch& rows, Output& output) { output.send(0, rows); }).start};
    if (facts.changesDefinitions)
        bound.properties.traits.add(ChangesDefinitions{});
    return bound;
}

}

NodeType runSqlNode() {
    return {
        .type = "runSql",
        .title = "Run SQL",
        .category = "Write",
        .summary = "Runs statements in the run's transaction: once, or for each row.",
        .role = Role::Sink,
        .inputs = {{.name = "in", .help = "A row for each time that the statements run.", .optional = true}},
        .outputs = {{"out", "The rows for which they have run."}},
        .settings =
            {connectionSetting("connectionId", "The database to change."),
             {.key = "sql",
              .kind = SettingKind::Sql,
              .label = "Statements",
              .help = "With semicolons between them. Each `?` takes a value from `parameters`."},
             sqlFileSetting("sql"),
             {.key = "parameters",
              .kind = SettingKind::List,
              .label = "Parameters",
              .help =
                  "The values for the `?` marks. For each row, one may be a column's name or an expression.",
              .parts = {{.kind = SettingKind::Scalar, .perRow = true}}}},
        .bind = bindRunSql,
        .summaryOf = summaryOfChanges,
        .keywords = {"execute", "script", "statement", "procedure", "delete", "create table"}};
}

}
