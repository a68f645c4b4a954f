#pragma once

#include "app/editor/jobs/latest_job.h"
#include "app/editor/jobs/workspace.h"

namespace rowflow {

/// After an edit that has renamed a column, makes the later nodes follow, as a part of the same undo step.
class RenameWatcher : public QObject {
public:
    explicit RenameWatcher(Workspace& workspace);

private:
    void follow(const OpenFlow::Snapshot& before);

    Workspace& workspace_;
    /// The flow that the job is for.
    OpenFlow::Snapshot followed_;
    LatestJob job_;
};

}
