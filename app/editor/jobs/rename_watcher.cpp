#include "app/editor/jobs/rename_watcher.h"

#include "app/editor/model/column_renames.h"
#include "app/editor/model/wording.h"

namespace rowflow {

RenameWatcher::RenameWatcher(Workspace& workspace) : workspace_(workspace) {
    connect(&workspace.flow, &OpenFlow::edited, this, &RenameWatcher::follow);
}

void RenameWatcher::follow(const OpenFlow::Snapshot& before) {
    const OpenFlow::Snapshot after = workspace_.flow.snapshot();
    if (sameLogic(*before, *after))
        return;
    job_.start(
        [this, after, old = workspace_.flowToShow(before.get()), now = workspace_.flowToShow(after.get()),
         registry = &workspace_.flow.registry,
         environment = workspace_.previewEnvironment()](const LatestJob::Ticket& ticket) {
            const FollowedRenames followed = followRenames(old, now, *registry, environment);
            if (followed.configs.empty())
                return;
            ticket.deliver([this, after, followed] {
                const auto& [from, to] = followed.names.front();
                workspace_.flow.amend(
                    after,
                    [&](FlowEdit& edit) {
                        for (const auto& [id, config] : followed.configs)
                            edit.configure(id, config);
                    },
                    QString("\"%1\" is now \"%2\" in %3 too.")
                        .arg(toQt(from), toQt(to), counted(followed.configs.size(), "node")));
            });
        },
        // The Problems tab shows what has not followed.
        [](const QString&) {});
}

}
