#pragma once

#include "runtime/plan/registry.h"

namespace rowflow {

// Each fills in what a plugin may leave out of a declaration, such as a title, and throws an Error for
// what the binder and the editor take for granted of the built-in types.

void completeAndCheck(NodeType& type);
void completeAndCheck(ConnectionType& type);
/// `others` share the settings of the `file` connection with it.
void completeAndCheck(FormatType& type, std::span<const FormatType> others);

}
