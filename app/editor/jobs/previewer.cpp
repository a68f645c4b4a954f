#include "app/editor/jobs/previewer.h"

namespace rowflow {

Previewer::Previewer(Workspace& workspace) : workspace_(workspace) {
    connect(&workspace.flow, &OpenFlow::logicChanged, this, &Previewer::restart);
    connect(&workspace, &Workspace::refreshed, this, &Previewer::restart);
}

void Previewer::watch(std::optional<PortEnd> port) {
    if (port == watched_)
        return;
    watched_ = std::move(port);
    restart();
    emit watchedChanged();
}

void Previewer::restart() {
    const OpenFlow::Snapshot flow = workspace_.flow.snapshot();
    if (watched_ && !flow->findNode(watched_->name.node))
        return watch(std::nullopt);
    const std::optional<PortName> tap = watched_ ? outputAt(*flow, *watched_) : std::nullopt;
    const QString withoutTap =
        watched_ ? "Nothing is wired to this input yet." : "Click a node, a port or a wire to see its rows.";
    busy_ = true;
    fromRun_.reset();
    emit started();
    job_.start(
        [this, flow, tap, withoutTap, registry = &workspace_.flow.registry,
         environment = workspace_.previewEnvironment()](const LatestJob::Ticket& ticket) {
            const Plan plan = bindFlow(*flow, *registry, environment);
            ticket.deliver([this, findings = findingsOf(plan)] {
                findings_ = findings;
                emit checked();
            });
            const ShownRowsPtr rows =
                tap ? rowsAt(plan, ticket.execute(plan, previewOptions(*tap, environment)), *tap)
                    : noRows(withoutTap);
            ticket.deliver([this, rows] { finish(rows); });
        },
        [this](const QString& message) { finish(noRows(message)); });
}

void Previewer::supersede(const ShownRowsPtr& rows) {
    fromRun_ = rows;
    emit rowsReady(rows);
}

void Previewer::finish(const ShownRowsPtr& rows) {
    busy_ = false;
    emit rowsReady(fromRun_ ? fromRun_ : rows);
}

}
