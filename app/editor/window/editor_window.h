#pragma once

#include "app/editor/model/recovery.h"
#include "app/editor/panels/banner.h"
#include "app/editor/panels/welcome_page.h"
#include "app/editor/window/file_commands.h"
#include "app/editor/window/run_commands.h"
#include "app/editor/window/work_area.h"
#include "plugins/plugin_loader.h"

#include <QMainWindow>

namespace rowflow {

/// Holds the parts of the editor, and puts their commands into menus.
class EditorWindow : public QMainWindow {
public:
    /// `registry` outlives the window and its jobs.
    EditorWindow(const Registry& registry, Keychain keychain, const QString& examplesFolder,
                 const PluginSurvey& plugins = {});
    ~EditorWindow() override;

    Workspace workspace;
    Previewer previewer;
    Runner runner;

    void open(const QString& path) { files_.open(path); }
    WorkArea& workArea() const { return *workArea_; }

protected:
    void closeEvent(QCloseEvent* event) override;

private:
    void addFileMenu();
    void addEditMenu();
    void addFlowMenu();
    void addViewMenu();
    void addHelpMenu(const PluginSurvey& plugins);
    void addTools();
    void showPage(QWidget* page);
    void offerRecovery();
    void recover();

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
    bool mayClose_ = false;
};

}
