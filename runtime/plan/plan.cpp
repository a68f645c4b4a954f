#include "runtime/plan/plan.h"

#include "runtime/plan/binder.h"
#include "runtime/plan/kept_rows.h"
#include "runtime/run/result_cache.h"
#include "runtime/run/run.h"

#include <algorithm>

namespace rowflow {
namespace {

/// By a dry run of all that feeds the node, unless the cache knows. A failure goes into the plan's problems.
std::optional<Json> learnAhead(Plan& plan, size_t index) {
    const PlannedNode& node = plan.nodes[index];
    const std::shared_ptr<ResultCache>& cache = plan.references->environment().resultCache;
    std::optional<Fingerprint> key;
    if (cache && node.fingerprint)
        key = fingerprintOf({"learned", asJson(*node.fingerprint)});
    if (const auto known = key ? cache->find<Json>(*key) : nullptr)
        return *known;

    RunReport report = Run(Replay(plan, {index}).plan, {.taps = {{node.id, node.type->outputs.front().name}},
                                                        .tapRows = 0,
                                                        .dryRun = true,
                                                        .resultCache = cache,
                                                        .cancelled = &CancellationScope::flag()})
                           .execute();
    throwIfCancelled();
    for (Problem& problem : report.problems) {
        if (std::ranges::count(plan.problems, problem.text(), &Problem::text) == 0)
            plan.problems.push_back(std::move(problem));
    }
    const auto& allowance = plan.references->environment().allowance;
    if (key && report.learned && !(allowance && allowance->isExceeded()))
        cache->put(*key, std::make_shared<Json>(*report.learned), report.learned->compact().size());
    return std::move(report.learned);
}

template <class Predicate>
std::optional<size_t> firstNode(const Plan& plan, Predicate predicate) {
    const auto found = std::ranges::find_if(plan.nodes, predicate);
    return found == plan.nodes.end() ? std::nullopt : std::optional<size_t>(found - plan.nodes.begin());
}

}

std::string Problem::text() const {
    return title.empty() ? message.whole() : title + ": " + message.whole();
}

std::string PlannedNode::title() const {
    return type ? fmt::format("{} node \"{}\"", type->title, name) : fmt::format("Node \"{}\"", name);
}

std::optional<uint64_t> PlannedNode::allowedErrors() const {
    if (outputs[type->errorPort()].wires.empty())
        return 0;
    return settings["maxErrors"].isNull() ? std::nullopt
                                          : std::optional<uint64_t>(settings["maxErrors"].toInt());
}

std::optional<size_t> Plan::findNode(std::string_view id) const {
    return firstNode(*this, [&](const PlannedNode& node) { return node.id == id; });
}

std::optional<size_t> Plan::streamSource() const {
    return firstNode(*this, &PlannedNode::onStream);
}

std::optional<size_t> Plan::stageEnd() const {
    return firstNode(*this,
                     [](const PlannedNode& node) { return node.endsStage || !node.awaitedWriters.empty(); });
}

Plan bindFlow(const FlowDocument& flow, const Registry& registry, const Environment& environment) {
    Plan plan = bindFirstStage(flow, registry, environment);
    while (bindStageByDryRun(plan)) {
    }
    return plan;
}

bool bindStageByDryRun(Plan& plan) {
    const std::optional<size_t> end = plan.stageEnd();
    if (!end)
        return false;
    for (const size_t writer : plan.nodes[*end].awaitedWriters)
        plan.nodes[writer].hasFinished = true;
    bindNextStage(plan, plan.nodes[*end].endsStage ? learnAhead(plan, *end) : std::nullopt);
    return true;
}

const Schema& notifySchema() {
    static const Schema schema{{"event", {Type::Text}},   {"node", {Type::Text}},
                               {"message", {Type::Text}}, {"rows_in", {Type::Int}},
                               {"rows_out", {Type::Int}}, {"rows_error", {Type::Int}},
                               {"time", {Type::Instant}}};
    return schema;
}

}
