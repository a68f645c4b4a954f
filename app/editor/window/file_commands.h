#pragma once

#include "app/editor/model/open_flow.h"

#include <QMenu>

namespace rowflow {

/// New, open and save, with the questions that keep work from being lost.
class FileCommands : public QObject {
public:
    using Next = std::function<void()>;

    FileCommands(OpenFlow& flow, QWidget* window, std::function<void(const QString& path)> open);

    QAction* newFlow;
    QAction* openFlow;
    QMenu* recent;
    QAction* save;
    QAction* saveAs;

    /// Calls `next` once there is no unsaved work, or the user has given it up.
    void whenSafeToLeave(const Next& next);

private:
    void chooseAndOpen();
    void saveThen(const Next& next);
    void chooseAndSave(const Next& next);
    void write(const QString& path, const Next& next);
    QString startFolder() const;

    OpenFlow& flow_;
    QWidget* window_;
    std::function<void(const QString&)> open_;
};

}
