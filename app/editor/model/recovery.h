#pragma once

#include "app/editor/model/open_flow.h"

#include <QLockFile>
#include <QThreadPool>
#include <QTimer>

namespace rowflow {

/// Keeps a copy of unsaved work, and finds the copies that a crash left behind.
class Recovery : public QObject {
public:
    struct Leftover {
        QString file;
        /// The name of the flow's own file, or "Untitled".
        QString title;
    };

    explicit Recovery(OpenFlow& flow);
    /// An orderly end leaves nothing to recover.
    ~Recovery() override;

    /// The newest copy whose editor no longer runs.
    std::optional<Leftover> findLeftover() const;
    /// Throws an Error if the copy is damaged.
    void restore(const Leftover& leftover);
    static void discard(const Leftover& leftover);

private:
    void keep();

    OpenFlow& flow_;
    QString file_;
    QLockFile lock_;
    QTimer timer_;
    /// One thread, so that writing and removing keep their order.
    QThreadPool writer_;
};

}
