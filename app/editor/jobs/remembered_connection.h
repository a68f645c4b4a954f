#pragma once

#include "runtime/tables/connection.h"

namespace rowflow {

/// Reads through `connection` and keeps its answers, so that no preview asks the same again. Cannot write.
ConnectionPtr rememberAnswersOf(ConnectionPtr connection, const Json& settings, PreviewMemory& memory);

}
