#include "app/editor/canvas/flow_scene.h"

#include "analysis/diagnosis.h"
#include "app/editor/model/inner_types.h"
#include "app/editor/model/setting_values.h"
#include "app/editor/model/wording.h"
#include "runtime/plan/disabled_nodes.h"

namespace rowflow {
namespace {

QString subtitleOf(const NodeEntry& node, const NodeType* type, const Json& parameters) {
    if (!type)
        return "Unknown type: " + toQt(node.type);
    QString gist = toQt(gistOf(node, *type)).left(200).simplified();
    for (const auto& [name, value] : parameters.members()) {
        if (!value.isNull())
            gist.replace(toQt("${param:" + name + '}'), toQt(value.text()));
    }
    if (node.shownName().starts_with(type->title))
        return gist.isEmpty() ? "Double-click to set up" : gist;
    return toQt(type->title) + (gist.isEmpty() ? "" : " · " + gist);
}

template <class Key, class Item, class IsGone>
void deleteItems(std::map<Key, Item*>& items, IsGone isGone) {
    for (auto entry = items.begin(); entry != items.end();) {
        if (!isGone(entry->first)) {
            ++entry;
            continue;
        }
        delete entry->second;
        entry = items.erase(entry);
    }
}

}

FlowScene::FlowScene(OpenFlow& flow, QObject* parent) : QGraphicsScene(parent), flow_(flow) {
    // Items move all the time, and a flow has too few of them for an index to pay.
    setItemIndexMethod(NoIndex);
    connect(&flow, &OpenFlow::changed, this, &FlowScene::follow);
    connect(&flow, &OpenFlow::replaced, this, &FlowScene::clearSelection);
    follow();
}

FlowScene::~FlowScene() {
    blockSignals(true);
}

void FlowScene::follow() {
    const qsizetype selected = selectedItems().size();
    {
        const QSignalBlocker halfDone(this);
        wiresOfNode_.clear();
        followNodes();
        followWires();
        followGroups();
        const std::vector<Note>& notes = flow_.document().notes;
        const bool renumbered = notes.size() < notes_.size();
        for (; notes_.size() > (renumbered ? 0 : notes.size()); notes_.pop_back())
            delete notes_.back();
        for (size_t i = 0; i < notes.size(); ++i) {
            if (i == notes_.size())
                addItem(notes_.emplace_back(new NoteItem(i)));
            notes_[i]->setNote(notes[i]);
        }
    }
    constexpr double room = 20'000;
    setSceneRect(sceneRect() | contentRect().adjusted(-room, -room, room, room));
    if (selectedItems().size() != selected)
        emit selectionChanged();
}

void FlowScene::followNodes() {
    const std::map<std::string, NodeShape> shapes = shapesOf(flow_.document(), flow_.registry);
    const FlowDocument enabled = withoutDisabledNodes(flow_.document(), flow_.registry);
    const bool hasDisabled = enabled.nodes.size() < flow_.document().nodes.size();
    deleteItems(nodes_, [&](const std::string& id) { return !shapes.contains(id); });
    for (const NodeEntry& node : flow_.document().nodes) {
        NodeItem*& item = nodes_[node.id];
        if (!item) {
            addItem(item = new NodeItem(node.id));
            item->moved = [this, id = node.id] {
                for (auto [wire, last] = wiresOfNode_.equal_range(id); wire != last; ++wire)
                    placeWire(*wire->second);
            };
        }
        item->setPos(positionOf(node));
        item->restyle([&](NodeItem::Look& look) {
            look.type = typeOfNode(flow_.document(), node, flow_.registry);
            look.name = toQt(node.shownName());
            look.isLeftOut = hasDisabled && !enabled.findNode(node.id);
            look.subtitle =
                node.isDisabled ? "Disabled" : subtitleOf(node, look.type, flow_.document().parameters);
            look.shape = shapes.at(node.id);
        });
    }
}

void FlowScene::followWires() {
    std::map<Edge, PortKind> kinds;
    for (const Edge& edge : flow_.document().edges) {
        if (nodes_.contains(edge.from.node) && nodes_.contains(edge.to.node))
            kinds[edge] = portOf({edge.from}).kind;
    }
    deleteItems(wires_,
                [&](const Edge& edge) { return !kinds.contains(edge) || kinds[edge] != wires_[edge]->kind; });
    for (const auto& [edge, kind] : kinds) {
        WireItem*& item = wires_[edge];
        if (!item)
            addItem(item = new WireItem(edge, kind));
        wiresOfNode_.insert({{edge.from.node, item}, {edge.to.node, item}});
        placeWire(*item);
    }
}

void FlowScene::followGroups() {
    const std::vector<Group>& groups = flow_.document().groups;
    for (; groups_.size() > groups.size(); groups_.pop_back())
        delete groups_.back();
    for (size_t index = 0; index < groups.size(); ++index) {
        if (index == groups_.size())
            addItem(groups_.emplace_back(new GroupItem(index)));
        QRectF cards;
        for (const std::string& id : groups[index].nodes)
            cards |= nodes_.contains(id) ? nodes_.at(id)->cardRect() : QRectF();
        groups_[index]->setGroup(toQt(groups[index].label), cards);
        // Qt then drags them with it.
        groups_[index]->pressed = [this, members = groups[index].nodes] {
            for (const auto& [id, item] : nodes_)
                item->setSelected(item->isSelected() || std::ranges::count(members, id) > 0);
        };
    }
}

GroupItem* FlowScene::selectedGroup() const {
    const auto found = std::ranges::find_if(groups_, &GroupItem::isSelected);
    return found == groups_.end() ? nullptr : *found;
}

void FlowScene::placeWire(WireItem& wire) const {
    wire.setEnds(centreOf({wire.edge.from}), centreOf({wire.edge.to, true}));
}

Selection FlowScene::selection() const {
    Selection selection;
    for (QGraphicsItem* item : selectedItems()) {
        if (const auto* node = qgraphicsitem_cast<NodeItem*>(item))
            selection.nodes.insert(node->id);
        else if (const auto* wire = qgraphicsitem_cast<WireItem*>(item))
            selection.edges.insert(wire->edge);
        else if (const auto* note = qgraphicsitem_cast<NoteItem*>(item))
            selection.notes.insert(note->index);
    }
    return selection;
}

void FlowScene::select(const Selection& selection) {
    {
        const QSignalBlocker oneSignal(this);
        for (const auto& [id, item] : nodes_)
            item->setSelected(selection.nodes.contains(id));
        for (const auto& [edge, item] : wires_)
            item->setSelected(selection.edges.contains(edge));
        for (NoteItem* item : notes_)
            item->setSelected(selection.notes.contains(item->index));
        for (GroupItem* item : groups_)
            item->setSelected(false);
    }
    emit selectionChanged();
}

NodeItem* FlowScene::nodeAt(QPointF point) const {
    for (QGraphicsItem* item : items(point)) {
        if (auto* node = qgraphicsitem_cast<NodeItem*>(item))
            return node;
    }
    return nullptr;
}

std::optional<PortEnd> FlowScene::portAt(QPointF point) const {
    const NodeItem* node = nodeAt(point);
    const ShownPort* port = node ? node->portAt(point) : nullptr;
    return port ? std::optional(node->endOf(*port)) : std::nullopt;
}

const ShownPort& FlowScene::portOf(const PortEnd& end) const {
    return *nodes_.at(end.name.node)->look().shape.find(end.name.port, end.isInput);
}

QPointF FlowScene::centreOf(const PortEnd& end) const {
    return nodes_.at(end.name.node)->pos() + portOf(end).centre();
}

std::optional<Edge> FlowScene::spliceTarget(const NodeEntry& node, const QRectF& area) const {
    for (QGraphicsItem* item : items(area)) {
        const auto* wire = qgraphicsitem_cast<WireItem*>(item);
        if (wire && wires_.contains(wire->edge) &&
            canSplice(flow_.document(), flow_.registry, node, wire->edge))
            return wire->edge;
    }
    return std::nullopt;
}

void FlowScene::markWire(const std::optional<Edge>& edge) {
    for (const auto& [own, item] : wires_)
        item->setMarked(own == edge);
}

void FlowScene::commitMoves(const std::optional<Edge>& spliceInto) {
    flow_.edit(spliceInto ? "insert node" : "move", [&](FlowEdit& edit) {
        for (NodeEntry& node : edit.flow.nodes) {
            if (const NodeItem* item = nodes_.at(node.id); item->pos() != positionOf(node))
                node.position = Position{item->x(), item->y()};
        }
        for (const NoteItem* item : notes_) {
            Note& note = edit.flow.notes[item->index];
            if (item->isSelected())
                note = {
                    note.text, {item->x(), item->y()}, item->cardRect().width(), item->cardRect().height()};
        }
        if (const auto* node = soleSelected<NodeItem>(); node && spliceInto)
            edit.splice(node->id, *spliceInto);
    });
}

void FlowScene::showFigures(const std::vector<NodeFigures>& figures) {
    std::map<std::string_view, const NodeFigures*> byNode;
    for (const NodeFigures& node : figures)
        byNode[node.id] = &node;
    for (const auto& [id, item] : nodes_) {
        const NodeFigures* own = byNode[id];
        const std::optional<double> rate = own ? own->matchRate : std::nullopt;
        const bool isLink = rate && matchesKeys(*flow_.document().findNode(id), flow_.registry);
        item->restyle([&](NodeItem::Look& look) {
            const QString time = own && own->seconds ? durationText(*own->seconds) : QString();
            const QString matched = rate ? toQt(percentText(*rate)) + " matched" : QString();
            look.figures = time + (rate && !time.isEmpty() ? " · " : "") + matched;
            look.rate = isLink ? matched : QString();
            look.hasMisses = rate && *rate < 1;
        });
    }
    for (const auto& [edge, item] : wires_) {
        const NodeFigures* from = byNode[edge.from.node];
        const bool known = from && from->ports.contains(edge.from.port);
        item->setLabel(known ? groupedNumber(from->ports.at(edge.from.port)) : QString());
    }
}

void FlowScene::showFindings(const std::vector<Finding>& findings) {
    std::map<std::string_view, const Finding*> byNode;
    for (const Finding& finding : findings)
        byNode.emplace(finding.node, &finding);
    for (const auto& [id, item] : nodes_) {
        const Finding* finding = byNode[id];
        item->restyle([&](NodeItem::Look& look) {
            look.problem = finding ? finding->withSetting() : QString();
            look.problemIsWarning = finding && !finding->isFailure();
        });
    }
}

void FlowScene::showWatched(const std::optional<PortEnd>& port) {
    for (const auto& [id, item] : nodes_) {
        const std::optional<PortEnd> own = port && port->name.node == id ? port : std::nullopt;
        if (item->look().watched != own)
            item->restyle([&](NodeItem::Look& look) { look.watched = own; });
    }
}

}
