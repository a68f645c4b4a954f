#pragma once

#include "app/editor/jobs/keeping_run.h"

#include <QString>

namespace rowflow {

/// Sentences on what the run would ask of each server, with such numbers as are known without asking.
QString costOfServers(const KeepingRun& run);

}
