#pragma once

#include "runtime/flow/settings.h"

namespace rowflow {

/// What a flow's "rewrites" may hold.
const Settings& rewriteSettings();

}
