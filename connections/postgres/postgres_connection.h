#pragma once

#include "runtime/tables/connection.h"

namespace rowflow {

inline constexpr int usualPostgresPort = 5432;

}
