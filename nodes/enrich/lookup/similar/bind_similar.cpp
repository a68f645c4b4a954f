#include "nodes/enrich/lookup/similar/bind_similar.h"

#include "algorithms/matching/key_matcher.h"
#include "algorithms/similarity/similar_key.h"
#include "connections/storage/storage.h"
#include "nodes/flow_outputs.h"
#include "runtime/text/count_of.h"

#include <algorithm>

namespace rowflow {
namespace {

/// Above a half, which two equally near candidates cannot both reach.
constexpr double defaultMinConfidence = 0.55;

void warnOfIdleSettings(BindContext& node) {
    for (const Setting& setting : similarSettings()) {
        if (node[setting.key] != setting.defaultValue)
            node.warn(
                fmt::format("\"{}\" has no effect, since no key has the operator \"similar\".", setting.key));
    }
    if (node.isWired("review"))
        node.warn("\"review\" gives no rows, since no key has the operator \"similar\".");
}

void checkDecisionsAreNoOutput(const BindContext& node) {
    const std::string& path = node["decisions"].text();
    if (path.empty())
        return;
    for (const FlowOutput& output : outputsOf(node.plan())) {
        if (output.path != "-" && (realPath(output.path) == realPath(path) || isSameFile(output.path, path)))
            throw SettingError(
                "decisions",
                fmt::format(
                    "{} is also written by {}, which would replace the decisions. Write to another file.",
                    path, output.node->title()));
    }
}

Json asJson(const Decisions& decisions) {
    Json all = Json::array();
    for (const auto& [key, ofKey] : decisions) {
        for (const Decision& decision : ofKey)
            all.items().push_back(Json::array({key, decision.candidate, decision.isMatch}));
    }
    return all;
}

}

bool isSimilarKey(const Json& key) {
    return key["operator"].text() == similarOperator;
}

Settings similarSettings() {
    return {
        minConfidenceSetting("For `similar` keys: the least chance of being right that counts as a match.",
                             defaultMinConfidence),
        {.key = "confidenceColumn",
         .label = "Confidence column",
         .help =
             "For `similar` keys: a column for the match's confidence, from 0 to 1. It is NULL on a miss.",
         .advanced = true},
        {.key = "oneToOne",
         .kind = SettingKind::Bool,
         .label = "One to one",
         .help = "For `similar` keys: no row of the table is given to two different keys. The likelier "
                 "gets it, and the other goes to `review`.",
         .defaultValue = false,
         .advanced = true},
        {.key = "decisions",
         .kind = SettingKind::InputFile,
         .label = "Decisions",
         .help = "For `similar` keys: a CSV file of `key`, `candidate` and `match` (true or false), which "
                 "overrules the scores. It need not exist yet.",
         .advanced = true}};
}

SimilarPolicy similarPolicyOf(const Json& settings, bool onStream) {
    SimilarPolicy policy{minConfidenceIn(settings, defaultMinConfidence), settings["oneToOne"].isTrue(),
                         !onStream};
    if (const std::string& path = settings["decisions"].text(); !path.empty())
        policy.decisions = readDecisions(path);
    policy.digestOfDecisions = hashKey(asJson(policy.decisions).compact());
    return policy;
}

std::shared_ptr<const SimilarPolicy> bindSimilarPolicy(BindContext& node) {
    const auto count = static_cast<size_t>(std::ranges::count_if(node["keys"].items(), isSimilarKey));
    if (count == 0) {
        warnOfIdleSettings(node);
        return nullptr;
    }
    checkSimilarKeyCount("keys", count);
    checkDecisionsAreNoOutput(node);
    auto policy = std::make_shared<SimilarPolicy>(similarPolicyOf(node.settings(), node.onStream()));
    if (policy->oneToOne)
        node.needsEnd("\"oneToOne\" must see all keys before it gives a row to one. Turn it off.");
    if (node.isWired("review"))
        node.needsEnd(
            "\"review\" lists each key once, at the end. Remove its edge, and save \"unmatched\" to "
            "review those rows in another flow.");
    if (policy->oneToOne && node.service("cache").has_value())
        throw SettingError("oneToOne", "a cache store keeps the matches of other runs, which this run's keys "
                                       "could not contest. Turn it off, or remove the edge to \"cache\".");
    if (const std::string& path = node["decisions"].text(); !path.empty()) {
        node.explain(
            fmt::format("follows the decisions on {} in {}", countOf(policy->decisions.size(), "key"), path));
        // By their content, since a file that does not exist yet has no stamp.
        node.readsFiles(fingerprintOf({"decisions", policy->digestOfDecisions}));
    }
    node.explain(fmt::format("{}, and takes a candidate from a confidence of {}",
                             policy->learnsFromKeys ? "reads all of \"in\" before it scores the keys"
                                                    : "scores each key of the stream by itself",
                             policy->minConfidence));
    return policy;
}

}
