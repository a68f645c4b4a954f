#pragma once

#include "app/editor/diagnosis/diagnosis_pane.h"
#include "app/editor/diagnosis/suggestion_bar.h"
#include "app/editor/jobs/runner.h"
#include "app/editor/panels/data_pane.h"

#include <QTabWidget>
#include <QTreeWidget>

namespace rowflow {

/// The tabs under the canvas: the watched port's rows, the problems, and the figures of a run.
class ResultsPanel : public QTabWidget {
    Q_OBJECT
public:
    enum Tab { Data, Problems, Figures, Misses };

    ResultsPanel(Workspace& workspace, Previewer& previewer, const Runner& runner);

    DataPane* const data;
    DiagnosisPane* const diagnosis;

    /// Those of the flow as it stands, and then those of the last run.
    const std::vector<Finding>& findings() const { return findings_; }
    void focusTab(Tab tab);

signals:
    void findingsChanged();
    void nodeChosen(const std::string& node);
    void settingChosen(const std::string& node, const std::string& setting);

private:
    struct Table {
        QStackedWidget* pages;
        QTreeWidget* tree;
    };

    Table addTable(const QString& title, const QStringList& headings, const QString& whenEmpty);
    void showWatched();
    void suggestKeys();
    void showFindings();
    void showFigures();
    void applyRemedy(const Remedy& remedy);

    OpenFlow& flow_;
    Previewer& previewer_;
    const Runner& runner_;
    SuggestionBar* suggestions_;
    Table problems_{};
    Table figures_{};
    std::vector<Finding> findings_;
};

}
