#pragma once

#include "tests/support/flow_folder.h"

#include <QProcess>

namespace rowflow::test {

/// The shell of someone who types a page's commands one after another. It has a home of its own, and starts
/// in ~/flows, which has the examples and the files in `data`. Its background jobs end with it.
class PageShell {
public:
    explicit PageShell(const QMap<QString, QString>& variables);
    PageShell(const PageShell&) = delete;
    PageShell& operator=(const PageShell&) = delete;
    ~PageShell();

    /// Gives all that the command prints. Throws unless it succeeds.
    QString run(const QString& command);
    /// Into the shell's working folder.
    void save(const QString& name, const QString& text);

    const FlowFolder home;

private:
    QProcess bash_;
    int commands_ = 0;
};

}
