#include "nodes/flows/each_row.h"

#include "nodes/flow_outputs.h"
#include "nodes/flows/row_values.h"
#include "nodes/schema_json.h"
#include "nodes/shape/stacked_type.h"
#include "nodes/traits/sources.h"
#include "runtime/columns/convert.h"
#include "runtime/flow/literal_setting.h"
#include "runtime/os/descriptor.h"
#include "runtime/plan/binder.h"
#include "runtime/plan/flow_resources.h"
#include "runtime/plan/inner_flows.h"
#include "runtime/run/run.h"
#include "runtime/run/spool.h"
#include "runtime/text/count_of.h"
#include "runtime/text/utf8.h"

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

struct RepeatedFlow {
    FlowDocument document;
    std::filesystem::path path;
    std::shared_ptr<FlowResources> outer;
    References caller;
    /// The node's own values, as written.
    Json parameters;
    /// The columns that set parameters, under the names of those, and their places in the input.
    Schema columns;
    std::vector<size_t> positions;
    std::vector<std::string> outputs;
};

/// What all runs have given at one port.
class StackedRows {
public:
    /// Only after the run's last batch.
    void endRun(const Schema& own) {
        if (!runs_.empty() && namesOf(runs_.back().columns) != namesOf(own))
            differs_ = differs_ || !std::ranges::is_permutation(namesOf(runs_.back().columns), namesOf(own));
        if (!runs_.empty() && runs_.back().columns == own)
            runs_.back().end = batches_.size();
        else
            runs_.push_back({own, stackColumns(own, columns_), batches_.size()});
    }

    void add(const Batch& rows, MemoryBudget& memory) {
        std::vector<ColumnType> types;
        for (const ColumnPtr& column : rows.columns)
            types.push_back(column->type());
        auto spool = std::ranges::find(spools_, types,
                                       &std::pair<std::vector<ColumnType>, std::unique_ptr<Spool>>::first);
        if (spool == spools_.end())
            spool = spools_.emplace(spool, types, std::make_unique<Spool>(types, ColumnSet(), &memory));
        batches_.emplace_back(spool->second.get(), spool->second->batches());
        spool->second->append(spool->second->pack(rows));
    }

    /// As the nodes after it will know them.
    Schema columns() const { return schemaFrom(schemaJson(columns_)); }
    bool differs() const { return differs_; }
    size_t batches() const { return batches_.size(); }
    size_t rowsIn(size_t index) const { return batches_[index].first->rowsIn(batches_[index].second); }

    Batch read(size_t index, const Schema& columns) const {
        const Stretch& run = *std::ranges::upper_bound(runs_, index, {}, &Stretch::end);
        Batch rows =
            spreadColumns(batches_[index].first->read(batches_[index].second), run.places, columns.size());
        for (size_t column = 0; column < columns.size(); ++column)
            rows.columns[column] = rows.columns[column] ? widen(rows.columns[column], columns[column].type)
                                                        : makeNullColumn(columns[column].type, rows.rows);
        return rows;
    }

private:
    /// Runs in a row that have the same columns.
    struct Stretch {
        Schema columns;
        std::vector<size_t> places;
        size_t end;
    };

    Schema columns_;
    bool differs_ = false;
    std::vector<Stretch> runs_;
    std::vector<std::pair<std::vector<ColumnType>, std::unique_ptr<Spool>>> spools_;
    std::vector<std::pair<const Spool*, size_t>> batches_;
};

class EachRow : public Operator {
public:
    EachRow(std::shared_ptr<const RepeatedFlow> flow, RunContext& run)
        : flow_(std::move(flow)), run_(run), node_(run.startingNode), stacks_(flow_->outputs.size()) {
        // Each file that a run writes stays open until the commit.
        raiseDescriptorLimit();
    }

    void process(size_t, const Batch& rows, Output&) override {
        constexpr size_t mostRuns = 100'000;
        std::ranges::move(recordsOf(withColumns(rows, flow_->positions), flow_->columns),
                          std::back_inserter(rows_));
        if (rows_.size() > mostRuns)
            throw RunError("it would run its flow more than {} times. Give that flow an input, and let it "
                           "take all rows at once.",
                           digitsOf(mostRuns));
    }

