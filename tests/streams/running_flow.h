#pragma once

#include "tests/support/flow_folder.h"

#include <QProcess>

namespace rowflow::test {

/// A `flowrun` process. It is killed if it is still running in the end.
class RunningFlow {
public:
    /// `before` and `after` are the arguments around the flow's file.
    RunningFlow(const FlowFolder& folder, const FlowDocument& flow, const QStringList& before = {},
                const QStringList& after = {"--quiet"});
    ~RunningFlow() { kill(); }

    void write(std::string_view text);
    /// The next lines of standard output, or as many as came in time.
    std::string lines(int count);

    // Each waits for the end, and gives the exit status; or -1.
    int wait();
    int endInput();
    int terminate();
    void kill();

    std::string output() { return process_.readAllStandardOutput().toStdString(); }
    std::string errors() { return errors_ += process_.readAllStandardError().toStdString(); }

private:
    QProcess process_;
    std::string errors_;
};

/// Whether the condition came to hold within half a minute.
bool eventually(const std::function<bool()>& condition);

/// The rows of a query on ref.db; empty while it fails, as before a table is there.
std::string rowsOf(const FlowFolder& folder, const std::string& query);

}
