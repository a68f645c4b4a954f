#include "app/editor/window/flow_window.h"

#include "app/editor/look/icons.h"
#include "app/editor/model/flow_files.h"
#include "app/editor/model/wording.h"
#include "app/editor/window/key_list.h"
#include "app/editor/window/manual_window.h"
#include "app/editor/window/plugin_list.h"

#include <QActionGroup>
#include <QCoreApplication>
#include <QDialog>
#include <QFileInfo>
#include <QMenuBar>
#include <QStatusBar>
#include <QToolBar>

namespace rowflow {

FlowWindow::FlowWindow(FlowTabs& tabs, const Registry& registry, Keychain keychain,
                       const QString& examplesFolder, const PluginSurvey& plugins)
    : workspace(registry, std::move(keychain)), previewer(workspace), runner(workspace), tabs_(tabs),
      renames_(workspace), recovery_(workspace.flow),
      files_(workspace.flow, this, [&tabs](const QString& path) { tabs.open(path); }),
      runs_(workspace, previewer, runner, this), welcome_(new WelcomePage(examplesFolder)),
      workArea_(new WorkArea(workspace, previewer, runner)), pages_(new QStackedWidget),
      tools_(addToolBar("Tools")) {
    setWindowFlags(Qt::Widget);
    recoveryBanner_ =
        new Banner("warning", {{"Re&cover", [this] { recover(); }}, {"&Discard", [this] {
                                                                         Recovery::discard(leftover_);
                                                                         offerRecovery();
                                                                     }}});
    pages_->addWidget(welcome_);
    pages_->addWidget(workArea_);
    setCentralWidget(new QWidget);
    auto* column = makeLayout<QVBoxLayout>(centralWidget());
    column->addWidget(recoveryBanner_);
    addPluginBanner(*column, plugins);
    column->addWidget(pages_, 1);
    statusBar()->addWidget(runs_.makeStatus(), 1);
    statusBar()->setSizeGripEnabled(false);
    setContextMenuPolicy(Qt::NoContextMenu);
    addFileMenu();
    addEditMenu();
    addFlowMenu();
    addViewMenu();
    addHelpMenu(plugins);
    addTools();

    OpenFlow* flow = &workspace.flow;
    connect(flow, &OpenFlow::replaced, this, [this] { showPage(workArea_); });
    const auto open = [this](const QString& path) { tabs_.open(path); };
    connect(files_.newFlow, &QAction::triggered, this, [this] { tabs_.vacantPage().workspace.flow.clear(); });
    connect(workArea_->commands, &CanvasCommands::flowWanted, this, open);
    connect(welcome_, &WelcomePage::newWanted, files_.newFlow, &QAction::trigger);
    connect(welcome_, &WelcomePage::openWanted, files_.openFlow, &QAction::trigger);
    connect(welcome_, &WelcomePage::fileChosen, this, open);
    connect(welcome_, &WelcomePage::exampleChosen, this,
            [open](const QString& path) { open(ownCopyOf(path)); });
    connect(welcome_, &WelcomePage::filesDropped, this, &FlowWindow::startFrom);
    showPage(welcome_);
}

/// The widgets refer to the members, which would otherwise go first.
FlowWindow::~FlowWindow() {
    qDeleteAll(findChildren<QDialog*>(Qt::FindDirectChildrenOnly));
    delete centralWidget();
}

void FlowWindow::showPage(QWidget* page) {
    const bool editing = page == workArea_;
    pages_->setCurrentWidget(page);
    tools_->setVisible(editing);
    statusBar()->setVisible(editing);
    workArea_->setEnabled(editing);
    for (QAction* action : editingOnly_)
        action->setEnabled(editing);
    setFocusProxy(page);
    page->setFocus();
}

void FlowWindow::showWelcome() {
    workspace.flow.clear();
    showPage(welcome_);
}

void FlowWindow::startFrom(const QStringList& dataFiles) {
    // What the flow writes then goes beside its data.
    workspace.flow.clear(QFileInfo(dataFiles.front()).filesystemAbsolutePath());
    emit workArea_->canvas->filesDropped(dataFiles, {});
}

void FlowWindow::holdTabs(QWidget* tabs) {
    if (tabs->parentWidget() != centralWidget())
        static_cast<QBoxLayout*>(centralWidget()->layout())->insertWidget(0, tabs);
}

void FlowWindow::whenSafeToLeave(const Callback& next) {
    if (!runner.isRunning())
        return files_.whenSafeToLeave(next);
    showMessage(this, "The flow is still running", "A run that is stopped changes nothing.",
                {{"Stop the run", [this, next] {
                      if (!runner.isRunning())
                          return whenSafeToLeave(next);
                      connect(
                          &runner, &Runner::finished, this, [this, next] { whenSafeToLeave(next); },
                          Qt::SingleShotConnection);
                      runner.stop();
                  }}});
}

void FlowWindow::offerRecovery() {
    leftover_ = recovery_.findLeftover().value_or(Recovery::Leftover());
    recoveryBanner_->say(leftover_.file.isEmpty()
                             ? QString()
                             : "Rowflow did not close properly. It kept your unsaved work on " +
                                   leftover_.title + '.');
}

void FlowWindow::recover() {
    try {
        FlowWindow& page = tabs_.vacantPage();
        page.recovery_.restore(leftover_);
        recoveryBanner_->hide();
        page.offerRecovery();
    } catch (const Error& error) {
        showMessage(this, "The work cannot be recovered", toQt(error.what()));
    }
}

void FlowWindow::addFileMenu() {
    QMenu* menu = menuBar()->addMenu("&File");
    menu->addActions({files_.newFlow, files_.openFlow, files_.recent->menuAction()});
    menu->addSeparator();
    menu->addActions({files_.save, files_.saveAs});
    menu->addSeparator();
    QAction* closeFlow =
        addCommand(this, "&Close Flow", {}, {Qt::CTRL | Qt::Key_W}, [this] { tabs_.closePage(*this); });
    menu->addActions(
        {closeFlow, addCommand(this, "&Quit", {}, {Qt::CTRL | Qt::Key_Q}, [this] { window()->close(); })});
    editingOnly_ << files_.save << files_.saveAs << closeFlow;
}

void FlowWindow::addEditMenu() {
    QUndoStack* history = &workspace.flow.history();
    QAction* undo = addCommand(this, "&Undo", "undo", {Qt::CTRL | Qt::Key_Z}, [history] { history->undo(); });
    QAction* redo =
        addCommand(this, "&Redo", "redo", {Qt::CTRL | Qt::SHIFT | Qt::Key_Z, Qt::CTRL | Qt::Key_Y},
                   [history] { history->redo(); });
    const auto follow = [=] {
        undo->setEnabled(history->canUndo());
        undo->setText("&Undo " + history->undoText().replace('&', "&&"));
        redo->setEnabled(history->canRedo());
        redo->setText("&Redo " + history->redoText().replace('&', "&&"));
    };
    connect(history, &QUndoStack::indexChanged, this, follow);
    follow();
    historyActions_ = {undo, redo};

    const CanvasCommands& commands = *workArea_->commands;
    QMenu* menu = menuBar()->addMenu("&Edit");
    for (const QList<QAction*>& group :
         {historyActions_, commands.clipboardActions, commands.nodeActions, {commands.find}}) {
        menu->addSeparator();
        menu->addActions(group);
    }
    editingOnly_ << menu->menuAction();
}

void FlowWindow::addFlowMenu() {
    const CanvasCommands& commands = *workArea_->commands;
    connections_ = addCommand(this, "&Connections…", "connections", {Qt::CTRL | Qt::SHIFT | Qt::Key_O},
                              [this] { editConnections(workspace, this); });
    lookups_ = addCommand(this, "Named &Lookups…", "named", {Qt::CTRL | Qt::SHIFT | Qt::Key_L},
                          [this] { editLookups(workspace, this); });
    QAction* settings = addCommand(this, "Description and &Parameters…", {}, {},
                                   [this] { editFlowSettings(workspace, this); });
    QMenu* menu = menuBar()->addMenu("F&low");
    menu->addActions({runs_.run, runs_.runWithParameters, runs_.getAllRows, runs_.stop, runs_.refresh});
    menu->addSeparator();
    menu->addActions({commands.addNode, commands.addNote, commands.tidy, commands.removeDangling});
    menu->addSeparator();
    menu->addActions({connections_, lookups_, settings});
    menu->addAction("Make a &Test of These Rows…", this,
                    [this] { workArea_->results->data->steps->chooseTest(); });
    editingOnly_ << menu->menuAction() << connections_ << lookups_;
}

void FlowWindow::addViewMenu() {
    Canvas* canvas = workArea_->canvas;
    ResultsPanel* results = workArea_->results;
    QMenu* menu = menuBar()->addMenu("&View");
    const auto add = [&](const QString& text, const QList<QKeySequence>& keys, const Callback& act) {
        menu->addAction(editingOnly_.emplace_back(addCommand(this, text, {}, keys, act)));
        return editingOnly_.back();
    };
    add("Zoom &In", {Qt::CTRL | Qt::Key_Plus, Qt::CTRL | Qt::Key_Equal},
        [canvas] { canvas->setZoom(canvas->zoom() * 1.25); });
    add("Zoom &Out", {Qt::CTRL | Qt::Key_Minus}, [canvas] { canvas->setZoom(canvas->zoom() / 1.25); });
    add("&Actual Size", {Qt::CTRL | Qt::Key_0}, [canvas] { canvas->setZoom(1); });
    add("&Fit the Flow", {Qt::CTRL | Qt::Key_1}, [canvas] { canvas->fitAll(); });
    QAction* minimap = add("&Minimap", {Qt::CTRL | Qt::Key_M}, [] {});
    minimap->setCheckable(true);
    minimap->setChecked(true);
    connect(minimap, &QAction::toggled, canvas, &Canvas::setMinimapShown);
    menu->addSeparator();
    add("&Next Pane", {Qt::Key_F6}, [this] { workArea_->focusNextPane(); });
    add("&Data", {Qt::ALT | Qt::Key_1}, [results] { results->focusTab(ResultsPanel::Data); });
    add("S&earch the Rows", {Qt::CTRL | Qt::SHIFT | Qt::Key_F}, [results] {
        results->focusTab(ResultsPanel::Data);
        results->data->focusSearch();
    });
    add("&Problems", {Qt::ALT | Qt::Key_2}, [results] { results->focusTab(ResultsPanel::Problems); });
    add("&Run Figures", {Qt::ALT | Qt::Key_3}, [results] { results->focusTab(ResultsPanel::Figures); });
    add("Mi&sses", {Qt::ALT | Qt::Key_4}, [results] { results->focusTab(ResultsPanel::Misses); });
    add("Review Similar &Keys", {Qt::ALT | Qt::Key_5},
        [results] { results->focusTab(ResultsPanel::Review); });
    menu->addSeparator();

    QMenu* themes = menu->addMenu("&Theme");
    auto* group = new QActionGroup(this);
    for (const auto& entry : {std::pair{"Like the &System", ThemeChoice::System},
                              {"&Light", ThemeChoice::Light},
                              {"&Dark", ThemeChoice::Dark}}) {
        QAction* action = themes->addAction(entry.first, this, [choice = entry.second] {
            saveThemeChoice(choice);
            applyTheme(choice);
        });
        action->setCheckable(true);
        // Another tab's menu may have changed it.
        connect(themes, &QMenu::aboutToShow, action,
                [action, choice = entry.second] { action->setChecked(choice == savedThemeChoice()); });
        group->addAction(action);
    }
}

void FlowWindow::addHelpMenu(const PluginSurvey& plugins) {
    const auto showAbout = [this] {
        showMessage(this, "Rowflow " + QCoreApplication::applicationVersion(),
                    QString("Reads, enriches and writes rows. It runs on Qt %1.").arg(qVersion()), {},
                    "rowflow");
    };
    menuBar()->addMenu("&Help")->addActions(
        {addCommand(this, "&Manual", {}, {}, [this] { showManual(this, "README.md#manual"); }),
         addCommand(this, "&Tutorial", {}, {}, [this] { showManual(this, "docs/tutorial.md"); }),
         addCommand(this, "&Functions", {}, {}, [this] { showManual(this, "docs/functions.md"); }),
         addCommand(this, "&Keys and Gestures", {}, {Qt::Key_F1}, [this] { showKeyList(*menuBar()); }),
         addCommand(this, "&Plugins", {}, {}, [this, plugins] { showPluginList(this, plugins); }),
         addCommand(this, "&About Rowflow", {}, {}, showAbout)});
}

void FlowWindow::addTools() {
    const CanvasCommands& commands = *workArea_->commands;
    tools_->setMovable(false);
    tools_->setIconSize({18, 18});
    const auto addLabelled = [&](QAction* action, const QString& label) {
        action->setIconText(' ' + label);
        tools_->addAction(action);
        static_cast<QToolButton*>(tools_->widgetForAction(action))
            ->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    };
    tools_->addActions({files_.newFlow, files_.openFlow, files_.save});
    tools_->addSeparator();
    tools_->addActions(historyActions_);
    tools_->addSeparator();
    addLabelled(commands.addNode, "Node");
    addLabelled(commands.addNote, "Note");
    addLabelled(commands.tidy, "Tidy");
    addLabelled(commands.find, "Find");
    addLabelled(connections_, "Connections");
    addLabelled(lookups_, "Lookups");
    auto* gap = new QWidget;
    gap->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    tools_->addWidget(gap);
    tools_->addWidget(runs_.makeButton());
}

}
