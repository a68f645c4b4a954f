#pragma once

#include "app/editor/jobs/previewer.h"

#include <QTimer>

namespace rowflow {

/// What one node did in a run.
struct NodeFigures {
    std::string id;
    std::string name;
    std::optional<uint64_t> rowsIn;
    uint64_t rowsOut = 0;
    uint64_t errors = 0;
    /// By the name of the output.
    std::map<std::string, uint64_t> ports;
    double seconds = 0;
    std::optional<double> matchRate;
    /// As `NodeType::summaryOf` gives it, once the run has succeeded.
    std::string summary;
};

/// Runs the flow, or a part of it, and tells how that is going.
class Runner : public QObject {
    Q_OBJECT
public:
    explicit Runner(Workspace& workspace);

    /// `rowsReady` will give the first rows at `tap`. `parameters` take the place of the flow's defaults.
    void run(const std::optional<PortName>& tap, const Json& parameters = {});
    /// Reads all rows as far as `tap`, and writes nothing.
    void runTo(const PortName& tap, const Json& parameters = {});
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
    void rowsReady(const rowflow::PortName& tap, const rowflow::ShownRowsPtr& rows);

private:
    void start(const RunOptions& options, const Json& parameters);
    void poll();
    void setCounts(const std::vector<NodeCounts>& counts);
    void finish(const RunReport& report, bool dryRun, const std::vector<Finding>& leftOut = {});
    void forget();

    Workspace& workspace_;
    LatestJob job_;
    QTimer poller_;
    bool running_ = false;
    /// The flow was edited since the run began.
    bool outdated_ = false;
    std::shared_ptr<const Plan> plan_;
    std::vector<bool> takesPart_;
    std::vector<NodeFigures> figures_;
    std::vector<Finding> findings_;
    std::optional<RunStatus> outcome_;
    QString status_;
    std::optional<double> fraction_;
};

}
