#include "planner/planner.h"

#include "planner/passes.h"

#include <utility>

namespace rowflow {

void rewritePlan(Plan& plan, const RunOptions& options) {
    if (std::exchange(plan.isRewritten, true))
        return;
    Planning planning{plan, options};
    if (plan.rewrites["reverseLookup"].isTrue())
        reverseLookups(planning);
    if (plan.rewrites["pullUpLookup"].isTrue())
        pullUpLookups(planning);
    if (plan.rewrites["pushDownFilters"].isTrue()) {
        narrowSources(planning);
        placePrefilters(planning);
    }
}

}
