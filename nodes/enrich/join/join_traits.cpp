#include "nodes/enrich/join/join_traits.h"

#include "nodes/enrich/join/join_plan.h"
#include "nodes/traits/distribution.h"
#include "nodes/traits/find_trait.h"
#include "nodes/traits/matches_keys.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

bool onlyFiltersLeft(const PlannedNode& join) {
    const std::string& kind = join.settings["kind"].text();
    return kind == "semi" || kind == "anti";
}

/// A Join gives a key only once while it is the same plain column on both sides.
std::string remarkOnSharedColumn(const PlannedNode& join, const KeyPart& part) {
    const std::optional<size_t> left = part.probe->plainColumn();
    const std::optional<size_t> right = part.target->plainColumn();
    if (!left || !right || onlyFiltersLeft(join))
        return {};
    const std::string& name = join.scopes.at("left")[*left].name;
    if (name != join.scopes.at("right")[*right].name)
        return {};
    const std::string& policy = join.settings["mergePolicy"].text();
    if (policy == "suffix")
        return fmt::format("The right side's {} would come out as a column of its own.", inQuotes(name));
    return fmt::format("The two columns {} would collide, and \"mergePolicy\" {}.", inQuotes(name),
                       policy == "refuse"   ? "would refuse the flow"
                       : policy == "spread" ? "would keep the right one"
                                            : "would keep the left one");
}

std::vector<size_t> sidesOrdering(const PlannedNode& join, size_t port) {
    const std::string& kind = join.settings["kind"].text();
    if (port == join.type->errorPort())
        return {JoinPlan::Right, JoinPlan::Left};
    if (port == JoinPlan::UnmatchedRight)
        return {JoinPlan::Right};
    if (port == JoinPlan::Out && (kind == "right" || kind == "full"))
        return {JoinPlan::Left, JoinPlan::Right};
    return {JoinPlan::Left};
}

}

Traits joinTraits() {
    return traitsOf(MatchesKeys{.probeMember = "left",
                                .targetMember = "right",
                                .targetInput = "right",
                                .wantsMisses = onlyFiltersLeft,
                                .remarkOnFix = remarkOnSharedColumn},
                    CarriesPositions{.inputsOrdering = sidesOrdering});
}

}
