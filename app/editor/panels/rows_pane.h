#pragma once

#include "app/editor/look/controls.h"
#include "app/editor/model/node_shape.h"
#include "app/editor/panels/rows_table.h"

#include <QStackedWidget>
#include <QTabBar>
#include <QTimer>

namespace rowflow {

/// The rows at one port of a node, with a tab for each of its ports.
class RowsPane : public QFrame {
    Q_OBJECT
public:
    RowsPane();

    void setTitle(const QString& title);
    /// Opens on `wanted` if the node has that port, and else on the port that stands for the node.
    void showPorts(const std::string& node, const NodeShape& shape, const std::optional<PortEnd>& wanted);
    std::optional<PortEnd> port() const;

    /// If they take more than a moment, the pane says that it is waiting.
    void expectRows();
    void showRows(const ShownRowsPtr& rows);
    const ShownRows& rows() const { return *rows_; }

signals:
    void portChosen();

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    /// Beside the tabs, or under them where it would be cut off.
    void placeSummary();

    QWidget* header_;
    QGridLayout* headerGrid_;
    QLabel* title_;
    QTabBar* tabs_;
    ElidedLabel* summary_;
    QLabel* warnings_;
    QStackedWidget* pages_;
    RowsTable* table_;
    QLabel* obstacle_;
    QTimer patience_;
    std::vector<PortEnd> ports_;
    std::optional<PortEnd> portOfRows_;
    ShownRowsPtr rows_ = noRows({});
};

}
