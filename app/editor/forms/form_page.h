#pragma once

#include <QDialog>
#include <QScrollArea>

namespace rowflow {

/// Scrolls `form`, and keeps the control that has the keyboard in view.
QScrollArea* formPage(QWidget* form);

/// Gives the dialog this size, or as much of it as fits inside its parent's window.
void resizeWithinParent(QDialog* dialog, QSize size);

/// Ends the dialog's column with a rule, `message` and the buttons.
void addFooter(QDialog* dialog, const QString& acceptText, QWidget* message = nullptr);

}
