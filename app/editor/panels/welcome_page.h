#pragma once

#include "app/editor/look/entry_list.h"

#include <QLabel>

namespace rowflow {

/// The first screen: a new flow, the examples and the recent files.
class WelcomePage : public QFrame {
    Q_OBJECT
public:
    explicit WelcomePage(QString examplesFolder);

signals:
    void newWanted();
    void openWanted();
    void fileChosen(const QString& path);
    void exampleChosen(const QString& path);
    void filesDropped(const QStringList& paths);

protected:
    void showEvent(QShowEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    QString examplesFolder_;
    EntryList* examples_ = new EntryList;
    EntryList* recent_ = new EntryList;
    QLabel* noRecent_;
};

}
