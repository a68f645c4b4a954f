#include "app/editor/jobs/rename_watcher.h"

#include "app/editor/model/column_renames.h"
#include "app/editor/model/wording.h"

namespace rowflow {
namespace {

QString wordsFor(const FollowedRenames& followed) {
    const QString from = toQt(followed.names.first);
    QStringList sentences;
    if (!followed.configs.empty())
        sentences << QString("\"%1\" is now \"%2\" in %3 too.")
                         .arg(from, toQt(followed.names.second), counted(followed.configs.size(), "node"));
    if (!followed.restorings.empty())
        sentences << QString("\"%1\" gets its old name back on %2, where the name matters.")
                         .arg(from, counted(followed.restorings.size(), "wire"));
    return sentences.join(' ');
}

}

RenameWatcher::RenameWatcher(Workspace& workspace) : workspace_(workspace) {
    connect(&workspace.flow, &OpenFlow::edited, this, &RenameWatcher::follow);
    connect(&workspace.flow, &OpenFlow::logicChanged, this, [this] {
        if (workspace_.flow.snapshot() != followed_)
            job_.drop();
    });
}

void RenameWatcher::follow(const OpenFlow::Snapshot& before) {
    const OpenFlow::Snapshot after = workspace_.flow.snapshot();
    if (sameLogic(*before, *after))
        return;
    followed_ = after;
    job_.start(
        [this, after, old = workspace_.flowToShow(before.get()), now = workspace_.flowToShow(after.get()),
         registry = &workspace_.flow.registry,
         environment = workspace_.previewEnvironment()](const LatestJob::Ticket& ticket) {
            const FollowedRenames followed = followRenames(old, now, *registry, environment);
            if (!followed.empty())
                ticket.deliver([this, after, followed] {
                    workspace_.flow.amend(
                        after, [&](FlowEdit& edit) { followed.apply(edit); }, wordsFor(followed));
                });
        },
        // The Problems tab shows what has not followed.
        [](const QString&) {});
}

}
