#include "app/editor/jobs/runner.h"

#include "app/editor/model/wording.h"
#include "runtime/plan/binder.h"
#include "runtime/plan/graph.h"

namespace rowflow {
namespace {

NodeFigures figuresOf(const PlannedNode& node, const NodeCounts& counts) {
    NodeFigures figures{node.id, node.name};
    if (!node.inputWires.empty())
        figures.rowsIn = counts.rowsIn();
    figures.rowsOut = rowsOut(node, counts);
    figures.errors = counts.outputs[node.type->errorPort()];
    for (size_t port = 0; port < counts.outputs.size(); ++port) {
        if (node.type->outputs[port].kind != PortKind::Service)
            figures.ports[node.type->outputs[port].name] = counts.outputs[port];
    }
    figures.seconds = counts.seconds;
    figures.matchRate = counts.matchRate();
    return figures;
}

/// Takes out the nodes that have a problem and no wire, unless nothing else is there, and says so for each.
std::vector<Finding> leaveOutLooseNodes(FlowDocument& flow, const Plan& plan) {
    std::set<std::string> loose;
    for (const Problem& problem : plan.problems) {
        if (flow.findNode(problem.node))
            loose.insert(problem.node);
    }
    for (const Edge& edge : flow.edges) {
        loose.erase(edge.from.node);
        loose.erase(edge.to.node);
    }
    if (loose.size() == flow.nodes.size())
        return {};
    std::erase_if(flow.nodes, [&](const NodeEntry& node) { return loose.contains(node.id); });
    std::vector<Finding> findings;
    findings.reserve(loose.size());
    for (const std::string& id : loose)
        findings.push_back(
            {id, "", "It has no wire, so the run left it out. Finish or delete it before you use flowrun.",
             true});
    return findings;
}

QString outcomeText(const RunReport& report, bool dryRun) {
    QStringList written;
    for (const std::string& target : report.committed)
        written << pathText(std::filesystem::path(target).filename());
    switch (report.status) {
    case RunStatus::Succeeded:
        return "Finished in " + durationText(report.seconds) +
               (dryRun              ? ". Nothing was written."
                : written.isEmpty() ? "."
                                    : ". Wrote " + written.join(", ") + '.');
    case RunStatus::Cancelled:
        return "Stopped. No file or table was changed.";
    case RunStatus::PartlyCommitted:
        if (!report.perhapsCommitted.empty())
            written << "perhaps " + pathText(std::filesystem::path(report.perhapsCommitted).filename());
        return "Failed after writing " + written.join(", ") + '.';
    case RunStatus::Invalid:
        return "The flow cannot run until its problems are mended.";
    default:
        return "Failed. No file or table was changed.";
    }
}

}

Runner::Runner(Workspace& workspace) : workspace_(workspace) {
    poller_.setInterval(100);
    connect(&poller_, &QTimer::timeout, this, &Runner::poll);
    connect(&workspace.flow, &OpenFlow::logicChanged, this, &Runner::forget);
}

void Runner::run(const std::optional<PortName>& tap, const Json& parameters) {
    start({.taps = tap ? std::vector{*tap} : std::vector<PortName>(), .tapRows = ShownRows::mostRows},
          parameters);
}

void Runner::runTo(const PortName& tap, const Json& parameters) {
    start({.taps = {tap}, .tapRows = ShownRows::mostRows, .dryRun = true}, parameters);
}

void Runner::start(const RunOptions& options, const Json& parameters) {
    if (running_)
        return;
    forget();
    running_ = true;
    outdated_ = false;
    status_ = "Starting…";
    poller_.start();
    emit changed();
    job_.start(
        [this, options, parameters, given = workspace_.flow.snapshot(), registry = &workspace_.flow.registry,
         environment = workspace_.runEnvironment()](const LatestJob::Ticket& ticket) {
            FlowDocument flow = *given;
            for (const auto& [name, value] : parameters.members())
                flow.parameters.set(name, value);
            const auto bind = [&] {
                return std::make_shared<const Plan>(options.dryRun
                                                        ? bindFlow(flow, *registry, environment)
                                                        : bindFirstStage(flow, *registry, environment));
            };
            std::shared_ptr<const Plan> plan = bind();
            const std::vector<Finding> leftOut =
                options.dryRun ? std::vector<Finding>() : leaveOutLooseNodes(flow, *plan);
            if (!leftOut.empty())
                plan = bind();
            RunOptions own = options;
            std::erase_if(own.taps, [&](const PortName& tap) { return !flow.findNode(tap.node); });
            std::vector<bool> takesPart(plan->nodes.size(), true);
            if (const auto last = options.dryRun ? plan->findNode(options.taps.front().node) : std::nullopt)
                takesPart = upstreamOf(*plan, {*last});
            ticket.deliver([this, plan, takesPart] {
                plan_ = plan;
                takesPart_ = takesPart;
            });
            const RunReport report = ticket.execute(*plan, own);
            const bool hasRows = !own.taps.empty() && report.status == RunStatus::Succeeded;
            const ShownRowsPtr rows =
                hasRows ? rowsAt(report.plan ? *report.plan : *plan, report, options.taps.front()) : nullptr;
            ticket.deliver([this, report, options, rows, leftOut] {
                if (rows && !outdated_)
                    emit rowsReady(options.taps.front(), rows);
                finish(report, options.dryRun, leftOut);
            });
        },
        [this](const QString& message) {
            plan_ = std::make_shared<Plan>();
            finish({message.isEmpty() ? RunStatus::Cancelled : RunStatus::Failed,
                    {{.message = message.toStdString()}}},
                   false);
        });
}

void Runner::poll() {
    const std::optional<RunProgress> progress = job_.progress();
    if (!progress || !plan_)
        return;
    setCounts(progress->nodes);
    fraction_ = progress->fraction;
    status_ = progress->source ? "Reading " + toQt(plan_->nodes[*progress->source].name) + "…" : "Running…";
    emit changed();
}

void Runner::setCounts(const std::vector<NodeCounts>& counts) {
    figures_.clear();
    for (size_t node = 0; node < counts.size(); ++node) {
        if (takesPart_[node] && (plan_->nodes[node].bound || plan_->nodes[node].awaitsStage))
            figures_.push_back(figuresOf(plan_->nodes[node], counts[node]));
    }
}

void Runner::finish(const RunReport& report, bool dryRun, const std::vector<Finding>& leftOut) {
    if (report.plan)
        plan_ = report.plan;
    if (report.status != RunStatus::Cancelled)
        findings_ = findingsOf(report.problems, *plan_);
    findings_.insert(findings_.end(), leftOut.begin(), leftOut.end());
    std::vector<NodeCounts> counts;
    for (const NodeReport& node : report.nodes) {
        const PlannedNode& planned = plan_->nodes[counts.size()];
        for (const std::string& warning : node.extras.warnings)
            findings_.push_back(warningOf(planned, warning));
        if (!node.firstError.empty())
            findings_.push_back(warningOf(planned, "A run would fail: " + node.firstError));
        counts.push_back(node.counts);
    }
    setCounts(report.status == RunStatus::Invalid || outdated_ ? std::vector<NodeCounts>() : counts);
    for (NodeFigures& figures : figures_) {
        const size_t node = plan_->findNode(figures.id).value_or(0);
        if (const auto& summaryOf = plan_->nodes[node].type->summaryOf;
            summaryOf && report.status == RunStatus::Succeeded)
            figures.summary = summaryOf(report.nodes[node].extras.details);
    }
    plan_.reset();
    poller_.stop();
    running_ = false;
    outcome_ = report.status;
    status_ = outcomeText(report, dryRun);
    if (!leftOut.empty())
        status_ += " Left out " + counted(leftOut.size(), "unfinished node") + '.';
    emit changed();
    emit finished();
}

void Runner::forget() {
    outdated_ = true;
    if (running_ || !outcome_)
        return;
    figures_.clear();
    findings_.clear();
    outcome_.reset();
    fraction_.reset();
    status_.clear();
    emit changed();
}

}
