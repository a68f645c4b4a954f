#pragma once

#include <QWidget>

namespace rowflow {

/// Shows a page of the installed manual, such as "docs/editor.md#keys", in a window beside the editor.
void showManual(QWidget* parent, const QString& page);

}
