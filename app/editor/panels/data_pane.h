#pragma once

#include "app/editor/grid/chart_pane.h"
#include "app/editor/grid/profile_pane.h"
#include "app/editor/jobs/previewer.h"
#include "app/editor/panels/rows_pane.h"
#include "app/editor/panels/step_commands.h"

namespace rowflow {

/// The rows of the watched port, with the tools to search, profile, chart and export them.
class DataPane : public QWidget {
    Q_OBJECT
public:
    DataPane(Workspace& workspace, Previewer& previewer);
    ~DataPane() override;

    RowsPane* const rows;
    StepCommands* const steps;

    void focusSearch();
    /// In the background.
    void exportTo(const QString& path);

private:
    void addTools();
    void addToMenu(QMenu* menu, QPoint cell);
    void showSide(QWidget* side);
    void followColumn();
    void followTable();
    void askForCondition(size_t column);
    void chooseExport();

    Workspace& workspace_;
    Previewer& previewer_;
    QLineEdit* search_ = new QLineEdit;
    QTimer typing_;
    ProfilePane* profile_;
    ChartPane* chart_;
    std::map<QWidget*, QToolButton*> sideButtons_;
    QToolButton* export_ = nullptr;
    QToolButton* write_ = nullptr;
    LatestJob exportJob_;
};

}