    void inputEnded(size_t) override {
        for (const PlannedNode& node : run_.plan->nodes)
            claims_.insert(node.claims.begin(), node.claims.end());
        for (const Json& row : rows_) {
            run_.throwIfStopping();
            place_ = fmt::format("for row {}{}", ++runs_, row.members().empty() ? "" : ", " + row.spaced());
            try {
                runFor(row);
            } catch (const Error& error) {
                throw RunError("{}: {}", place_, error.what());
            }
        }
        for (const StackedRows& stack : stacks_)
            columns_.push_back(stack.columns());
    }

    /// Null if the flow has not run.
    Json learned() const override {
        Json schemas = Json::array();
        for (const Schema& columns : columns_)
            schemas.items().push_back(schemaJson(columns));
        if (rows_.empty())
            return {};
        return Json::object({{"ports", schemas}, {"errors", errorRows_}});
    }

    Task next() override {
        for (; port_ < stacks_.size(); ++port_, batch_ = 0) {
            if (batch_ == stacks_[port_].batches())
                continue;
            const uint64_t first = std::exchange(nextRow_, nextRow_ + stacks_[port_].rowsIn(batch_));
            return [this, port = port_, batch = batch_++, first](Output& output) {
                Batch rows = stacks_[port].read(batch, columns_[port]);
                rows.numbers = {first};
                output.send(port, rows);
            };
        }
        return {};
    }

    void report(OperatorReport& report) const override {
        report.details.set("runs", runs_);
        report.warnings = warnings_;
        report.irreversible = irreversible_;
        if (std::ranges::any_of(stacks_, &StackedRows::differs))
            report.warnings.emplace_back("its flow gives other columns for some rows than for others, so "
                                         "those are NULL in part. End that flow in a Select.");
    }

private:
    Plan planFor(const Json& row) const {
        Json given = flow_->parameters;
        for (const auto& [name, value] : row.members()) {
            if (value.isNull())
                throw RunError("{} is NULL, which a parameter cannot be. Leave the row out with a Filter, or "
                               "use COALESCE.",
                               inQuotes(name));
            given.set(name, literalSetting(value.text()));
        }
        Plan plan = bindFirstStage(
            flow_->document,
            std::make_shared<FlowResources>(flow_->document, flow_->path, flow_->outer, flow_->caller, given),
            run_.dryRun ? nullptr : &run_);
        while (run_.dryRun && bindStageByDryRun(plan)) {
        }
        if (!plan.problems.empty())
            throw RunError("{}", plan.problems.front().text());
        return plan;
    }

    void checkFitsRun(const Plan& plan) {
        for (const PlannedNode& node : plan.nodes) {
            if (node.phase > 0 || node.onStream || (node.bound && node.bound->properties.resumesFromBookmark))
                throw RunError("{} needs a run of its own, as do streams, incremental loads and what follows "
                               "\"notify\". Move it to the outer flow.",
                               node.title());
            if (findTrait<NeedsOwnRun>(node) &&
                (!findTrait<NeedsOwnRun>(node)->onlyIfRowsLeave || !flow_->outputs.empty()))
                throw RunError("{} cannot run for each row, since {}. Move it to the outer flow.",
                               node.title(), findTrait<NeedsOwnRun>(node)->reason);
            if (node.isSkipped && !flow_->outputs.empty())
                throw RunError("{} finds no file, and the outer flow cannot skip what that feeds. Move it to "
                               "the outer flow.",
                               node.title());
            for (const std::string& claim : node.claims) {
                if (!claims_.insert(claim).second && node.bound &&
                    !node.bound->properties.traits.find<AddsToOutput>())
                    throw RunError("{} replaces what an earlier row or the outer flow has written. Have it "
                                   "append, or put a parameter into its name.",
                                   node.title());
            }
        }
    }

    void runFor(const Json& row) {
        const Plan plan = planFor(row);
        RunOptions options{.tuning = run_.tuning,
                           .dryRun = run_.dryRun,
                           .showsCounts = false,
                           .outer = &run_,
                           .outerNode = node_};
        std::vector<Wire> wires;
        for (const std::string& output : flow_->outputs) {
            const PlannedNode& end = plan.nodes[plan.findNode(output).value()];
            const Wire& wire = wires.emplace_back(plan.wires[end.inputWires.at(0)]);
            options.taps.push_back(
                {plan.nodes[wire.from].id, plan.nodes[wire.from].type->outputs[wire.fromPort].name});
        }
        options.onTap = [this, taps = options.taps](const PortName& tap,
                                                    const Batch& rows) -> std::function<void()> {
            return [this, taps, tap, rows] {
                for (size_t port = 0; port < taps.size(); ++port) {
                    if (taps[port] == tap)
                        stacks_[port].add(rows, run_.memory);
                }
            };
        };
        const RunReport report = Run(plan, std::move(options)).execute();
        const Plan& ran = report.plan ? *report.plan : plan;
        takeNews(ran, report);
        checkFitsRun(ran);
        for (size_t port = 0; port < wires.size(); ++port) {
            if (const std::optional<Schema>& columns =
                    ran.nodes[wires[port].from].outputs[wires[port].fromPort].schema)
                stacks_[port].endRun(*columns);
        }
    }

