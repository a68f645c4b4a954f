#pragma once

#include "runtime/tables/connection.h"

namespace rowflow {

ConnectionType lookupsConnectionType();

}
