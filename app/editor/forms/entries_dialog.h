#pragma once

#include "app/editor/forms/record_field.h"

#include <QDialog>
#include <QLineEdit>
#include <QListWidget>
#include <QPushButton>
#include <QStackedWidget>

namespace rowflow {

/// Adds, changes and removes the entries in one part of a copy of the flow, each a name with a type and its
/// settings.
class EntriesDialog : public QDialog {
    Q_OBJECT
public:
    ~EntriesDialog() override;

    const FlowDocument& flow() const { return context.flow; }
    /// The name of the entry that is on show, if any.
    const std::string& current() const { return context.owner; }

    /// Hands the passwords that were typed to the keychain.
    void accept() override;

protected:
    struct Kind {
        std::string type;
        std::string title;
        std::string summary;
        Settings settings;
        std::vector<std::string> fileExtensions;
    };

    struct Subject {
        Json FlowDocument::*part;
        /// Such as "connection".
        QString noun;
        QString iconName;
        /// Ends the help on an entry's name.
        std::string nameHelp;
        std::vector<Kind> kinds;
        /// Whatever uses the entry follows.
        void (FlowEdit::*rename)(const std::string& name, const std::string& newName);
    };

    EntriesDialog(Workspace& workspace, const FlowDocument& flow, Subject subject, QWidget* parent);

    /// Ends the construction: shows the entry of this name, or else the first.
    void startAt(const std::string& name);
    Json& entries() { return context.flow.*subject_.part; }
    /// Under the form.
    void say(const QString& text, const char* role);
    void list(const std::string& selected);

    /// May take settings out of those that the form will have, and give a widget that edits them.
    virtual QWidget* makeOwnFields(Settings& /*settings*/) { return nullptr; }
    /// Another entry is on show, or none, or its settings were edited.
    virtual void entryChanged() = 0;

    Workspace& workspace;
    FormContext context;
    /// Where a subclass adds to the dialog.
    QBoxLayout* underList = nullptr;
    QBoxLayout* underForm = nullptr;
    QBoxLayout* besideForm = nullptr;

private:
    QWidget* makeSide();
    QWidget* makeChoices();
    QWidget* makeDetails();
    void add(const Kind& kind);
    void removeCurrent();
    bool renameCurrent();
    void showEntry();
    void takeEdit(const std::vector<std::string>& keptKeys);

    const Subject subject_;
    QListWidget* list_ = new QListWidget;
    QStackedWidget* pages_ = new QStackedWidget;
    QLineEdit* name_ = new QLineEdit;
    QPushButton* remove_ = nullptr;
    QLabel* summary_;
    QLabel* verdict_;
    QBoxLayout* formSlot_ = nullptr;
    QWidget* ownFields_ = nullptr;
    RecordField* form_ = nullptr;
};

}
