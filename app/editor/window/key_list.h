#pragma once

class QMenuBar;

namespace rowflow {

/// Opens a list of the canvas's gestures, and of every command in the menus that has a key.
void showKeyList(QMenuBar& menus);

}
