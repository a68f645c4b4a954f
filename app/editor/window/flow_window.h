#pragma once

#include "app/editor/jobs/rename_watcher.h"
#include "app/editor/model/recovery.h"
#include "app/editor/panels/banner.h"
#include "app/editor/panels/welcome_page.h"
#include "app/editor/window/file_commands.h"
#include "app/editor/window/run_commands.h"
#include "app/editor/window/work_area.h"
#include "plugins/plugin_loader.h"

#include <QMainWindow>

namespace rowflow {

class FlowWindow;

/// What a page asks of the window that holds it.
class FlowTabs {
public:
    virtual void open(const QString& path) = 0;
    /// The one in front if it has nothing in it, and else a new one.
    virtual FlowWindow& vacantPage() = 0;
    virtual void closePage(FlowWindow& page) = 0;

protected:
    ~FlowTabs() = default;
};

/// All that belongs to one flow: its parts, and the menus with their commands. It fills the editor's window
/// while its tab is in front.
class FlowWindow : public QMainWindow {
public:
    FlowWindow(FlowTabs& tabs, const Registry& registry, Keychain keychain, const QString& examplesFolder,
               const PluginSurvey& plugins);
    ~FlowWindow() override;

    Workspace workspace;
    Previewer previewer;
    Runner runner;

    WorkArea& workArea() const { return *workArea_; }
    /// Otherwise it has the first screen.
    bool isEditing() const { return pages_->currentWidget() == workArea_; }
    void showWelcome();
    void startFrom(const QStringList& dataFiles);
    void offerRecovery();
    /// Puts them under its tool bar.
    void holdTabs(QWidget* tabs);

    bool isSafeToLeave() const { return !runner.isRunning() && !workspace.flow.isModified(); }
    /// Calls `next` once there is no run and no unsaved work, or the user has given them up.
    void whenSafeToLeave(const Callback& next);

private:
    void addFileMenu();
    void addEditMenu();
    void addFlowMenu();
    void addViewMenu();
    void addHelpMenu(const PluginSurvey& plugins);
    void addTools();
    void showPage(QWidget* page);
    void recover();

    FlowTabs& tabs_;
    RenameWatcher renames_;
    Recovery recovery_;
    FileCommands files_;
    RunCommands runs_;
    WelcomePage* welcome_;
    WorkArea* workArea_;
    QStackedWidget* pages_;
    Banner* recoveryBanner_;
    Recovery::Leftover leftover_;
    QToolBar* tools_;
    QList<QAction*> historyActions_;
    QAction* connections_ = nullptr;
    QAction* lookups_ = nullptr;
    /// What makes no sense on the first screen.
    QList<QAction*> editingOnly_;
};

}
