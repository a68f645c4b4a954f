#include "app/editor/canvas/canvas_commands.h"

#include "analysis/diagnosis.h"
#include "app/editor/canvas/inline_editor.h"
#include "app/editor/forms/file_dialogs.h"
#include "app/editor/look/controls.h"
#include "app/editor/look/node_entry.h"
#include "app/editor/model/file_source.h"
#include "app/editor/model/flow_excerpt.h"
#include "app/editor/model/flow_files.h"
#include "app/editor/model/inner_types.h"
#include "app/editor/model/outside_reach.h"
#include "app/editor/model/own_flow.h"
#include "app/editor/model/setting_values.h"
#include "app/editor/model/tidy_layout.h"
#include "app/editor/model/wording.h"

#include <QApplication>
#include <QClipboard>
#include <QMenu>

namespace rowflow {
namespace {

bool areDisabled(const FlowDocument& flow, const std::set<std::string>& nodes) {
    return !nodes.empty() && std::ranges::all_of(flow.nodes, [&](const NodeEntry& node) {
        return node.isDisabled || !nodes.contains(node.id);
    });
}

}

CanvasCommands::CanvasCommands(Canvas& canvas, Workspace& workspace)
    : QObject(&canvas), canvas_(canvas), scene_(canvas.flowScene()), workspace_(workspace),
      flow_(workspace.flow) {
    createActions();
    enableActions();
    connect(&scene_, &QGraphicsScene::selectionChanged, this, &CanvasCommands::enableActions);
    connect(&flow_, &OpenFlow::changed, this, &CanvasCommands::enableActions);
    connect(&flow_, &OpenFlow::replaced, this, [this] { fileJob_.drop(); });
    connect(&canvas, &Canvas::searchWanted, this, &CanvasCommands::searchNodes);
    connect(&canvas, &Canvas::nodeDropped, this, &CanvasCommands::add);
    connect(&canvas, &Canvas::filesDropped, this, &CanvasCommands::addFiles);
    connect(&canvas, &Canvas::opened, this,
            [this] { selectedFlow().isEmpty() ? openSelected() : openFlow_->trigger(); });
    connect(&canvas, &Canvas::matchRateClicked, this, &CanvasCommands::diagnosisWanted);
    connect(&canvas, &Canvas::menuWanted, this, &CanvasCommands::showMenu);
}

void CanvasCommands::createActions() {
    const auto onCanvas = [&](const QString& text, const QList<QKeySequence>& keys, const Callback& act) {
        return addCommand(&canvas_, text, {}, keys, act, Qt::WidgetShortcut);
    };
    const auto anywhere = [&](const QString& text, const QString& iconName, const QKeySequence& key,
                              const Callback& act) {
        return addCommand(&canvas_, text, iconName, {key}, act);
    };
    addNode = addCommand(
        &canvas_, "Add &Node…", "add", {Qt::Key_Tab}, [this] { searchNodes(placementBySelection()); },
        Qt::WidgetShortcut);
    addNote = anywhere("Add N&ote", "note", Qt::CTRL | Qt::SHIFT | Qt::Key_N, [this] { addNoteAtHand(); });
    tidy = anywhere("&Tidy Layout", "tidy", Qt::CTRL | Qt::Key_L, [this] {
        flow_.edit("tidy layout", [](FlowEdit& edit) { tidyLayout(edit.flow, edit.registry); });
        canvas_.fitAll();
    });
    find = anywhere("&Find…", "search", Qt::CTRL | Qt::Key_F, [this] { offerNodes(); });
    removeDangling = onCanvas("Remove Wires to &Missing Nodes", {}, [this] {
        flow_.edit("remove wires", [](FlowEdit& edit) { edit.remove({.edges = danglingEdges(edit.flow)}); });
    });

    needSelection_ = {
        onCanvas("Cu&t", {Qt::CTRL | Qt::Key_X}, [this] { copy(), removeSelected(false); }),
        onCanvas("&Copy", {Qt::CTRL | Qt::Key_C}, [this] { copy(); }),
        anywhere("D&uplicate", {}, Qt::CTRL | Qt::Key_D, [this] { duplicate(); }),
        onCanvas("&Delete", {Qt::Key_Delete, Qt::Key_Backspace}, [this] { removeSelected(false); }),
        onCanvas("Delete and &Heal", {Qt::CTRL | Qt::Key_Delete}, [this] { removeSelected(true); })};
    clipboardActions = needSelection_;
    clipboardActions.insert(2, onCanvas("&Paste", {Qt::CTRL | Qt::Key_V}, [this] { paste(); }));
    clipboardActions << onCanvas("Select &All", {Qt::CTRL | Qt::Key_A}, [this] { selectAll(); });

    needOneItem_ = {onCanvas("&Configure…", {Qt::Key_Return, Qt::Key_Enter}, [this] { openSelected(); }),
                    anywhere("&Rename", {}, Qt::Key_F2, [this] { renameSelected(); })};
    needOneNode_ = {
        anywhere("&Wire To…", {}, Qt::CTRL | Qt::Key_K, [this] { offerWires(); }),
        anywhere("Remove a W&ire…", {}, Qt::CTRL | Qt::SHIFT | Qt::Key_K, [this] { offerCuts(); })};
    explainMisses_ = anywhere("Explain the &Misses", {}, Qt::Key_F8, [this] {
        if (const auto* node = scene_.soleSelected<NodeItem>())
            emit diagnosisWanted(node->id);
    });
    nodeActions = needOneItem_ + needOneNode_;
    disable_ = anywhere("Disabl&e", {}, Qt::CTRL | Qt::Key_E, [this] { toggleSelected(); });
    group_ = anywhere("&Group", {}, Qt::CTRL | Qt::Key_G, [this] { groupSelected(); });
    ungroup_ = anywhere("Ungrou&p", {}, Qt::CTRL | Qt::SHIFT | Qt::Key_G, [this] {
        flow_.edit("ungroup", [&](FlowEdit& edit) { edit.ungroup(scene_.selection().nodes); });
    });
    makeFlow_ = anywhere("Move to a &Flow of Its Own…", {}, Qt::CTRL | Qt::SHIFT | Qt::Key_M, [this] {
        chooseFileToSave(&canvas_, "Move the selection to a new flow",
                         pathText(flow_.folder() / (std::string("part") + flowSuffix)),
                         {QString("Flows (*%1)").arg(flowSuffix)},
                         [this](const QString& path) { moveSelectionTo(path); });
    });
    openFlow_ = anywhere("&Open Its Flow", {}, Qt::CTRL | Qt::Key_Return,
                         [this] { emit flowWanted(selectedFlow()); });
    nodeActions << explainMisses_ << disable_ << group_ << ungroup_ << makeFlow_ << openFlow_;
}

void CanvasCommands::enableActions() {
    const auto* oneNode = scene_.soleSelected<NodeItem>();
    const NodeEntry* entry = oneNode ? flow_.document().findNode(oneNode->id) : nullptr;
    explainMisses_->setEnabled(entry && matchesKeys(*entry, flow_.registry));
    for (QAction* action : needSelection_)
        action->setEnabled(!scene_.selectedItems().isEmpty());
    for (QAction* action : needOneItem_)
        action->setEnabled(oneNode || scene_.soleSelected<NoteItem>() || scene_.selectedGroup());
    for (QAction* action : needOneNode_)
        action->setEnabled(oneNode != nullptr);
    const std::set<std::string> nodes = scene_.selection().nodes;
    const auto isSelected = [&](const std::string& id) { return nodes.contains(id); };
    disable_->setEnabled(!nodes.empty());
    disable_->setText(areDisabled(flow_.document(), nodes) ? "&Enable" : "Disabl&e");
    group_->setEnabled(!nodes.empty());
    makeFlow_->setEnabled(!nodes.empty());
    openFlow_->setEnabled(!selectedFlow().isEmpty());
    ungroup_->setEnabled(std::ranges::any_of(flow_.document().groups, [&](const Group& group) {
        return std::ranges::any_of(group.nodes, isSelected);
    }));
    removeDangling->setVisible(!danglingEdges(flow_.document()).empty());
}

void CanvasCommands::showMenu(QPoint globalPosition) {
    auto* menu = new QMenu(&canvas_);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    for (const QList<QAction*>& group : {nodeActions, {addNode, addNote, tidy}, clipboardActions}) {
        menu->addSeparator();
        for (QAction* action : group) {
            if (action->isEnabled())
                menu->addAction(action);
        }
    }
    menu->popup(globalPosition);
}

void CanvasCommands::popUp(const QString& prompt, std::vector<ListEntry> entries,
                           std::optional<QPointF> scenePoint) {
    const bool inView = scenePoint && canvas_.visibleRect().contains(*scenePoint);
    const QPoint place = inView ? canvas_.mapFromScene(*scenePoint) : QPoint(canvas_.width() / 2 - 200, 24);
    openSearchPopup(&canvas_, canvas_.mapToGlobal(place), prompt, std::move(entries));
}

Placement CanvasCommands::placementBySelection() const {
    if (const auto* wire = scene_.soleSelected<WireItem>())
        return {wire->middle() - ShownPort{.isInput = true}.centre(), {}, wire->edge};
    const auto* node = scene_.soleSelected<NodeItem>();
    const ShownPort* output = node ? node->look().shape.mainPort(false) : nullptr;
    const Position place =
        freePlace(flow_.document(), flow_.registry,
                  output ? node->pos() + QPointF(NodeShape::pitch, 0) : canvas_.handyCorner());
    return {{place.x, place.y}, output ? std::optional(node->endOf(*output)) : std::nullopt};
}

bool CanvasCommands::fits(const NodeType& type, const Placement& placement) const {
    if (placement.spliceInto)
        return canSplice(flow_.document(), flow_.registry, newNodeOf(type), *placement.spliceInto);
    return !placement.from || fittingPort(type, *placement.from, scene_.portOf(*placement.from).kind);
}

void CanvasCommands::searchNodes(const Placement& placement) {
    std::vector<ListEntry> entries;
    for (const NodeType* type : offeredTypes(flow_.path().toStdString(), flow_.registry)) {
        if (fits(*type, placement))
            entries.push_back(entryFor(*type, [this, type, placement] { add(*type, placement); }));
    }
    const QString prompt =
        placement.spliceInto ? "Insert a node into the wire"
        : placement.from     ? QString(placement.from->isInput ? "Add a node before " : "Add a node after ") +
                               scene_.nodes().at(placement.from->name.node)->look().name
                         : "Add a node";
    popUp(prompt, std::move(entries), placement.corner);
}

void CanvasCommands::addNextToSelection(const NodeType& type) {
    if (!fits(type, placementBySelection()))
        scene_.clearSelection();
    add(type, placementBySelection());
}

void CanvasCommands::add(const NodeType& type, const Placement& placement) {
    std::string id;
    flow_.edit("add " + toQt(type.title), [&](FlowEdit& edit) {
        id = edit.add(type, snapped(placement.corner));
        if (placement.spliceInto)
            edit.splice(id, *placement.spliceInto);
        if (const std::optional<PortEnd>& from = placement.from)
            edit.wire(
                edgeBetween(*from, {id, fittingPort(type, *from, scene_.portOf(*from).kind).value_or("")}));
    });
    canvas_.goTo(id);
}

void CanvasCommands::addFiles(const QStringList& paths, QPointF corner) {
    if (paths.size() == 1 && paths.front().endsWith(flowSuffix))
        return emit flowWanted(paths.front());
    fileJob_.start(
        [this, paths, corner, registry = &flow_.registry,
         environment = workspace_.previewEnvironment()](const LatestJob::Ticket& ticket) {
            for (const QString& path : paths) {
                ticket.deliver(
                    [this, corner, source = sourceFor(path.toStdString(), *registry, environment)] {
                        std::string id;
                        flow_.edit("add file", [&](FlowEdit& edit) {
                            id = addSource(edit, source, freePlace(edit.flow, edit.registry, corner));
                        });
                        canvas_.goTo(id);
                    });
            }
        },
        [this](const QString& why) { canvas_.say(capitalised(why)); });
}

void CanvasCommands::addNoteAtHand() {
    flow_.edit("add note", [&](FlowEdit& edit) {
        edit.flow.notes.push_back({"", freePlace(edit.flow, edit.registry, canvas_.handyCorner())});
    });
    scene_.select({.notes = {scene_.notes().size() - 1}});
    renameSelected();
}

void CanvasCommands::openSelected() {
    if (const auto* node = scene_.soleSelected<NodeItem>())
        emit configureWanted(node->id);
    else
        renameSelected();
}

QString CanvasCommands::selectedFlow() const {
    const auto* item = scene_.soleSelected<NodeItem>();
    const NodeEntry* node = item ? flow_.document().findNode(item->id) : nullptr;
    const QString path =
        node ? toQt(innerFlowOf(flow_.document(), *node, flow_.registry).string()) : QString();
    return QFileInfo(path).isFile() ? path : QString();
}

void CanvasCommands::moveSelectionTo(const QString& path) {
    if (QFileInfo(path) == QFileInfo(flow_.path()) ||
        reachOf(flow_.document(), flow_.registry).flows.contains(path))
        return canvas_.say("That is this flow, or one that it uses. Choose another name.");
    const auto move = [this, path, selection = scene_.selection(),
                       shown = flow_.snapshot()](const Plan& plan) {
        if (shown != flow_.snapshot())
            return canvas_.say("The flow has changed meanwhile, so nothing was moved.");
        std::string id;
        flow_.edit("move to a flow", [&](FlowEdit& edit) {
            id = moveToOwnFlow(edit, selection, path.toStdString(), plan);
            if (flow_.isTrusted())
                rememberTrust(path, reachOf(reachOf(edit.flow, edit.registry).flows[path], edit.registry));
        });
        canvas_.goTo(id);
    };
    fileJob_.start(
        [move, flow = workspace_.flowToShow(), registry = &flow_.registry,
         environment = workspace_.previewEnvironment()](const LatestJob::Ticket& ticket) {
            ticket.deliver([move, plan = bindFlow(flow, *registry, environment)] { move(plan); });
        },
        [this](const QString& why) { canvas_.say(capitalised(why)); });
}

void CanvasCommands::renameSelected() {
    if (const GroupItem* group = scene_.selectedGroup()) {
        renameGroup(*group);
    } else if (const auto* node = scene_.soleSelected<NodeItem>()) {
        editInPlace(canvas_, node->nameRect(), node->look().name, false,
                    [this, id = node->id](const QString& name) {
                        flow_.edit("rename", [&](FlowEdit& edit) { edit.rename(id, name.toStdString()); });
                    });
    } else if (const auto* note = scene_.soleSelected<NoteItem>()) {
        editInPlace(canvas_, note->cardRect(), toQt(flow_.document().notes[note->index].text), true,
                    [this, index = note->index](const QString& text) {
                        flow_.edit("edit note", [&](FlowEdit& edit) {
                            if (index < edit.flow.notes.size())
                                edit.flow.notes[index].text = text.toStdString();
                        });
                    });
    }
}

void CanvasCommands::toggleSelected() {
    const std::set<std::string> nodes = scene_.selection().nodes;
    const bool enables = areDisabled(flow_.document(), nodes);
    flow_.edit(enables ? "enable" : "disable", [&](FlowEdit& edit) {
        for (const std::string& id : nodes)
            edit.flow.findNode(id)->isDisabled = !enables;
    });
}

void CanvasCommands::groupSelected() {
    flow_.edit("group", [&](FlowEdit& edit) { edit.group(scene_.selection().nodes, "Group"); });
    renameGroup(*scene_.groups().back());
}

void CanvasCommands::renameGroup(const GroupItem& group) {
    editInPlace(canvas_, group.labelRect(), toQt(flow_.document().groups[group.index].label), false,
                [this, index = group.index](const QString& label) {
                    flow_.edit("name the group", [&](FlowEdit& edit) {
                        if (index < edit.flow.groups.size())
                            edit.flow.groups[index].label = label.toStdString();
                    });
                });
}

void CanvasCommands::removeSelected(bool heal) {
    flow_.edit("delete", [&](FlowEdit& edit) { edit.remove(scene_.selection(), heal); });
}

void CanvasCommands::copy() {
    FlowDocument excerpt = excerptOf(flow_.document(), flow_.registry, scene_.selection());
    removeCredentials(excerpt, flow_.registry);
    rebasePaths(excerpt, flow_.registry, flow_.folder(), {});
    QApplication::clipboard()->setText(toQt(formatFlow(excerpt)));
}

void CanvasCommands::paste() {
    if (const QStringList files = copiedFiles(); !files.isEmpty())
        return addFiles(files, canvas_.handyCorner());
    FlowDocument excerpt;
    try {
        excerpt = parseFlow(Json::parse(QApplication::clipboard()->text().toStdString()));
    } catch (const Error&) {
        return canvas_.say("The clipboard holds no nodes and no file.");
    }
    rebasePaths(excerpt, flow_.registry, {}, flow_.folder());
    insert("paste", excerpt, canvas_.handyCorner());
}

void CanvasCommands::duplicate() {
    const FlowDocument excerpt = excerptOf(flow_.document(), flow_.registry, scene_.selection());
    insert("duplicate", excerpt, boundsOf(excerpt, flow_.registry).topLeft());
}

void CanvasCommands::insert(const QString& title, const FlowDocument& excerpt, QPointF corner) {
    const Position place =
        freePlace(flow_.document(), flow_.registry, corner,
                  boundsOf(excerpt, flow_.registry).size().expandedTo(NodeShape::usualSize()));
    Selection added;
    flow_.edit(title, [&](FlowEdit& edit) {
        added = insertExcerpt(edit, excerpt, {place.x, place.y});
        // Pasted text may come from anywhere, so what it reaches for needs the same consent as a file.
        if (reachOf(edit.flow, edit.registry).fingerprint !=
            reachOf(flow_.document(), edit.registry).fingerprint)
            flow_.setTrusted(false);
    });
    scene_.select(added);
    canvas_.reveal({{place.x, place.y}, NodeShape::usualSize()});
}

void CanvasCommands::selectAll() {
    Selection all;
    for (const auto& [id, node] : scene_.nodes())
        all.nodes.insert(id);
    for (const NoteItem* note : scene_.notes())
        all.notes.insert(note->index);
    scene_.select(all);
}

void CanvasCommands::offerWires() {
    const NodeItem& node = *scene_.soleSelected<NodeItem>();
    std::vector<ListEntry> entries;
    std::vector<ListEntry> replacements;
    for (const ShownPort& port : node.look().shape.ports) {
        if (port.isInput)
            continue;
        for (const PortEnd& taker : wireTakers(flow_.document(), flow_.registry, node.endOf(port))) {
            const Edge edge = edgeBetween(node.endOf(port), taker.name);
            const NodeItem::Look& target = scene_.nodes().at(taker.name.node)->look();
            if (scene_.wires().contains(edge))
                continue;
            const bool replaces = replacesWire(flow_.document(), flow_.registry, edge);
            (replaces ? replacements : entries)
                .push_back(
                    {.icon = nodeIcon(target.type),
                     .title = portLabel(port.name) + " → " + target.name,
                     .detail = "To its input \"" + toQt(taker.name.port) + '"' +
                               (replaces ? ", in place of the wire there" : ""),
                     .choose = [this,
                                edge] { flow_.edit("connect", [&](FlowEdit& edit) { edit.wire(edge); }); },
                     .isDestructive = replaces});
        }
    }
    std::ranges::move(replacements, std::back_inserter(entries));
    popUp("Wire " + node.look().name + " to…", std::move(entries), node.cardRect().bottomLeft());
}

void CanvasCommands::offerCuts() {
    const NodeItem& node = *scene_.soleSelected<NodeItem>();
    std::vector<ListEntry> entries;
    for (const auto& wire : scene_.wires()) {
        const Edge& edge = wire.first;
        if (edge.from.node == node.id || edge.to.node == node.id)
            entries.push_back({icon("remove"),
                               scene_.nodes().at(edge.from.node)->look().name + " → " +
                                   scene_.nodes().at(edge.to.node)->look().name,
                               toQt("From " + edge.from.port + " to " + edge.to.port), [this, edge] {
                                   flow_.edit("disconnect", [&](FlowEdit& edit) { edit.unwire(edge); });
                               }});
    }
    popUp("Remove a wire", std::move(entries), node.cardRect().bottomLeft());
}

void CanvasCommands::offerNodes() {
    std::vector<ListEntry> entries;
    for (const NodeEntry& node : flow_.document().nodes) {
        const NodeItem::Look& look = scene_.nodes().at(node.id)->look();
        entries.push_back({nodeIcon(look.type),
                           look.name,
                           look.subtitle,
                           [this, id = node.id] {
                               if (canvas_.zoom() < labelZoom)
                                   canvas_.setZoom(1);
                               canvas_.goTo(id);
                           },
                           {},
                           toQt(node.id + ' ' + node.type + ' ' + node.config.compact())});
    }
    for (NoteItem* note : scene_.notes()) {
        entries.push_back(
            {icon("note"), toQt(flow_.document().notes[note->index].text), "Note", [this, note] {
                 scene_.select({.notes = {note->index}});
                 canvas_.reveal(note->cardRect());
             }});
    }
    popUp("Find by name, type or setting", std::move(entries));
}

}
