#pragma once

#include "runtime/tables/connection.h"

namespace rowflow {

ConnectionPtr connectToSalesforce(const Json& settings, const Environment& environment);

}
