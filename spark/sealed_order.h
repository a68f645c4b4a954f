#pragma once

// A stage's order has the flow's secrets in it. It is split by a one-time pad into a file in the job's folder
// and a ticket that goes through Spark, and neither half says anything without the other.

#include "runtime/values/json.h"

namespace rowflow::spark {

/// Gives the ticket. Both throw RunError.
std::string sealOrder(const Json& order, const std::string& folder);
Json openOrder(std::string_view ticket);

}
