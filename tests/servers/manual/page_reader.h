#pragma once

#include "tests/servers/manual/manual_page.h"
#include "tests/servers/manual/page_shell.h"
#include "tests/servers/manual/stand_ins.h"

namespace rowflow::test {

/// Follows the examples of one page in their order, as tests/README.md describes.
class PageReader {
public:
    explicit PageReader(const StandIns& standIns);

    /// Throws if the example does not hold, or is of no known kind.
    void follow(const ManualExample& example);
    /// The files that the page had its reader save, and that no later example has named.
    const QStringList& unusedFiles() const { return unusedFiles_; }

private:
    void followCommands(const QString& text, bool showsOutput);
    void checkWithoutRunning(const QString& text);
    void followJson(const QString& text);
    void followMembers(const Json& members);
    void followProtocol(const Json& line);
    void runNodes(std::vector<Json> nodes);
    void runFlow(Json flow);

    const StandIns& standIns_;
    PageShell shell_;
    /// What the page has declared so far, without nodes.
    Json flow_;
    /// The rows of the last nodes, as CSV.
    QString lastRows_;
    /// The lines for a plugin's program so far.
    QString sentLines_;
    QStringList unusedFiles_;
};

}
