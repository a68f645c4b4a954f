#pragma once

#include "connections/sql/session_pool.h"
#include "runtime/tables/connection.h"

namespace rowflow {

/// Reads the columns of a table or query, and nothing of its rows.
TablePtr openServerTable(const std::shared_ptr<SessionPool>& pool, const TableRequest& request);

}
