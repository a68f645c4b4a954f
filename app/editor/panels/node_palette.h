#pragma once

#include "app/editor/model/open_flow.h"

#include <QListWidget>

namespace rowflow {

/// The node types by category, and the other flows of the folder, to search and to drag onto the canvas.
class NodePalette : public QWidget {
    Q_OBJECT
public:
    explicit NodePalette(const OpenFlow& flow);

signals:
    /// By Enter or a double click.
    void chosen(const rowflow::NodeType& type);

private:
    void fill(const QString& query);
    void choose(const QListWidgetItem* item);

    const OpenFlow& flow_;
    std::vector<const NodeType*> types_;
    QListWidget* list_;
};

}
