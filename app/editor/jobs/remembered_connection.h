#pragma once

#include "runtime/run/preview_memory.h"
#include "runtime/tables/connection.h"

namespace rowflow {

/// Reads through `connection` and keeps its tables and their scans, so that no preview asks for them again.
/// Cannot write.
ConnectionPtr rememberAnswersOf(ConnectionPtr connection, const Json& settings, PreviewMemory& memory);

}
