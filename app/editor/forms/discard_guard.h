#pragma once

#include <functional>

class QDialog;

namespace rowflow {

/// Makes Escape and the window's close button ask first while the dialog `hasEdits`. Cancel does not ask.
void askBeforeDiscarding(QDialog* dialog, std::function<bool()> hasEdits);

}
