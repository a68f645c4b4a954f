#include "nodes/shape/aggregate/aggregate_traits.h"

#include "expressions/expression.h"
#include "nodes/traits/distribution.h"
#include "nodes/traits/find_trait.h"

namespace rowflow {
namespace {

/// Groups come in the order of their first rows.
std::string addFirstPosition(const PlannedNode&, Json& config, const std::string& position) {
    std::string name = position + " first";
    Json fields = Json::array(config["fields"].items());
    fields.items().push_back(
        Json::object({{"name", name}, {"expression", fmt::format("FIRST({})", quoteName(position))}}));
    config.set("fields", fields);
    return name;
}

}

Traits aggregateTraits() {
    return traitsOf(CarriesPositions{.adapt = addFirstPosition});
}

}
