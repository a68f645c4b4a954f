#include "connections/resolve_connection.h"
#include "connections/sql/write_checks.h"
#include "expressions/column_sets.h"
#include "expressions/expression_setting.h"
#include "nodes/own_writes.h"
#include "nodes/table_settings.h"
#include "nodes/traits/distribution.h"
#include "nodes/traits/sources.h"
#include "nodes/write/load_checks.h"
#include "nodes/write/settling_sink.h"
#include "nodes/write/table_sink.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

/// In the order of WriteMode.
const std::vector<std::string> writeModeNames{"append", "replace", "upsert", "update",
                                              "delete", "sync",    "history"};

std::optional<Schema> storedColumns(const Connection& connection, const WriteRequest& request) {
    try {
        return connection.open({request.schema, request.table})->schema();
    } catch (const Error&) {
        // A table that is out of reach fails the check of the write.
        return std::nullopt;
    }
}

class WriteSqlBinder {
public:
    explicit WriteSqlBinder(BindContext& node)
        : node_(node), connection_(resolveConnection(node, "connectionId").connection),
          plan_(std::make_shared<SettlingPlan>(SettlingPlan{
              .load = {connection_, {node["schema"].text(), node["table"].text()}}, .input = node.input()})) {
        request_.mode = static_cast<WriteMode>(std::ranges::find(writeModeNames, node["mode"].text()) -
                                               writeModeNames.begin());
    }

    BoundNode bind() {
        node_.writes(connection_->resource());
        node_.changesTable(tableUseOf(*connection_, request_.schema, request_.table));
        checked_ = connectionToCheck(node_, connection_);
        checkSources();
        chooseColumns();
        for (const Json& name : node_["returning"].items())
            request_.returning.push_back({name.text()});
        const bool settles = request_.merges() || !request_.returning.empty();
        if (settles)
            request_.returning = checked_->checkMerge(request_);
        else
            checked_->checkWrite(request_);
        declareOutput();
        if (empties())
            claimTable();
        plan_->allowedErrors = node_.planned().allowedErrors();
        node_.explain(fmt::format("writes table {} ({})", inQuotes(request_.table), node_["mode"].text()));

        BoundNode bound{
            .start =
                [plan = plan_, settles](RunContext& run) {
                    return settles ? startSettlingSink(plan, run) : startTableSink(plan->load, true, run);
                },
            .sequential = true,
            .streams = true,
            .startPreview = [plan = plan_](RunContext& run) { return startPreviewOf(plan, run); }};
        declareProperties(bound);
        return bound;
    }

private:
    bool is(WriteMode mode) const { return request_.mode == mode; }
    bool empties() const { return is(WriteMode::Replace) || is(WriteMode::Sync); }

    void checkSources() {
        if (empties() || is(WriteMode::History))
            node_.needsEnd(
                fmt::format("\"{}\" changes the table only at the end. Use \"append\" or \"upsert\".",
                            node_["mode"].text()));
        if (empties())
            refuseOnlyNewRows(node_);
        if (is(WriteMode::Upsert) || is(WriteMode::Update))
            warnOfPartialTotals(node_);
        plan_->allowsEmpty = node_["allowEmpty"].isTrue();
    }

    void chooseColumns() {
        const Schema& input = node_.input();
        // An empty list in JSON has no columns, and so no keys either.
        if (input.empty()) {
            if (is(WriteMode::Sync) && !plan_->allowsEmpty)
                throw RunError("it has no rows to write, so \"sync\" would empty table {}. Check the source. "
                               "If that is meant, set \"allowEmpty\".",
                               inQuotes(request_.table));
            request_.mode = empties() ? WriteMode::Replace : WriteMode::Append;
            return;
        }
        const std::vector<size_t> keys = listedColumns(node_, node_["keys"], "keys", input);
        const std::optional<size_t> validFrom = is(WriteMode::History) ? bindHistory(keys) : std::nullopt;
        for (size_t column = 0; column < input.size(); ++column) {
            if (column == validFrom || (is(WriteMode::Delete) && std::ranges::count(keys, column) == 0))
                continue;
            plan_->written.push_back(column);
            request_.columns.push_back(input[column]);
        }
        for (const size_t key : keys)
            request_.keys.push_back(std::ranges::find(plan_->written, key) - plan_->written.begin());
        if (plan_->validFrom)
            request_.columns.push_back({node_["validFrom"].text(), plan_->validFrom->type()});
        if (!keys.empty() && request_.mode >= WriteMode::Upsert && !is(WriteMode::Delete))
            plan_->load.oldTableRefusal = refusalOfAbsentKeys(node_, keys);
        if (is(WriteMode::Sync))
            plan_->keysOfErrorRows = keysOfErrorRowsBefore(node_, keys);
    }

