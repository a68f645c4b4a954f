#include "app/editor/forms/file_dialogs.h"

#include "app/editor/look/controls.h"

#include <QFileDialog>

namespace rowflow {

void chooseFileToSave(QWidget* parent, const QString& title, const QString& suggestion,
                      const QStringList& filters, const FileChosen& chosen, bool replaces) {
    auto* dialog = new QFileDialog(parent, title, suggestion, filters.join(";;"));
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setOption(QFileDialog::DontConfirmOverwrite, !replaces);
    const auto follow = [dialog](const QString& filter) {
        dialog->setDefaultSuffix(filter.section("*.", -1).chopped(1));
    };
    QObject::connect(dialog, &QFileDialog::filterSelected, dialog, follow);
    follow(filters.front());
    openDialog(dialog, [dialog, chosen] { chosen(dialog->selectedFiles().front()); });
}

void chooseFileToOpen(QWidget* parent, const QString& title, const QString& folder,
                      const FileChosen& chosen) {
    auto* dialog = new QFileDialog(parent, title, folder);
    dialog->setFileMode(QFileDialog::ExistingFile);
    openDialog(dialog, [dialog, chosen] { chosen(dialog->selectedFiles().front()); });
}

}