    void takeNews(const Plan& plan, const RunReport& report) {
        constexpr size_t mostWarnings = 20;
        for (const std::string& warning : warningsOf(plan, report)) {
            if (warnings_.size() < mostWarnings && warned_.insert(warning).second)
                warnings_.push_back(fmt::format("{}: {}", place_, warning));
        }
        for (size_t node = 0; node < report.nodes.size(); ++node) {
            const auto* inner = findTrait<InnerErrorRows>(plan.nodes[node]);
            errorRows_ += report.nodes[node].counts.outputs[plan.nodes[node].type->errorPort()] +
                          (inner ? inner->count : 0);
            if (const std::string& done = report.nodes[node].extras.irreversible; !done.empty())
                irreversible_ = fmt::format("its flow has run for the rows before, and {}: {}: {}", place_,
                                            plan.nodes[node].title(), done);
        }
        if (report.status == RunStatus::Cancelled)
            throw Stopped();
        if (!report.problems.empty())
            throw RunError("{}", report.problems.front().text());
    }

    std::shared_ptr<const RepeatedFlow> flow_;
    RunContext& run_;
    size_t node_;
    std::vector<Json> rows_;
    size_t runs_ = 0;
    uint64_t errorRows_ = 0;
    std::string place_;
    std::set<std::string> claims_;
    std::set<std::string> warned_;
    std::vector<std::string> warnings_;
    std::string irreversible_;

    std::vector<StackedRows> stacks_;
    std::vector<Schema> columns_;
    size_t port_ = 0;
    size_t batch_ = 0;
    uint64_t nextRow_ = 0;
};

bool sendsRows(const FlowDocument& flow, const std::filesystem::path& path, const Registry& registry) {
    return std::ranges::any_of(expandFlow(flow, registry, {.folder = path.parent_path()}).flow.nodes,
                               [&](const NodeEntry& node) {
                                   const NodeType* type = registry.findNodeType(node.type);
                                   return type && type->traits.find<SendsRows>();
                               });
}

}

BoundNode bindEachRow(BindContext& node) {
    const std::filesystem::path path = std::filesystem::path(node["path"].text()).lexically_normal();
    const auto flow =
        std::make_shared<RepeatedFlow>(RepeatedFlow{loadFlow(path), path, node.planned().resources,
                                                    node.references(), node.planned().config["parameters"]});
    for (const auto& [name, fallback] : flow->document.parameters.members()) {
        if (const std::optional<size_t> column = findColumn(node.input(), name)) {
            flow->columns.push_back({name, node.input()[*column].type});
            flow->positions.push_back(*column);
        }
    }
    if (flow->columns.empty())
        node.warn("no column has the name of a parameter of its flow, so that does the same for each row. "
                  "Rename the columns.");
    const NodeType& type = *node.planned().type;
    for (size_t port = 0; port < type.errorPort(); ++port)
        flow->outputs.push_back(type.outputs[port].name);
    node.isUnrepeatable();
    node.explain(fmt::format("runs {} for each row", path.string()));

    const Json* schemas = node.learnsFromRows();
    if (schemas && schemas->isNull())
        node.skip("gets no rows, so what it feeds is skipped");
    for (size_t port = 0; schemas && port < flow->outputs.size(); ++port)
        node.setOutput(flow->outputs[port], schemaFrom((*schemas)["ports"].items()[port]));
    return {.start = [flow](RunContext& run) { return std::make_unique<EachRow>(flow, run); },
            .sequential = true,
            .properties = {.needsAllInput = true,
                           .raisesRowErrors = false,
                           .traits = traitsOf(InnerErrorRows{
                               schemas ? static_cast<uint64_t>((*schemas)["errors"].toInt()) : 0})},
            .runsLast = sendsRows(flow->document, path, node.registry),
            .mayWriteAnything = true};
}

}