    /// Gives the column of the input that has the name of `validFrom`, and so is not written.
    std::optional<size_t> bindHistory(const std::vector<size_t>& keys) {
        const std::string& name = node_["validFrom"].text();
        request_.validTo = node_["validTo"].text();
        std::string asOf = node_["asOf"].text();
        // The clock is read as finely as the table keeps it.
        request_.cutsValidFrom = equalIgnoringAsciiCase(trimAscii(asOf), "NOW()");
        if (const std::optional<Schema> stored =
                request_.cutsValidFrom ? storedColumns(*checked_, request_) : std::nullopt) {
            const std::optional<size_t> column = findColumn(*stored, name);
            const Type type = column ? (*stored)[*column].type.type : Type::Instant;
            asOf = type == Type::Date        ? "CURRENT_DATE"
                   : type == Type::Timestamp ? "NOW() AT TIME ZONE 'UTC'"
                                             : asOf;
        }
        plan_->validFrom = compileSetting(node_, "asOf", asOf, node_.input());
        const std::optional<size_t> own = findColumn(node_.input(), name);
        if (own &&
            (plan_->validFrom->columnsUsed() != std::vector{*own} || std::ranges::count(keys, *own) > 0))
            throw SettingError("validFrom",
                               fmt::format("the rows have a column {0} of their own. Leave it out of "
                                           "\"keys\", and set \"asOf\" to {0} or drop it.",
                                           inQuotes(name)));
        if (findColumn(node_.input(), request_.validTo))
            throw SettingError(
                "validTo",
                fmt::format(
                    "the rows have a column {} of their own, which only the next version can fill. Drop it.",
                    inQuotes(request_.validTo)));
        return own;
    }

    void declareOutput() {
        Schema columns = node_.input();
        for (const Field& field : request_.returning) {
            const size_t place = findColumn(columns, field.name).value_or(columns.size());
            if (place == columns.size())
                columns.push_back(field);
            columns[place].type = field.type;
            plan_->returnedAt.push_back(place);
        }
        plan_->outputColumns = columns.size();
        node_.setOutput("out", std::move(columns));
    }

    void claimTable() {
        plan_->load.sources = sourcesIn(connection_->resource(), node_);
        inSetting("table", [&] {
            node_.claim(fmt::format("{}\n{}\n{}", connection_->resource(), request_.schema, request_.table),
                        "replacing " + inQuotes(request_.table));
        });
    }

    void declareProperties(BoundNode& bound) const {
        Lineage& lineage = bound.properties.lineage = sameColumns(node_.input().size());
        lineage.resize(plan_->outputColumns);
        for (const size_t place : plan_->returnedAt)
            lineage[place].reset();
        if (is(WriteMode::Upsert) || is(WriteMode::Update))
            bound.properties.traits.add(UpsertKeys{request_.keys});
        if (!is(WriteMode::Update) && !is(WriteMode::Delete))
            bound.properties.traits.add(
                CreatesTable{request_.columns.empty() ? Schema() : columnsOfNewTable(request_)});
        if (!plan_->keysOfErrorRows.empty())
            bound.properties.traits.add(
                NotDistributable{"it must know which rows the nodes before it set aside"});
        for (const auto& [node, keys] : plan_->keysOfErrorRows) {
            if (keys)
                bound.watchesErrorsOf.push_back(node);
        }
    }

    static std::unique_ptr<Operator> startPreviewOf(const std::shared_ptr<const SettlingPlan>& plan,
                                                    RunContext& run) {
        const WriteRequest& request = plan->load.request;
        if (run.countsChanges && !request.keys.empty() && storedColumns(*plan->load.connection, request)) {
            const auto counting = std::make_shared<SettlingPlan>(*plan);
            counting->load.request.onlyCounts = true;
            return startSettlingSink(counting, run);
        }
        return std::make_unique<UnwrittenRows>(plan, run.countsChanges);
    }

    /// Hands the rows on, with NULL for what only the table could tell.
    class UnwrittenRows : public Operator {
    public:
        UnwrittenRows(std::shared_ptr<const SettlingPlan> plan, bool counts)
            : plan_(std::move(plan)), counts_(counts) {}

