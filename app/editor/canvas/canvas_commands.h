#pragma once

#include "app/editor/canvas/canvas.h"
#include "app/editor/look/entry_list.h"

namespace rowflow {

/// The commands that edit the flow on the canvas, with their keys.
class CanvasCommands : public QObject {
    Q_OBJECT
public:
    CanvasCommands(Canvas& canvas, Workspace& workspace);

    // For menus and the tool bar.
    QList<QAction*> clipboardActions;
    QList<QAction*> nodeActions;
    QAction* addNode;
    QAction* addNote;
    QAction* tidy;
    QAction* find;
    QAction* removeDangling;

    /// Behind the selected node or in the selected wire, if it fits there.
    void addNextToSelection(const NodeType& type);

signals:
    void configureWanted(const std::string& node);
    void diagnosisWanted(const std::string& node);
    void flowWanted(const QString& path);

private:
    void createActions();
    void enableActions();
    void showMenu(QPoint globalPosition);
    void popUp(const QString& prompt, std::vector<ListEntry> entries, std::optional<QPointF> scenePoint = {});

    Placement placementBySelection() const;
    bool fits(const NodeType& type, const Placement& placement) const;
    void searchNodes(const Placement& placement);
    void add(const NodeType& type, const Placement& placement);
    void addFiles(const QStringList& paths, QPointF corner);
    void addNoteAtHand();

    void openSelected();
    /// The file of the flow that the one selected node uses, or empty.
    QString selectedFlow() const;
    void moveSelectionTo(const QString& path);
    void renameSelected();
    void toggleSelected();
    void groupSelected();
    void renameGroup(const GroupItem& group);
    void removeSelected(bool heal);
    void copy();
    void paste();
    void duplicate();
    void insert(const QString& title, const FlowDocument& excerpt, QPointF corner);
    void selectAll();
    void offerWires();
    void offerCuts();
    void offerNodes();

    Canvas& canvas_;
    FlowScene& scene_;
    Workspace& workspace_;
    OpenFlow& flow_;
    LatestJob fileJob_;
    QAction* explainMisses_ = nullptr;
    QAction* disable_ = nullptr;
    QAction* group_ = nullptr;
    QAction* makeFlow_ = nullptr;
    QAction* openFlow_ = nullptr;
    QAction* ungroup_ = nullptr;
    QList<QAction*> needSelection_;
    QList<QAction*> needOneItem_;
    QList<QAction*> needOneNode_;
};

}
