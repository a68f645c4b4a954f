#pragma once

#include "app/editor/jobs/previewer.h"

#include <QTimer>

namespace rowflow {

/// Runs the flow, and tells how that is going.
class Runner : public QObject {
    Q_OBJECT
public:
    explicit Runner(Workspace& workspace);

    /// With the parameters that were entered.
    void run();
    void stop() { job_.stop(); }

    bool isRunning() const { return running_; }
    /// These four are cleared by an edit that could change them.
    const std::vector<NodeFigures>& figures() const { return figures_; }
    const std::vector<Finding>& findings() const { return findings_; }
    const std::optional<RunStatus>& outcome() const { return outcome_; }
    /// What the run is doing, or how it ended.
    const QString& status() const { return status_; }
    /// From 0 to 1, where it is known.
    std::optional<double> fraction() const { return fraction_; }

signals:
    void changed();
    void finished();

private:
    void poll();
    void setCounts(const std::vector<NodeCounts>& counts);
    void finish(const RunReport& report, const std::vector<Finding>& leftOut = {});
    void forget();

    Workspace& workspace_;
    LatestJob job_;
    QTimer poller_;
    bool running_ = false;
    /// The flow was edited since the run began.
    bool outdated_ = false;
    std::shared_ptr<const Plan> plan_;
    std::vector<NodeFigures> figures_;
    std::vector<Finding> findings_;
    std::optional<RunStatus> outcome_;
    QString status_;
    std::optional<double> fraction_;
};

}
