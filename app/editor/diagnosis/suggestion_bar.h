#pragma once

#include "analysis/diagnosis.h"
#include "app/editor/jobs/latest_job.h"
#include "app/editor/jobs/workspace.h"

#include <QBoxLayout>
#include <QFrame>

namespace rowflow {

/// Offers pairs of columns while a Lookup or Join has no keys, and is hidden otherwise.
class SuggestionBar : public QFrame {
    Q_OBJECT
public:
    explicit SuggestionBar(Workspace& workspace);

    /// A widget that holds this one above `content`.
    QWidget* above(QWidget* content);

    /// Looks for pairs off the GUI thread, unless nothing that they depend on has changed.
    void suggestFor(const FlowDocument& flow, const std::string& node, const TypedSecrets& typed = {});
    void showSuggestions(const std::string& node, const std::vector<KeySuggestion>& suggestions);

signals:
    /// `keys` is a value for the node's setting.
    void chosen(const std::string& node, const rowflow::Json& keys);

private:
    Workspace& workspace_;
    QWidget* offers_ = nullptr;
    std::optional<FlowDocument> askedAbout_;
    bool wasTrusted_ = false;
    LatestJob job_;
};

/// As one undo step.
void setKeys(OpenFlow& flow, const std::string& node, const Json& keys, const QString& title);

}
