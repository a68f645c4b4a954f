#pragma once

#include "app/editor/model/open_flow.h"

#include <QMenu>

namespace rowflow {

/// New, open and save, with the questions that keep work from being lost.
class FileCommands : public QObject {
public:
    using Next = std::function<void()>;

    FileCommands(OpenFlow& flow, QWidget* window);

    QAction* newFlow;
    QAction* openFlow;
    QMenu* recent;
    QAction* save;
    QAction* saveAs;

    /// A data file goes to `startFrom`, once it is safe to leave the flow.
    void open(const QString& path);
    std::function<void(const QStringList& dataFiles)> startFrom;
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
};

}
