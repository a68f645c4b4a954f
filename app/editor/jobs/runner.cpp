#include "app/editor/jobs/runner.h"

#include "app/editor/model/wording.h"
#include "app/run_history.h"
#include "runtime/plan/binder.h"

namespace rowflow {
namespace {

/// Takes out the nodes that have a problem and no wire, unless nothing else is there, and says so for each.
std::vector<Finding> leaveOutLooseNodes(FlowDocument& flow, const Plan& plan) {
    std::set<std::string> loose;
    for (const Problem& problem : plan.problems) {
        // One that needs no wire, such as a Run SQL, is a step of the flow as it is.
        const std::optional<size_t> node = plan.findNode(problem.node);
        const NodeType* type = node ? plan.nodes[*node].type : nullptr;
        const bool standsAlone =
            type && type->role != Role::Source && std::ranges::all_of(type->inputs, &Port::optional);
        if (flow.findNode(problem.node) && !standsAlone)
            loose.insert(problem.node);
    }
    for (const Edge& edge : flow.edges) {
        loose.erase(edge.from.node);
        loose.erase(edge.to.node);
    }
    for (const NodeEntry& node : flow.nodes) {
        for (const std::string& earlier : afterOf(node)) {
            loose.erase(earlier);
            loose.erase(node.id);
        }
    }
    if (loose.size() == flow.nodes.size())
        return {};
    std::erase_if(flow.nodes, [&](const NodeEntry& node) { return loose.contains(node.id); });
    std::vector<Finding> findings;
    findings.reserve(loose.size());
    for (const std::string& id : loose)
        findings.push_back(
            {id, "", "It has no wire, so the run left it out. Finish or delete it before you use flowrun.",
             Finding::Severity::Warning});
    return findings;
}

QString outcomeText(const RunReport& report) {
    QStringList written;
    for (const std::string& target : report.committed)
        written << pathText(std::filesystem::path(target).filename());
    switch (report.status) {
    case RunStatus::Succeeded:
        return "Finished in " + durationText(report.seconds) +
               (written.isEmpty() ? "." : ". Wrote " + written.join(", ") + '.');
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

void Runner::run() {
    if (running_)
        return;
    forget();
    running_ = true;
    outdated_ = false;
    status_ = "Starting…";
    poller_.start();
    emit changed();
    job_.start(
        [this, flow = workspace_.flowToShow(), registry = &workspace_.flow.registry,
         environment = workspace_.runEnvironment(),
         isSaved = !workspace_.flow.path().isEmpty()](const LatestJob::Ticket& ticket) mutable {
            StateLock lock = StateLock::forRun(environment);
            if (isSaved && !lock.tryToTake())
                throw RunError("Another run of this flow is under way. Run it when that has ended.");
            auto plan = std::make_shared<const Plan>(bindFirstStage(flow, *registry, environment));
            const std::vector<Finding> leftOut = leaveOutLooseNodes(flow, *plan);
            if (!leftOut.empty())
                plan = std::make_shared<const Plan>(bindFirstStage(flow, *registry, environment));
            ticket.deliver([this, plan] { plan_ = plan; });
            const RunReport report = ticket.execute(*plan, {});
            const std::string warning =
                isSaved ? RunHistory(environment).add(report.plan ? *report.plan : *plan, report) : "";
            lock.release();
            ticket.deliver([this, report, leftOut, warning] {
                if (!warning.empty())
                    findings_.push_back({"", "", toQt(warning), Finding::Severity::Warning});
                finish(report, leftOut);
            });
        },
        [this](const QString& message) {
            plan_ = std::make_shared<Plan>();
            finish({message.isEmpty() ? RunStatus::Cancelled : RunStatus::Failed,
                    {{.message = message.toStdString()}}});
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
        if (plan_->nodes[node].bound || plan_->nodes[node].awaitsStage)
            figures_.push_back(figuresOf(plan_->nodes[node], counts[node]));
    }
}

void Runner::finish(const RunReport& report, const std::vector<Finding>& leftOut) {
    if (report.plan)
        plan_ = report.plan;
    if (report.status != RunStatus::Cancelled)
        addFindings(findings_, findingsOf(report.problems, *plan_));
    const std::vector<std::string> irreversible = irreversibleOf(*plan_, report);
    for (const std::string& done : irreversible)
        findings_.push_back({"", "", "Not taken back: " + toQt(done), Finding::Severity::Warning});
    findings_.insert(findings_.end(), leftOut.begin(), leftOut.end());
    std::vector<NodeCounts> counts;
    for (const NodeReport& node : report.nodes) {
        addFindings(findings_, findingsOf(*plan_, counts.size(), node));
        counts.push_back(node.counts);
    }
    setCounts(report.status == RunStatus::Invalid || outdated_ ? std::vector<NodeCounts>() : counts);
    for (NodeFigures& figures : figures_) {
        const size_t node = plan_->findNode(figures.id).value_or(0);
        if (const auto& summaryOf = plan_->nodes[node].type->summaryOf;
            summaryOf && report.status == RunStatus::Succeeded)
            figures.summary = summaryOf(report.nodes[node].extras.details);
    }
    const bool wroteToServer = std::ranges::any_of(plan_->nodes, [](const PlannedNode& node) {
        return node.reach != Reach::Local && node.type->role == Role::Sink;
    });
    if (!report.committed.empty() || (wroteToServer && report.status != RunStatus::Invalid))
        workspace_.noteRun(wroteToServer);
    plan_.reset();
    poller_.stop();
    running_ = false;
    outcome_ = report.status;
    status_ = outcomeText(report);
    if (!irreversible.empty())
        status_ += " What it had sent stays sent.";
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
