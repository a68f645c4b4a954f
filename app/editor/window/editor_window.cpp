#include "app/editor/window/editor_window.h"

#include "app/editor/look/icons.h"
#include "app/editor/model/file_source.h"
#include "app/editor/model/flow_files.h"
#include "app/editor/model/wording.h"

#include <QCloseEvent>
#include <QFileInfo>
#include <QScreen>
#include <QSettings>

namespace rowflow {
namespace {

/// A flow may be named like a data file, but is never as large as one that would take a while to try.
bool startsFlowFromData(const QFileInfo& file, const Registry& registry) {
    constexpr qint64 largestTried = 2 << 20;
    if (!file.isFile() || !isDataFile(file.filesystemFilePath(), registry))
        return false;
    try {
        if (file.size() <= largestTried)
            loadFlow(file.filesystemFilePath());
        return file.size() > largestTried;
    } catch (const Error&) {
        return true;
    }
}

}

EditorWindow::EditorWindow(const Registry& registry, Keychain keychain, QString examplesFolder,
                           PluginSurvey plugins)
    : registry_(registry), keychain_(std::move(keychain)), examplesFolder_(std::move(examplesFolder)),
      plugins_(std::move(plugins)) {
    setCentralWidget(pages_);
    setRole(tabs_, "flows");
    tabs_->setAccessibleName("Flows");
    tabs_->setExpanding(false);
    tabs_->setDrawBase(false);
    tabs_->setFocusPolicy(Qt::NoFocus);
    connect(tabs_, &QTabBar::currentChanged, this, &EditorWindow::showPage);
    for (const int step : {1, -1}) {
        addCommand(this, {}, {}, {Qt::CTRL | (step > 0 ? Qt::Key_PageDown : Qt::Key_PageUp)}, [this, step] {
            showPage((pages_->currentIndex() + step + pages_->count()) % pages_->count());
        });
    }
    setWindowIcon(icon("rowflow"));
    if (!restoreGeometry(QSettings().value("geometry").toByteArray()))
        resize(QSize(1280, 800).boundedTo(screen()->availableSize()));
    addPage().offerRecovery();
}

/// The pages refer to the members, which would otherwise go first.
EditorWindow::~EditorWindow() {
    delete tabs_;
    delete pages_;
}

FlowWindow& EditorWindow::addPage() {
    auto* page = new FlowWindow(*this, registry_, keychain_, examplesFolder_, plugins_);
    connect(&page->workspace.flow, &OpenFlow::fileChanged, this, &EditorWindow::showTitles);
    const int index = pages_->addWidget(page);
    tabs_->addTab({});
    QToolButton* close = iconButton("remove", "Close the flow", [this, page] { closePage(*page); });
    close->setIconSize({12, 12});
    close->setFocusPolicy(Qt::NoFocus);
    tabs_->setTabButton(index, QTabBar::RightSide, close);
    showPage(index);
    return *page;
}

void EditorWindow::showPage(int index) {
    if (index < 0 || index >= pages_->count())
        return;
    pages_->setCurrentIndex(index);
    tabs_->setCurrentIndex(index);
    page().holdTabs(tabs_);
    tabs_->setVisible(pages_->count() > 1);
    page().setFocus();
    showTitles();
}

void EditorWindow::showTitles() {
    for (int index = 0; index < pages_->count(); ++index) {
        const OpenFlow& flow = pageAt(index).workspace.flow;
        tabs_->setTabText(index, flow.title().replace('&', "&&") + (flow.isModified() ? " •" : ""));
        tabs_->setTabToolTip(index, plainTip(flow.path()));
    }
    const OpenFlow& flow = page().workspace.flow;
    setWindowTitle(page().isEditing() ? flow.title() + "[*] – Rowflow" : "Rowflow[*]");
    setWindowModified(flow.isModified());
}

FlowWindow& EditorWindow::vacantPage() {
    const OpenFlow& flow = page().workspace.flow;
    return flow.path().isEmpty() && !flow.isModified() && flow.document().nodes.empty() ? page() : addPage();
}

void EditorWindow::open(const QString& path) {
    if (const QFileInfo file(path); startsFlowFromData(file, registry_))
        vacantPage().startFrom({file.absoluteFilePath()});
    else
        openFlow(path);
}

void EditorWindow::openFlow(const QString& path) {
    const auto guarded = [this, path](const Callback& step) {
        try {
            step();
        } catch (const Error& error) {
            showMessage(this, "Cannot open " + QFileInfo(path).fileName(), toQt(error.what()));
        }
    };
    const auto openIn = [guarded, path](OpenFlow& flow) {
        guarded([&] {
            flow.open(path);
            rememberRecent(flow.path());
        });
    };
    guarded([&] {
        // A damaged file is found before a tab is opened, or the user is asked to give up anything for it.
        loadFlow(path.toStdString());
        for (int index = 0; index < pages_->count(); ++index) {
            FlowWindow& other = pageAt(index);
            if (other.workspace.flow.path().isEmpty() ||
                QFileInfo(other.workspace.flow.path()) != QFileInfo(path))
                continue;
            showPage(index);
            if (other.workspace.flow.changedOnDisk())
                other.whenSafeToLeave([openIn, &other] { openIn(other.workspace.flow); });
            return;
        }
        openIn(vacantPage().workspace.flow);
    });
}

void EditorWindow::closePage(FlowWindow& closed) {
    if (!closed.isSafeToLeave())
        showPage(pages_->indexOf(&closed));
    closed.whenSafeToLeave([this, &closed] {
        if (pages_->count() == 1) {
            closed.showWelcome();
            return showTitles();
        }
        const int index = pages_->indexOf(&closed);
        pages_->removeWidget(&closed);
        closed.workspace.flow.disconnect(this);
        closed.deleteLater();
        const int next = pages_->currentIndex();
        tabs_->removeTab(index);
        showPage(next);
    });
}

void EditorWindow::closeFrom(int index) {
    while (index < pages_->count() && pageAt(index).isSafeToLeave())
        ++index;
    if (index == pages_->count()) {
        mayClose_ = true;
        return static_cast<void>(close());
    }
    showPage(index);
    page().whenSafeToLeave([this, index] { closeFrom(index + 1); });
}

void EditorWindow::closeEvent(QCloseEvent* event) {
    // This ends any typing on the canvas, which may be the only unsaved change.
    page().setFocus();
    for (int index = 0; index < pages_->count() && !mayClose_; ++index) {
        if (!pageAt(index).isSafeToLeave()) {
            event->ignore();
            return closeFrom(index);
        }
    }
    QSettings().setValue("geometry", saveGeometry());
}

}
