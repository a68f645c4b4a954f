#pragma once

#include "app/editor/diagnosis/diagnosis_view.h"
#include "app/editor/diagnosis/suggestion_bar.h"

#include <QTimer>

namespace rowflow {

/// Diagnoses one Lookup or Join off the GUI thread, and again after each edit while it is on show.
class DiagnosisPane : public QFrame {
    Q_OBJECT
public:
    explicit DiagnosisPane(Workspace& workspace);
    ~DiagnosisPane() override;

    void explain(const std::string& node);
    /// For a change that is not in the flow.
    void refresh() { follow(true); }
    /// Null unless it is that of the flow as it stands.
    const std::shared_ptr<const Diagnosis>& diagnosis() const { return diagnosis_; }

signals:
    void said(const QString& message);

protected:
    void showEvent(QShowEvent* event) override;

private:
    QWidget* makeHeader();
    /// `isForced`: even if nothing that feeds the node has changed.
    void follow(bool isForced);
    void start(uint64_t requests);
    void finish(const std::shared_ptr<const Diagnosis>& diagnosis);
    void showOnly(const QString& message);
    void showProgress();
    void askForRequests();
    void chooseExport();
    void exportTo(const QString& path);

    Workspace& workspace_;
    std::string node_;
    /// What the last diagnosis began with. Absent where a new one is due.
    std::optional<FlowDocument> diagnosed_;
    bool wasTrusted_ = false;
    std::shared_ptr<const Diagnosis> diagnosis_;
    LatestJob job_;
    LatestJob exportJob_;
    std::shared_ptr<std::atomic<bool>> closed_ = std::make_shared<std::atomic<bool>>(false);
    QTimer poller_;

    QLabel* title_ = plainLabel({}, "strong");
    ElidedLabel* headline_ = new ElidedLabel("");
    QToolButton* allow_ = nullptr;
    QToolButton* again_ = nullptr;
    QWidget* header_;
    QLabel* notes_ = wrappedLabel({}, "caution");
    SuggestionBar* suggestions_;
    DiagnosisView* view_ = new DiagnosisView;
    QLabel* message_ = wrappedLabel({}, "muted");
};

}
