#include "runtime/run/run_context.h"

#include "runtime/run/late_keys.h"

namespace rowflow {

RunContext::RunContext(const Tuning& tuning, bool dryRun, const std::atomic<bool>& cancelled,
                       MemoryBudget* budget)
    : tuning(tuning.withinMemory()), dryRun(dryRun), memory(budget ? *budget : ownBudget_),
      lateKeys(std::make_shared<LateKeys>()), cancelled_(cancelled) {}

}
