#include "app/editor/forms/connections_dialog.h"

#include "app/editor/look/controls.h"
#include "app/editor/model/wording.h"

namespace rowflow {

ConnectionsDialog::ConnectionsDialog(Workspace& workspace, const FlowDocument& flow, const std::string& start,
                                     QWidget* parent)
    : EntriesDialog(workspace, flow, subjectOf(workspace.flow.registry), parent) {
    resize(780, 560);
    underForm->insertWidget(0, pushButton("&Test", [this] { test(); }), 0, Qt::AlignBottom);
    startAt(start);
}

EntriesDialog::Subject ConnectionsDialog::subjectOf(const Registry& registry) {
    Subject subject{&FlowDocument::connections,    "connection", "connections",
                    "Nodes know it by this name.", {},           &FlowEdit::renameConnection};
    for (const ConnectionType& type : registry.connectionTypes())
        subject.kinds.push_back({type.type, type.title, type.summary, type.settings, type.fileExtensions});
    return subject;
}

void ConnectionsDialog::test() {
    say("Testing…", "muted");
    job_.start(
        [this, flow = context.flow, id = current(), registry = &context.registry,
         environment = workspace.runEnvironment(context.typedSecrets)](const LatestJob::Ticket& ticket) {
            ticket.deliver(
                [this, text = testConnection(flow, id, *registry, environment)] { say(text, "success"); });
        },
        [this](const QString& why) { say(capitalised(why), "error"); });
}

}
