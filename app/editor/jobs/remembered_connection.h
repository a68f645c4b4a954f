#pragma once

#include "runtime/run/result_cache.h"
#include "runtime/tables/connection.h"

namespace rowflow {

/// Reads through `connection` and keeps its tables and their scans, so that no preview asks for them again.
/// Cannot write.
ConnectionPtr rememberAnswersOf(ConnectionPtr connection, const Json& settings,
                                const std::shared_ptr<ResultCache>& cache);

/// Whether the table is one of such a connection, and has been read to its end.
bool isRememberedWhole(const Table& table);

}
