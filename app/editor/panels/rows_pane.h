#pragma once

#include "app/editor/grid/rows_grid.h"
#include "app/editor/look/controls.h"
#include "app/editor/model/node_shape.h"
#include "app/editor/panels/banner.h"
#include "app/editor/panels/finding_list.h"

#include <QMenu>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabBar>
#include <QTimer>

namespace rowflow {

/// The rows at one port of a node, with a tab for each of its ports.
class RowsPane : public QFrame {
    Q_OBJECT
public:
    /// `makeSteps` turns the arrangement into nodes, where that is possible.
    explicit RowsPane(const Registry& registry, const Callback& makeSteps = {});
    ~RowsPane() override;

    TableState table;
    RowsGrid* const grid;
    FindingList* const findings;
    /// From 0 to 1, how far the rows that are expected have come. May be unset.
    std::function<std::optional<double>()> progress;

    void setTitle(const QString& title);
    /// Opens on `wanted` if the node has that port, and else on the port that stands for the node.
    void showPorts(const std::string& node, const NodeShape& shape, const std::optional<PortEnd>& wanted);
    std::optional<PortEnd> port() const;

    /// If they take more than a moment, the pane says that it is waiting.
    void expectRows();
    void showRows(const ShownRowsPtr& rows);
    const ShownRows& rows() const { return table.rows(); }
    /// Under the rows.
    void say(const QString& text, bool isWarning = false);

    /// At the right end of the heading.
    void addTool(QWidget* tool);
    /// Right of the rows.
    void addSide(QWidget* side);

signals:
    void portChosen();
    /// The user has agreed to `ShownRows::cost`.
    void allRowsWanted();
    /// The menu of a cell or a header is about to open, and may be added to.
    void menuOpening(QMenu* menu, QPoint cell);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    /// Beside the tabs, or under them where it would be cut off.
    void placeSummary();
    void addCommands();
    void showProgress();
    void showFindings();
    void describeSelection();
    void copy(bool withNames);
    void showMenu(QPoint cell, QPoint globalPosition);

    QWidget* header_;
    QGridLayout* headerGrid_;
    QBoxLayout* tools_;
    QLabel* title_;
    QTabBar* tabs_;
    ElidedLabel* summary_;
    Banner* cost_;
    QStackedWidget* pages_;
    QSplitter* halves_;
    QLabel* obstacle_;
    ElidedLabel* said_;
    ElidedLabel* selected_;
    QList<QAction*> copyActions_;
    QTimer ticks_;
    bool isExpecting_ = false;
    std::vector<PortEnd> ports_;
    std::optional<PortEnd> portOfRows_;
    LatestJob selectionJob_;
    LatestJob copyJob_;
};

}
