#include "spark/task_result.h"

#include "nodes/traits/distribution.h"
#include "nodes/traits/find_trait.h"
#include "spark/json_lists.h"

#include <algorithm>

namespace rowflow::spark {
namespace {

Json mergedDetail(const Json& sum, const Json& more) {
    if (sum.isNull() || sum.kind() != more.kind())
        return more;
    if (sum.isNumber())
        return sum.toInt() + more.toInt();
    if (sum.kind() == Json::Kind::Bool)
        return sum.isTrue() || more.isTrue();
    if (sum.isObject() &&
        std::ranges::equal(sum.members(), more.members(), {}, &Json::Member::key, &Json::Member::key)) {
        Json merged = sum;
        for (size_t index = 0; index < sum.members().size(); ++index)
            merged.members()[index].value =
                mergedDetail(sum.members()[index].value, more.members()[index].value);
        return merged;
    }
    return sum == more ? sum : "mixed";
}

std::vector<std::string> countedWarningsOf(const PlannedNode& node, const Json& details, bool noneMatched) {
    const auto* counted = findTrait<CountedWarnings>(node);
    return counted && node.bound ? counted->wordsFor(node, details, noneMatched) : std::vector<std::string>();
}

}

Json nodeResult(const Plan& plan, size_t node, const NodeReport& report) {
    std::vector<std::string> warnings = report.extras.warnings;
    for (const std::string& counted : countedWarningsOf(plan.nodes[node], report.extras.details, true))
        std::erase(warnings, plan.references->redact(counted));
    const NodeCounts& counts = report.counts;
    return Json::object({{"inputs", listJson(counts.inputs)},
                         {"outputs", listJson(counts.outputs)},
                         {"dropped", counts.dropped},
                         {"skipped", counts.skipped},
                         {"matched", counts.matched},
                         {"missed", counts.missed},
                         {"seconds", counts.seconds},
                         {"details", report.extras.details},
                         {"warnings", listJson(warnings)}});
}

void addNodeResult(NodeReport& sum, const Json& result) {
    const auto count = [&](const char* key) { return static_cast<uint64_t>(result[key].toInt()); };
    sum.counts += {numbersIn<uint64_t>(result["inputs"]),
                   numbersIn<uint64_t>(result["outputs"]),
                   count("dropped"),
                   count("skipped"),
                   count("matched"),
                   count("missed"),
                   result["seconds"].toDouble()};
    for (const auto& [key, value] : result["details"].members())
        sum.extras.details.set(key, mergedDetail(sum.extras.details[key], value));
    for (const Json& warning : result["warnings"].items()) {
        if (std::ranges::count(sum.extras.warnings, warning.text()) == 0)
            sum.extras.warnings.push_back(warning.text());
    }
}

void addCountedWarnings(const PlannedNode& node, NodeReport& sum) {
    std::ranges::move(countedWarningsOf(node, sum.extras.details, sum.counts.matchRate() == 0.0),
                      std::back_inserter(sum.extras.warnings));
}

}
