#pragma once

#include "runtime/flow/settings.h"

namespace rowflow {

Settings lookupSettings();

}
