#include "app/editor/window/file_commands.h"

#include "app/editor/forms/flow_dialogs.h"
#include "app/editor/look/controls.h"
#include "app/editor/model/flow_files.h"
#include "app/editor/model/wording.h"

#include <QFileDialog>

namespace rowflow {
namespace {

constexpr const char* flowFilter = "Flows (*.flow.json);;All files (*)";

}

FileCommands::FileCommands(OpenFlow& flow, QWidget* window, std::function<void(const QString&)> open)
    : newFlow(addCommand(window, "&New", "new", {Qt::CTRL | Qt::Key_N}, [] {})),
      openFlow(addCommand(window, "&Open…", "open", {Qt::CTRL | Qt::Key_O}, [this] { chooseAndOpen(); })),
      recent(new QMenu("Open &Recent", window)),
      save(addCommand(window, "&Save", "save", {Qt::CTRL | Qt::Key_S}, [this] { saveThen([] {}); })),
      saveAs(addCommand(window, "Save &As…", {}, {Qt::CTRL | Qt::SHIFT | Qt::Key_S},
                        [this] { chooseAndSave([] {}); })),
      flow_(flow), window_(window), open_(std::move(open)) {
    connect(recent, &QMenu::aboutToShow, this, [this] {
        recent->clear();
        for (const QString& path : recentFlows())
            recent->addAction(QString(path).replace('&', "&&"), this, [this, path] { open_(path); });
        if (recent->isEmpty())
            recent->addAction("No recent flows")->setEnabled(false);
    });
}

void FileCommands::whenSafeToLeave(const Next& next) {
    if (!flow_.isModified())
        return next();
    showMessage(window_, "Save the changes to " + flow_.title() + '?', "If you do not, they will be lost.",
                {{"Save", [this, next] { saveThen(next); }}, {"Discard", next}});
}

QString FileCommands::startFolder() const {
    const QStringList known = recentFlows();
    return flow_.path().isEmpty() && !known.isEmpty() ? QFileInfo(known.front()).path()
                                                      : pathText(flow_.folder());
}

void FileCommands::chooseAndOpen() {
    auto* dialog = new QFileDialog(window_, "Open a flow or a data file", startFolder(),
                                   "All files (*);;Flows (*.flow.json)");
    dialog->setFileMode(QFileDialog::ExistingFile);
    openDialog(dialog, [this, dialog] { open_(dialog->selectedFiles().front()); });
}

void FileCommands::saveThen(const Next& next) {
    if (flow_.path().isEmpty())
        return chooseAndSave(next);
    if (!flow_.changedOnDisk())
        return write(flow_.path(), next);
    showMessage(window_, flow_.title() + " was changed by another program",
                "Saving it here would lose those changes.",
                {{"Save as…", [this, next] { chooseAndSave(next); }},
                 {"Overwrite", [this, next] { write(flow_.path(), next); }}});
}

void FileCommands::chooseAndSave(const Next& next) {
    auto* dialog = new QFileDialog(window_, "Save the flow", pathText(flow_.folder()), flowFilter);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(flowSuffix);
    dialog->selectFile(flow_.path().isEmpty() ? QString("untitled") + flowSuffix : flow_.title());
    openDialog(dialog, [this, dialog, next] { write(dialog->selectedFiles().front(), next); });
}

void FileCommands::write(const QString& path, const Next& next) {
    try {
        flow_.saveAs(path);
    } catch (const Error& error) {
        return showMessage(window_, "The flow was not saved", toQt(error.what()));
    }
    rememberRecent(flow_.path());
    next();
}

}
