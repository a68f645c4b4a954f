#pragma once

#include "app/editor/diagnosis/suggestion_bar.h"
#include "app/editor/forms/record_field.h"
#include "app/editor/panels/rows_pane.h"

#include <QDialog>
#include <QScrollArea>
#include <QTimer>

namespace rowflow {

/// One node's settings beside the rows that they would give. Accepting it is one undo step.
class ConfigureDialog : public QDialog {
    Q_OBJECT
public:
    /// `setting` is the place of the setting to start at, if any.
    ConfigureDialog(Workspace& workspace, const std::string& node, const std::string& setting,
                    QWidget* parent);
    ~ConfigureDialog() override;

    void accept() override;

private:
    QLayout* makeHeader();
    NodeEntry& node() { return *context_.flow.findNode(context_.owner); }
    void takeEdit();
    void showPorts();
    void analyse(bool asksServers = false);
    void applyRemedy(const Remedy& remedy);
    void editConnections(const std::string& id, const std::function<void(const std::string&)>& chosen);

    Workspace& workspace_;
    FormContext context_;
    const NodeType* type_;
    QLineEdit* name_;
    QLabel* refusal_;
    QScrollArea* scroll_;
    RecordField* form_;
    RowsPane* preview_;
    SuggestionBar* suggestions_;
    QTimer pause_;
    LatestJob job_;
};

}
