#pragma once

#include "connections/http/module/pager.h"
#include "runtime/tables/table.h"

namespace rowflow {

/// The records of all pages, with the columns of the first that has any. `types` is the setting.
TablePtr openPagedTable(const Service& service, Pager pager, const Json& types);

}
