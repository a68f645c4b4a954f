#pragma once

#include "app/editor/forms/entries_dialog.h"

namespace rowflow {

/// Adds, changes, tests and removes the connections of a copy of the flow.
class ConnectionsDialog : public EntriesDialog {
    Q_OBJECT
public:
    ConnectionsDialog(Workspace& workspace, const FlowDocument& flow, const std::string& start,
                      QWidget* parent);

private:
    static Subject subjectOf(const Registry& registry);
    void entryChanged() override { job_.drop(); }
    void test();

    LatestJob job_;
};

}
