#pragma once

// Plugins know this header as runtime/errors.h.
#include "runtime/diagnostics/errors.h"
