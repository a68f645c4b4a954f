#pragma once

#include "runtime/tables/connection.h"

namespace rowflow {

inline constexpr int usualMysqlPort = 3306;

}
