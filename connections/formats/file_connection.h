#pragma once

#include "runtime/tables/connection.h"

namespace rowflow {

/// A CSV, JSON or Excel file as a table.
ConnectionType fileConnectionType();

}
