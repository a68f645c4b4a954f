#pragma once

#include "app/editor/jobs/finding.h"
#include "app/editor/jobs/latest_job.h"
#include "app/editor/jobs/shown_rows.h"
#include "app/editor/jobs/workspace.h"

namespace rowflow {

/// Binds the flow after each edit, and previews the port that is being watched.
class Previewer : public QObject {
    Q_OBJECT
public:
    explicit Previewer(Workspace& workspace);

    const std::optional<PortEnd>& watched() const { return watched_; }
    void watch(std::optional<PortEnd> port);
    void restart();
    /// Gives the rows of a run in place of a preview's, since those are not a sample.
    void supersede(const ShownRowsPtr& rows);

    const std::vector<Finding>& findings() const { return findings_; }
    /// Whether the last rows given belong to an older flow or another port.
    bool isBusy() const { return busy_; }

signals:
    void watchedChanged();
    void started();
    void checked();
    void rowsReady(const rowflow::ShownRowsPtr& rows);

private:
    void finish(const ShownRowsPtr& rows);

    Workspace& workspace_;
    LatestJob job_;
    std::optional<PortEnd> watched_;
    std::vector<Finding> findings_;
    ShownRowsPtr fromRun_;
    bool busy_ = false;
};

}
