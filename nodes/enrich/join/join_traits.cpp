#include "nodes/enrich/join/join_traits.h"

#include "nodes/enrich/join/join_plan.h"
#include "nodes/traits/distribution.h"
#include "nodes/traits/find_trait.h"
#include "nodes/traits/matches_keys.h"
#include "runtime/text/count_of.h"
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
    return traitsOf(
        MatchesKeys{.probeMember = "left",
                    .targetMember = "right",
                    .targetInput = "right",
                    .hasNoKeys = [](const Json& config) { return config["kind"].text() == "cross"; },
                    .wantsMisses =
                        [](const PlannedNode& join) {
                            return onlyFiltersLeft(join) || join.settings["keys"].isNull();
                        },
                    .remarkOnFix = remarkOnSharedColumn},
        CarriesPositions{.inputsOrdering = sidesOrdering},
        CountedWarnings{
            [](const PlannedNode&, const Json& details, bool) { return countedJoinWarnings(details); }});
}

std::vector<std::string> countedJoinWarnings(const Json& details) {
    const int64_t keys = details["manyToManyKeys"].toInt();
    if (keys == 0)
        return {};
    return {
        fmt::format("{} {} in several rows on both sides, so each of those left rows comes out with each of "
                    "those right rows. If that is meant, set \"onMultiple\" to \"all\". If not, add a key; "
                    "\"error\" shows the rows.",
                    countOf(keys, "key"), keys == 1 ? "is" : "are")};
}

}
