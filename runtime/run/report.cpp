#include "runtime/run/report.h"

#include "runtime/plan/flow_traits.h"
#include "runtime/plan/inner_flows.h"
#include <algorithm>
#include <cmath>
#include <numeric>

namespace rowflow {
namespace {

Json milliseconds(double seconds) {
    return Json::number(fmt::format("{:.3f}", seconds));
}

Json textList(const std::vector<std::string>& texts) {
    return Json::array({texts.begin(), texts.end()});
}

/// Its rows pass it by, through the nodes that stand for the flow's ports.
Json rowsOfInnerFlow(const Plan& plan, const RunReport& report, size_t node) {
    Json rows = Json::object();
    const std::string prefix = plan.nodes[node].id + innerIdSeparator;
    for (const size_t inner : plan.nodes[node].after) {
        const PlannedNode& joint = plan.nodes[inner];
        const auto* joins = joint.type ? joint.type->traits.find<JoinsFlows>() : nullptr;
        if (joins && !joins->standsForFlow && joint.id.starts_with(prefix) &&
            joint.id.find(innerIdSeparator, prefix.size()) == std::string::npos)
            rows.set(joint.id.substr(prefix.size()), report.nodes[inner].counts.rowsIn());
    }
    return rows;
}

Json nodeJson(const PlannedNode& node, const NodeReport& report) {
    const NodeType& type = *node.type;
    const NodeCounts& counts = report.counts;
    Json rows = Json::object({{"in", counts.rowsIn()},
                              {"out", rowsOut(node, counts)},
                              {"error", counts.outputs[type.errorPort()]},
                              {"dropped", counts.dropped}});
    if (counts.skipped > 0)
        rows.set("skipped", counts.skipped);
    const auto addPorts = [&](const std::vector<Port>& ports, const std::vector<uint64_t>& portRows) {
        for (size_t i = 0; i < ports.size(); ++i) {
            const bool isLeftOpen = ports[i].optional && !node.scopes.contains(ports[i].name);
            if (ports[i].kind == PortKind::Rows && type.hasPort(ports[i], node.settings) && !isLeftOpen)
                rows.set(ports[i].name, portRows[i]);
        }
    };
    addPorts(type.inputs, counts.inputs);
    addPorts(type.outputs, counts.outputs);

    Json json = Json::object({{"rows", std::move(rows)}, {"seconds", milliseconds(counts.seconds)}});
    Json details = report.extras.details;
    if (counts.matchRate()) {
        details.set("matched", counts.matched);
        details.set("missed", counts.missed);
    }
    if (!details.members().empty())
        json.set(type.type, std::move(details));
    if (!node.overwritten.empty())
        json.set("overwritten", textList(node.overwritten));
    if (node.isSkipped)
        json.set("skipped", true);
    if (!report.extras.warnings.empty())
        json.set("warnings", textList(report.extras.warnings));
    return json;
}

}

NodeCounts& NodeCounts::operator+=(const NodeCounts& more) {
    std::ranges::transform(inputs, more.inputs, inputs.begin(), std::plus());
    std::ranges::transform(outputs, more.outputs, outputs.begin(), std::plus());
    dropped += more.dropped;
    skipped += more.skipped;
    matched += more.matched;
    missed += more.missed;
    seconds += more.seconds;
    serialSeconds += more.serialSeconds;
    return *this;
}

uint64_t NodeCounts::rowsIn() const {
    return std::accumulate(inputs.begin(), inputs.end(), uint64_t{0});
}

std::optional<double> NodeCounts::matchRate() const {
    if (matched + missed == 0)
        return std::nullopt;
    return static_cast<double>(matched) / static_cast<double>(matched + missed);
}

NodeCounts emptyCounts(const PlannedNode& node) {
    return {std::vector<uint64_t>(node.type ? node.type->inputs.size() : 0),
            std::vector<uint64_t>(node.outputs.size())};
}

uint64_t rowsOut(const PlannedNode& node, const NodeCounts& counts) {
    if (node.type->role == Role::Sink)
        return counts.rowsIn() - counts.outputs[node.type->errorPort()];
    const std::optional<size_t> out = findPort(node.type->outputs, "out");
    return out ? counts.outputs[*out] : 0;
}

std::string percentText(double share) {
    const double tenths =
        share > 0 && share < 1 ? std::clamp(std::round(share * 1000), 1.0, 999.0) : share * 1000;
    return fmt::format("{}%", tenths / 10);
}

std::string sampleWarning(const PlannedNode& node, const NodeReport& report) {
    return fmt::format("{} has seen only the first {} of its rows here, so a run will give other results.",
                       node.title(), report.counts.rowsIn());
}

std::vector<std::string> warningsOf(const Plan& plan, const RunReport& report) {
    std::vector<std::string> all;
    for (size_t node = 0; node < report.nodes.size(); ++node) {
        for (const std::string& warning : report.nodes[node].extras.warnings)
            all.push_back(fmt::format("{}: {}", plan.nodes[node].title(), warning));
    }
    return all;
}

std::vector<std::string> irreversibleOf(const Plan& plan, const RunReport& report) {
    std::vector<std::string> all;
    for (size_t node = 0; report.status != RunStatus::Succeeded && node < report.nodes.size(); ++node) {
        if (const std::string& done = report.nodes[node].extras.irreversible; !done.empty())
            all.push_back(fmt::format("{}: {}", plan.nodes[node].title(), done));
    }
    return all;
}

Json reportJson(const Plan& plan, const RunReport& report) {
    static constexpr const char* statuses[] = {"succeeded", "failed", "failed", "partlyCommitted",
                                               "interrupted"};
    Json json = Json::object({{"status", statuses[static_cast<size_t>(report.status)]},
                              {"seconds", milliseconds(report.seconds)}});
    if (!report.problems.empty()) {
        const Problem& first = report.problems.front();
        json.set("error", Json::object({{"node", first.node.empty() ? Json() : first.node},
                                        {"message", first.text()}}));
    }
    json.set("committed", textList(report.committed));
    if (const std::vector<std::string> done = irreversibleOf(plan, report); !done.empty())
        json.set("irreversible", textList(done));
    if (!report.perhapsCommitted.empty())
        json.set("perhapsCommitted", report.perhapsCommitted);
    if (const std::vector<std::string> warnings = warningsOf(plan, report); !warnings.empty())
        json.set("warnings", textList(warnings));
    Json& stages = json.set("stages", Json::array());
    for (const StageReport& stage : report.stages)
        stages.items().push_back(Json::object({{"node", plan.nodes[stage.node].id},
                                               {"seconds", milliseconds(stage.seconds)},
                                               {"serialSeconds", milliseconds(stage.serialSeconds)}}));
    Json& nodes = json.set("nodes", Json::object());
    for (size_t i = 0; i < report.nodes.size(); ++i) {
        if (!plan.nodes[i].type)
            continue;
        Json node = nodeJson(plan.nodes[i], report.nodes[i]);
        if (const auto* joins = plan.nodes[i].type->traits.find<JoinsFlows>(); joins && joins->standsForFlow)
            node.set("rows", rowsOfInnerFlow(plan, report, i));
        nodes.members().push_back({plan.nodes[i].id, std::move(node)});
    }
    return json;
}

}
