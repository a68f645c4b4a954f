#pragma once

#include "runtime/plan/registry.h"

#include <QListWidget>

namespace rowflow {

/// The node types by category, to search and to drag onto the canvas.
class NodePalette : public QWidget {
    Q_OBJECT
public:
    explicit NodePalette(const Registry& registry);

signals:
    /// By Enter or a double click.
    void chosen(const rowflow::NodeType& type);

private:
    void fill(const QString& query);
    void choose(const QListWidgetItem* item);

    const Registry& registry_;
    QListWidget* list_;
};

}
