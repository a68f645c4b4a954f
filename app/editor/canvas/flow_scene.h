#pragma once

#include "app/editor/canvas/group_item.h"
#include "app/editor/canvas/note_item.h"
#include "app/editor/canvas/wire_item.h"
#include "app/editor/jobs/runner.h"
#include "app/editor/model/tidy_layout.h"

#include <QGraphicsScene>

namespace rowflow {

/// Keeps an item for each node, wire and note of the open flow. It changes the flow only in `commitMoves`.
class FlowScene : public QGraphicsScene {
public:
    FlowScene(OpenFlow& flow, QObject* parent);
    ~FlowScene() override;

    const std::map<std::string, NodeItem*>& nodes() const { return nodes_; }
    const std::map<Edge, WireItem*>& wires() const { return wires_; }
    const std::vector<NoteItem*>& notes() const { return notes_; }
    const std::vector<GroupItem*>& groups() const { return groups_; }
    /// The one that was picked by its label, or null.
    GroupItem* selectedGroup() const;

    Selection selection() const;
    void select(const Selection& selection);
    /// Null unless exactly one item is selected, and is an `Item`.
    template <class Item>
    Item* soleSelected() const {
        const QList<QGraphicsItem*> selected = selectedItems();
        return selected.size() == 1 ? qgraphicsitem_cast<Item*>(selected.front()) : nullptr;
    }

    NodeItem* nodeAt(QPointF point) const;
    std::optional<PortEnd> portAt(QPointF point) const;
    const ShownPort& portOf(const PortEnd& end) const;
    QPointF centreOf(const PortEnd& end) const;
    QRectF contentRect() const { return boundsOf(flow_.document(), flow_.registry); }

    /// The wire under `area` that the node could be spliced into.
    std::optional<Edge> spliceTarget(const NodeEntry& node, const QRectF& area) const;
    void markWire(const std::optional<Edge>& edge);
    /// Makes one undo step of where items were dragged to, and of splicing the selected node.
    void commitMoves(const std::optional<Edge>& spliceInto);

    void showFigures(const std::vector<NodeFigures>& figures);
    void showFindings(const std::vector<Finding>& findings);
    void showWatched(const std::optional<PortEnd>& port);

private:
    void follow();
    void followNodes();
    void followWires();
    void followGroups();
    void placeWire(WireItem& wire) const;

    OpenFlow& flow_;
    std::map<std::string, NodeItem*> nodes_;
    std::map<Edge, WireItem*> wires_;
    std::multimap<std::string, WireItem*> wiresOfNode_;
    std::vector<NoteItem*> notes_;
    std::vector<GroupItem*> groups_;
};

}
