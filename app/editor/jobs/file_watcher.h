#pragma once

#include "app/editor/jobs/latest_job.h"

#include <QTimer>

namespace rowflow {

/// Notices when a file that a plan reads has changed, come or gone. It looks at stamps, which also works for
/// patterns and on network drives.
class FileWatcher : public QObject {
    Q_OBJECT
public:
    /// The stamp of each file, by the path or pattern that leads to it.
    using Stamps = std::map<std::string, std::vector<FileStamp>>;

    FileWatcher();

    /// Blocks.
    static Stamps stampsOf(const Plan& plan);
    /// Before a plan is bound.
    void forget();
    /// Those of a path that is already watched stay, since they are nearer to when it was read.
    void watch(Stamps stamps);

signals:
    /// Only once the files have stayed as they are for a moment, since one may be half written.
    void changed();

private:
    void look();

    Stamps watched_;
    Stamps lastSeen_;
    int64_t forgottenAt_ = 0;
    QTimer timer_;
    LatestJob job_;
};

}
