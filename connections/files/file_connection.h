#pragma once

#include "runtime/tables/connection.h"

namespace rowflow {

/// A CSV or JSON file as a table.
ConnectionType fileConnectionType();

}
