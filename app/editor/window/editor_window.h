#pragma once

#include "app/editor/window/flow_window.h"

#include <QTabBar>

namespace rowflow {

/// The editor's window, with a tab for each open flow.
class EditorWindow : public QMainWindow, private FlowTabs {
public:
    /// `registry` outlives the window and its jobs.
    EditorWindow(const Registry& registry, Keychain keychain, QString examplesFolder,
                 PluginSurvey plugins = {});
    ~EditorWindow() override;

    /// The one in front.
    FlowWindow& page() const { return *static_cast<FlowWindow*>(pages_->currentWidget()); }
    /// A flow, or a data file to start one from. A flow that is open already comes to the front.
    void open(const QString& path) override;

protected:
    void closeEvent(QCloseEvent* event) override;

private:
    FlowWindow& vacantPage() override;
    void closePage(FlowWindow& page) override;
    FlowWindow& pageAt(int index) const { return *static_cast<FlowWindow*>(pages_->widget(index)); }
    FlowWindow& addPage();
    void showPage(int index);
    void showTitles();
    void openFlow(const QString& path);
    /// Asks about each page in turn, and closes the window unless the user cancels.
    void closeFrom(int index);

    const Registry& registry_;
    Keychain keychain_;
    QString examplesFolder_;
    PluginSurvey plugins_;
    QStackedWidget* pages_ = new QStackedWidget;
    QTabBar* tabs_ = new QTabBar;
    bool mayClose_ = false;
};

}
