#pragma once

#include "connections/http/module/pager.h"
#include "runtime/tables/table.h"

namespace rowflow {

/// The records of all pages, with the columns of the first that has any. `settings` are the node's.
TablePtr openPagedTable(const Service& service, Pager pager, const Json& settings);

}
