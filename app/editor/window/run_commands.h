#pragma once

#include "app/editor/jobs/runner.h"

#include <QAction>

namespace rowflow {

/// Run and stop, and the strip that shows how a run is going.
class RunCommands : public QObject {
public:
    RunCommands(Workspace& workspace, Previewer& previewer, Runner& runner, QWidget* window);

    QAction* run;
    QAction* runWithParameters;
    QAction* getAllRows;
    QAction* stop;
    QAction* refresh;

    /// The progress and the outcome, for the status bar.
    QWidget* makeStatus() const;
    /// Run, which turns into Stop while a run lasts.
    QWidget* makeButton() const;

private:
    /// First asks for trust and secrets, where the flow needs them.
    void whenAllowed(const std::function<void()>& start);
    /// The same, and then for the parameters if one has no default or `alwaysAsks`.
    void whenReady(bool alwaysAsks, const std::function<void()>& start);
    void enableActions();

    Workspace& workspace_;
    Previewer& previewer_;
    Runner& runner_;
    QWidget* window_;
};

}
