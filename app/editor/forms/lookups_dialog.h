#pragma once

#include "app/editor/forms/entries_dialog.h"
#include "app/editor/forms/lookup_preview.h"

namespace rowflow {

/// Edits the named lookups of a copy of the flow, beside the entries that each gives.
class LookupsDialog : public EntriesDialog {
    Q_OBJECT
public:
    LookupsDialog(Workspace& workspace, QWidget* parent);

    void accept() override;

private:
    static Subject subjectOf(const Registry& registry);
    QWidget* makeOwnFields(Settings& settings) override;
    void entryChanged() override;
    void analyse();
    void editServer();
    void showServer();

    LookupPreview* preview_ = new LookupPreview(workspace.flow.registry);
    ElidedLabel* server_ = new ElidedLabel("muted");
    QTimer pause_;
    LatestJob job_;
};

}
