#pragma once

#include "app/editor/jobs/lookup_facts.h"
#include "app/editor/panels/rows_pane.h"

namespace rowflow {

/// The first entries of a named lookup, under a line that says how many there are.
class LookupPreview : public QWidget {
public:
    explicit LookupPreview(const Registry& registry);

    /// Loads it in the background.
    void load(LookupQuestion question);
    /// In place of entries.
    void say(const QString& text);

private:
    void showEntries(const ShownRowsPtr& rows);

    ElidedLabel* summary_ = new ElidedLabel("muted");
    RowsPane* pane_;
    LatestJob job_;
};

}
