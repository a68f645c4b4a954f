#pragma once

#include "connections/salesforce/module/org.h"
#include "runtime/tables/connection.h"

namespace rowflow {

/// An object or a SOQL query. Throws an Error.
TablePtr openSalesforceTable(const std::shared_ptr<const Org>& org, const TableRequest& request);

}
