#include "nodes/enrich/lookup/lookup_traits.h"

#include "nodes/enrich/lookup/lookup_plan.h"
#include "nodes/enrich/lookup/lookup_settings.h"
#include "nodes/enrich/lookup/similar/bind_similar.h"
#include "nodes/traits/distribution.h"
#include "nodes/traits/find_trait.h"
#include "nodes/traits/matches_keys.h"
#include "nodes/traits/reviews_matches.h"
#include "runtime/plan/table_from_input.h"

namespace rowflow {

Traits lookupTraits() {
    return traitsOf(
        MatchesKeys{.probeMember = "expression",
                    .targetMember = "column",
                    .tableSettings = settingsNamingTable(),
                    .isCondition = [](const Json& item) { return item["operator"].text() != "="; },
                    .isOnServer = [](const Json& item) { return item["evaluateOnServer"].isTrue(); },
                    .asSimilar =
                        [](Json item) {
                            item.set("operator", similarOperator);
                            return item;
                        }},
        ReviewsMatches{
            [](const Json& config) { return std::ranges::any_of(config["keys"].items(), isSimilarKey); },
            "review", "minConfidence", "decisions"},
        TableFromInput{"reference", settingsOfConnection()},
        CountedWarnings{[](const PlannedNode& node, const Json& details, bool noneMatched) {
            return countedLookupWarnings(**findTrait<std::shared_ptr<const LookupPlan>>(node), details,
                                         noneMatched);
        }});
}

std::vector<std::string> countedLookupWarnings(const LookupPlan& plan, const Json& details,
                                               bool noneMatched) {
    std::vector<std::string> warnings;
    if (const int64_t values = details["valuesNulled"].toInt(); values > 0)
        warnings.push_back(
            fmt::format("lenient fields made {} value{} NULL.", values, values == 1 ? "" : "s"));
    if (const int64_t rows = details["backendErrors"].toInt();
        rows > 0 && plan.onOutage == LookupPlan::OnOutage::Miss)
        warnings.push_back(fmt::format("{} failed for {} row{}, which count as misses.", plan.tableTitle,
                                       rows, rows == 1 ? "" : "s"));
    if (noneMatched)
        warnings.push_back(fmt::format("no row matched {}. Check the keys on both sides.", plan.tableTitle));
    return warnings;
}

}