        void process(size_t, const Batch& rows, Output& output) override {
            std::vector<ColumnPtr> unknown;
            for (const Field& field : plan_->load.request.returning)
                unknown.push_back(makeNullColumn(field.type, rows.rows));
            rows_ += rows.rows;
            output.send(0, plan_->withReturned(rows, unknown));
        }

        void report(OperatorReport& report) const override {
            if (counts_)
                report.details.set("inserted", rows_);
        }

    private:
        std::shared_ptr<const SettlingPlan> plan_;
        bool counts_;
        uint64_t rows_ = 0;
    };

    BindContext& node_;
    const ConnectionPtr connection_;
    ConnectionPtr checked_;
    std::shared_ptr<SettlingPlan> plan_;
    WriteRequest& request_ = plan_->load.request;
};

Settings historySettings() {
    const Setting::Condition forHistory{"mode", {"history"}};
    return {{.key = "asOf",
             .kind = SettingKind::Expression,
             .label = "As of",
             .help = "When a new version begins and the old one ends, such as `CAST(PARAM('day') AS date)`.",
             .defaultValue = "NOW()",
             .onlyWhen = forHistory},
            {.key = "validFrom",
             .label = "Valid from",
             .help = "The table's column for a version's beginning.",
             .defaultValue = "valid_from",
             .advanced = true,
             .onlyWhen = forHistory},
            {.key = "validTo",
             .label = "Valid to",
             .help = "The table's column for a version's end.",
             .defaultValue = "valid_to",
             .advanced = true,
             .onlyWhen = forHistory}};
}

}

NodeType writeSqlNode() {
    return {.type = "writeSql",
            .title = "Write SQL",
            .category = "Write",
            .summary =
                "Writes rows into a table, in the run's transaction, and creates the table if need be.",
            .role = Role::Sink,
            .inputs = {{"in", "The rows to write."}},
            .outputs = {{"out", "The rows that were written, with the columns of `returning`."}},
            .settings =
                Settings{connectionSetting("connectionId", "The database to write to.")} +
                tableSettings("connectionId", "The table to write to.", true) +
                Settings{{.key = "mode",
                          .kind = SettingKind::Choice,
                          .label = "Mode",
                          .help = "`append` adds the rows, and `replace` first deletes the old ones. By "
                                  "`keys`, `upsert` updates or adds, "
                                  "`update` and `delete` need a match, `sync` makes the table equal to the "
                                  "rows, and `history` keeps old versions.",
                          .defaultValue = "append",
                          .choices = writeModeNames,
                          .choiceLabels = {"Add the rows", "Replace all rows", "Update or add", "Update",
                                           "Delete", "Make the table equal", "Keep a history"}},
                         {.key = "keys",
                          .kind = SettingKind::List,
                          .label = "Keys",
                          .help = "The columns that identify a row.",
                          .required = true,
                          .onlyWhen = {{"mode", {"upsert", "update", "delete", "sync", "history"}}},
                          .parts = {{.kind = SettingKind::Column, .takesSets = true}}},
                         {.key = "allowEmpty",
                          .kind = SettingKind::Bool,
                          .label = "Allow no rows",
                          .help = "Lets an input without rows empty the table.",
                          .defaultValue = false,
                          .onlyWhen = {{"mode", {"sync"}}}}} +
                historySettings() +
                Settings{
                    {.key = "returning",
                     .kind = SettingKind::List,
                     .label = "Return columns",
                     .help = "Columns of the table to add to `out`, such as the key that it gives a new row.",
                     .advanced = true,
                     .parts = {{.kind = SettingKind::Text}}},
                    {.key = "absentKeys",
                     .kind = SettingKind::Choice,
                     .label = "Keys that a record lacks",
                     .help = "A key that some JSON records lack may mean no value or no change, so the run "
                             "fails. `null` writes NULL over the stored value.",
                     .defaultValue = "fail",
                     .advanced = true,
                     .choices = {"fail", "null"},
                     .onlyWhen = {{"mode", {"upsert", "update", "sync", "history"}}}}},
            .bind = [](BindContext& node) { return WriteSqlBinder(node).bind(); },
            .summaryOf = summaryOfChanges,
            .keywords = {"insert", "upsert", "update", "delete", "merge", "synchronize", "dimension", "scd",
                         "table output", "database", "postgresql", "mysql", "sqlite", "odbc"}};
}

}
