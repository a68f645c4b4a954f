#pragma once

#include "runtime/flow/remote_allowance.h"
#include "runtime/tables/connection.h"

namespace rowflow {

/// The same connection, whose tables give no more rows and take no more keys than the allowance lets them.
ConnectionPtr limitedBy(std::shared_ptr<RemoteAllowance> allowance, ConnectionPtr connection);

}
