#pragma once

#include "connections/sql/session_pool.h"
#include "runtime/tables/connection.h"

namespace rowflow {

/// As `Connection::checkMerge`, for any request.
Schema checkServerWrite(SessionPool& pool, const WriteRequest& request);

std::unique_ptr<TableWriter> startServerWriter(const std::shared_ptr<SessionPool>& pool,
                                               const WriteRequest& request, RunContext& run);

}
