#pragma once

#include "analysis/diagnosis.h"
#include "nodes/enrich/lookup/lookup_plan.h"
#include "nodes/traits/matches_keys.h"

namespace rowflow {

/// A reader of an API that feeds the node, if there is one. No meter sees its requests, which start as it
/// binds.
std::optional<NodeEntry> apiReaderBefore(const FlowDocument& flow, const std::string& node,
                                         const Registry& registry);

/// A plan that ends at a Lookup or Join, in which another operator can take that node's place.
class StandIn {
public:
    StandIn(const FlowDocument& flow, const std::string& node, const Registry& registry,
            const Environment& environment);

    const Plan& plan() const { return plan_; }
    const PlannedNode& node() const { return plan_.nodes[node_]; }

    // Once the plan has no problems:

    /// Null for a Join.
    std::shared_ptr<const LookupPlan> lookup() const { return lookupIn(traits_); }
    const KeyMatcher& joinMatcher() const { return *traits_.find<KeyMatcher>(); }
    /// For expressions that depend on nothing but the row.
    ExpressionContext context() const { return {registry_.functions, plan_.references->parameters(), {}}; }

    /// A dry run in which `start` gives the node's operator, which reads the columns `used` of each input.
    RunReport run(std::function<std::unique_ptr<Operator>(RunContext&)> start,
                  std::vector<std::vector<size_t>> used, RunOptions options, const ExecutePlan& execute);

    /// The titles of the Lookups on an API that the run passed by, since nothing used their fields.
    const std::vector<std::string>& passedBy() const { return passedBy_; }

private:
    static std::shared_ptr<const LookupPlan> lookupIn(const Traits& traits);
    void passByUnusedLookups();

    const Registry& registry_;
    Plan plan_;
    size_t node_;
    /// Those of the bound node that the operator replaces.
    Traits traits_;
    std::vector<std::string> passedBy_;
};

}
