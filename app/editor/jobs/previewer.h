#pragma once

#include "app/editor/jobs/census.h"
#include "app/editor/jobs/file_watcher.h"
#include "app/editor/jobs/shown_rows.h"
#include "app/editor/jobs/workspace.h"

namespace rowflow {

/// After each edit: binds the flow, gives the rows of the port that is being watched, and then counts the
/// rows of all the others.
class Previewer : public QObject {
    Q_OBJECT
public:
    explicit Previewer(Workspace& workspace);

    const std::optional<PortEnd>& watched() const { return watched_; }
    /// The output whose rows are there.
    std::optional<PortName> watchedOutput() const;
    void watch(std::optional<PortEnd> port);
    void restart() { start(false); }
    /// Takes all the rows of the watched port, whatever that asks of servers.
    void askServers() { start(true); }
    void stop() { job_.stop(); }

    /// Those of binding, and then those of the census.
    std::vector<Finding> findings() const;
    const std::vector<NodeFigures>& figures() const { return census_.figures; }
    /// Whether the last rows given are unfinished, or belong to an older flow or another port.
    bool isBusy() const { return busy_; }
    /// Whether there is nothing left to work out.
    bool isIdle() const { return !busy_ && !isCounting_ && !isComparing_; }
    /// From 0 to 1, where it is known.
    std::optional<double> fraction() const;

signals:
    void watchedChanged();
    void started();
    void filesChanged();
    /// The findings or the figures have changed.
    void checked();
    void rowsReady(const rowflow::ShownRowsPtr& rows);
    /// Such as "312 rows changed, 4 fewer rows". Empty once that no longer concerns the rows on show.
    void editDescribed(const QString& change);

private:
    void start(bool asksServers);
    /// Off the GUI thread, where `self` may be gone, so they only deliver to it.
    static void deliverCheck(Previewer* self, const Plan& plan, const LatestJob::Ticket& ticket);
    static void work(Previewer* self, Plan plan, const std::optional<PortName>& tap,
                     const std::string& edited, const LatestJob::Ticket& ticket);
    void glance();
    void noteEdit();
    void finish(const ShownRowsPtr& rows);

    Workspace& workspace_;
    LatestJob job_;
    LatestJob glanceJob_;
    LatestJob changeJob_;
    QTimer patience_;
    FileWatcher files_;
    std::optional<PortEnd> watched_;
    std::vector<Finding> findings_;
    Census census_;
    /// The last whole rows that were given, and those from before the edits that have no result yet.
    std::shared_ptr<const RowStore> latest_;
    std::shared_ptr<const RowStore> beforeEdit_;
    /// The edit may be about to select the node that it has added.
    bool isWithinEdit_ = false;
    bool busy_ = false;
    bool isCounting_ = false;
    bool isComparing_ = false;
};

}
