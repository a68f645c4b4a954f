#include "app/editor/window/key_list.h"

#include "app/editor/look/controls.h"

#include <QDialog>
#include <QHeaderView>
#include <QMenuBar>
#include <QTreeWidget>

namespace rowflow {

void showKeyList(QMenuBar& menus) {
    static const QList<QStringList> gestures{
        {"Pan", "Space and drag, middle button, wheel, Ctrl+arrows"},
        {"Zoom", "Ctrl+wheel"},
        {"Select the next node", "Arrows"},
        {"Move the selection", "Drag, Shift+arrows"},
        {"Add a node behind a port", "Drag from the port to the empty canvas"},
        {"Put a node into a wire", "Drop it on the wire, or double-click the wire"},
        {"Show the rows of a port or a wire", "Click it"},
        {"Complete an expression", "Ctrl+Space"}};
    auto* tree = new QTreeWidget;
    tree->setRootIsDecorated(false);
    tree->setHeaderLabels({"To", "Use"});
    tree->header()->setSectionResizeMode(0, QHeaderView::ResizeToContents);
    for (const QStringList& gesture : gestures)
        new QTreeWidgetItem(tree, gesture);
    for (const QAction* menu : menus.actions()) {
        for (const QAction* action : menu->menu()->actions()) {
            if (!action->shortcut().isEmpty())
                new QTreeWidgetItem(tree,
                                    {action->text().remove('&').remove("…"),
                                     QKeySequence::listToString(action->shortcuts(), QKeySequence::NativeText)
                                         .replace("; ", ", ")});
        }
    }
    auto* dialog = new QDialog(menus.window());
    dialog->setWindowTitle("Keys and gestures");
    dialog->resize(620, 600);
    makeLayout<QVBoxLayout>(dialog)->addWidget(tree);
    openDialog(dialog, {});
}

}
