#pragma once

#include "app/editor/forms/record_field.h"

#include <QDialog>
#include <QLineEdit>
#include <QListWidget>
#include <QPushButton>
#include <QStackedWidget>

namespace rowflow {

/// Adds, changes, tests and removes the connections of a copy of the flow.
class ConnectionsDialog : public QDialog {
    Q_OBJECT
public:
    ConnectionsDialog(Workspace& workspace, const FlowDocument& flow, const std::string& start,
                      QWidget* parent);
    ~ConnectionsDialog() override;

    const FlowDocument& flow() const { return context_.flow; }
    /// The id of the connection that is on show, if any.
    const std::string& current() const { return context_.owner; }

    /// Hands the passwords that were typed to the keychain.
    void accept() override;

private:
    QWidget* makeSide();
    QWidget* makeChoices();
    QWidget* makeDetails();
    void add(const ConnectionType& type);
    void removeCurrent();
    bool renameCurrent();
    void list(const std::string& selected);
    void showConnection();
    void test();
    void say(const QString& text, const char* role);

    Workspace& workspace_;
    FormContext context_;
    QListWidget* list_ = new QListWidget;
    QStackedWidget* pages_ = new QStackedWidget;
    QLineEdit* name_ = new QLineEdit;
    QPushButton* remove_ = nullptr;
    QLabel* summary_;
    QLabel* verdict_;
    QBoxLayout* formSlot_ = nullptr;
    RecordField* form_ = nullptr;
    LatestJob job_;
};

}
