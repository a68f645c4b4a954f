#include "app/editor/jobs/previewer.h"

#include "analysis/diagnosis.h"
#include "analysis/results/rows_change.h"
#include "app/editor/jobs/port_rows.h"
#include "app/editor/model/wording.h"
#include "runtime/plan/binder.h"
#include "runtime/plan/disabled_nodes.h"

namespace rowflow {
namespace {

ShownRowsPtr withEnteredParameters(const ShownRowsPtr& rows, const Workspace& workspace) {
    QStringList values;
    for (const Json entered = workspace.enteredParameters(); const auto& [name, value] : entered.members()) {
        if (const Json& fallback = workspace.flow.document().parameters[name];
            !fallback.isNull() && fallback.text() != value.text())
            values << toQt(name) + " = " + toQt(value.text());
    }
    if (values.empty() || !rows->store)
        return rows;
    const auto noted = std::make_shared<ShownRows>(*rows);
    noted->findings.push_back(
        {.message = "These rows are for " + values.join(", ") + ", as last entered. Run uses the defaults.",
         .severity = Finding::Severity::Note});
    return noted;
}

}

Previewer::Previewer(Workspace& workspace) : workspace_(workspace) {
    patience_.setSingleShot(true);
    patience_.setInterval(40);
    connect(&patience_, &QTimer::timeout, this, &Previewer::glance);
    connect(&workspace.flow, &OpenFlow::logicChanged, this, &Previewer::noteEdit);
    connect(&workspace.flow, &OpenFlow::replaced, this, [this] { latest_ = beforeEdit_ = nullptr; });
    const auto startAfresh = [this] {
        census_ = {};
        restart();
    };
    connect(&workspace.flow, &OpenFlow::logicChanged, this, startAfresh);
    connect(&workspace, &Workspace::refreshed, this, startAfresh);
    connect(&files_, &FileWatcher::changed, this, startAfresh);
    connect(&files_, &FileWatcher::changed, this, &Previewer::filesChanged);
}

std::optional<PortName> Previewer::watchedOutput() const {
    const FlowDocument& flow = workspace_.flow.document();
    const std::optional<PortName> output = watched_ ? outputAt(flow, *watched_) : std::nullopt;
    return output ? enabledSourceOf(flow, workspace_.flow.registry, *output) : std::nullopt;
}

void Previewer::watch(std::optional<PortEnd> port) {
    if (port == watched_)
        return;
    const std::optional<PortName> before = watchedOutput();
    watched_ = std::move(port);
    const FlowDocument& flow = workspace_.flow.document();
    const bool followsBefore = watched_ && std::ranges::any_of(flow.edges, [&](const Edge& edge) {
                                   return edge.from == before && edge.to.node == watched_->name.node;
                               });
    if (!isWithinEdit_ || !followsBefore)
        beforeEdit_ = nullptr;
    latest_ = nullptr;
    restart();
    emit watchedChanged();
}

void Previewer::noteEdit() {
    if (latest_)
        beforeEdit_ = std::exchange(latest_, nullptr);
    isWithinEdit_ = true;
    QTimer::singleShot(0, this, [this] { isWithinEdit_ = false; });
}

std::vector<Finding> Previewer::findings() const {
    std::vector<Finding> all = findings_;
    addFindings(all, census_.findings);
    return all;
}

std::optional<double> Previewer::fraction() const {
    const std::optional<RunProgress> progress = job_.progress();
    return progress ? progress->fraction : std::nullopt;
}

void Previewer::start(bool asksServers) {
    if (watched_ && !workspace_.flow.document().findNode(watched_->name.node))
        return watch(std::nullopt);
    Environment environment = workspace_.previewEnvironment({}, asksServers);
    environment.surveysFiles = true;
    const std::optional<PortName> tap = watchedOutput();
    const QString withoutTap = !watched_ ? "Click a node, a port or a wire to see its rows."
                               : outputAt(workspace_.flow.document(), *watched_)
                                   ? "A disabled node gives no rows here."
                                   : "Nothing is wired to this input yet.";
    busy_ = isCounting_ = true;
    isComparing_ = false;
    glanceJob_.drop();
    changeJob_.drop();
    files_.forget();
    patience_.start();
    emit editDescribed({});
    emit started();
    job_.start(
        [this, flow = workspace_.flowToShow(), tap, withoutTap, environment,
         registry = &workspace_.flow.registry,
         edited = watched_ ? watched_->name.node : ""](const LatestJob::Ticket& ticket) {
            if (!tap)
                ticket.deliver([this, withoutTap] { finish(noRows(withoutTap)); });
            work(this, bindFirstStage(flow, *registry, environment), tap, edited, ticket);
        },
        [this](const QString& message) {
            isCounting_ = false;
            if (busy_)
                finish(noRows(message.isEmpty() ? "Stopped. F5 starts again." : capitalised(message)));
        });
}

void Previewer::deliverCheck(Previewer* self, const Plan& plan, const LatestJob::Ticket& ticket) {
    // What a preview was not allowed to read is no fault of the flow.
    const auto& allowance = plan.references->environment().allowance;
    std::vector<Finding> findings = findingsOf(plan);
    if (allowance && allowance->isExceeded())
        std::erase_if(findings, [&](const Finding& finding) {
            const std::optional<size_t> node = plan.findNode(finding.node);
            return node && plan.nodes[*node].bound && finding.isFailure();
        });
    ticket.deliver([self, findings, census = knownCensus(plan), stamps = FileWatcher::stampsOf(plan)] {
        self->findings_ = findings;
        self->census_ = census;
        self->files_.watch(stamps);
        emit self->checked();
    });
}

void Previewer::work(Previewer* self, Plan plan, const std::optional<PortName>& tap,
                     const std::string& edited, const LatestJob::Ticket& ticket) {
    const auto show = [&](const ShownRowsPtr& rows) { ticket.deliver([self, rows] { self->finish(rows); }); };
    if (tap)
        bindStagesUpTo(plan, tap->node);
    // The first rows now come as quickly from the whole run.
    ticket.deliver([self] { self->patience_.stop(); });
    deliverCheck(self, plan, ticket);
    if (tap)
        show(rowsAt(plan, *tap, ticket, show));
    while (bindStageByDryRun(plan)) {
    }
    deliverCheck(self, plan, ticket);
    ticket.deliver([self, census = takeCensus(plan, edited, ticket)] {
        self->census_ = census;
        self->isCounting_ = false;
        emit self->checked();
    });
}

void Previewer::glance() {
    const std::optional<PortName> tap = watchedOutput();
    if (!tap)
        return;
    glanceJob_.start(
        [this, flow = flowUpTo(workspace_.flowToShow(), tap->node), tap = *tap,
         registry = &workspace_.flow.registry,
         environment = workspace_.previewEnvironment()](const LatestJob::Ticket& ticket) {
            if (const ShownRowsPtr rows = glanceAt(bindFirstStage(flow, *registry, environment), tap, ticket))
                ticket.deliver([this, rows] { emit rowsReady(rows); });
        },
        // The whole run reports the same fault.
        [](const QString&) {});
}

void Previewer::finish(const ShownRowsPtr& rows) {
    patience_.stop();
    glanceJob_.drop();
    busy_ = rows->extent == ShownRows::Extent::Growing;
    latest_ = rows->isWhole() ? rows->store : nullptr;
    emit rowsReady(withEnteredParameters(rows, workspace_));
    if (!latest_ || !beforeEdit_)
        return;
    isComparing_ = true;
    changeJob_.start(
        [this, before = std::exchange(beforeEdit_, nullptr),
         after = latest_](const LatestJob::Ticket& ticket) {
            ticket.deliver([this, change = toQt(describeChange(before, after))] {
                isComparing_ = false;
                emit editDescribed(change);
            });
        },
        [this](const QString&) { isComparing_ = false; });
}

}
