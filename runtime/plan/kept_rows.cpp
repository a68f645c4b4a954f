#include "runtime/plan/kept_rows.h"

#include "runtime/run/result_cache.h"

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

using StoresByPort = std::map<size_t, std::shared_ptr<const RowStore>>;

class ReplayOperator : public Operator {
public:
    ReplayOperator(StoresByPort stores, std::string title, const RunContext& run)
        : stores_(std::move(stores)), title_(std::move(title)), needed_(run.needed.outputs) {}

    Task next() override {
        for (; port_ != stores_.end(); ++port_, block_ = 0) {
            if (block_ < port_->second->blocks())
                return [this, port = port_, block = block_++](Output& output) {
                    output.send(port->first, port->second->read(block, markedIn(needed_[port->first])));
                };
        }
        return {};
    }

    std::optional<double> progress() const override {
        return static_cast<double>(block_) / static_cast<double>(port_->second->blocks());
    }
    std::optional<uint64_t> expectedRows() const override { return stores_.begin()->second->rows(); }
    std::string placeOf(uint64_t rowNumber) const override {
        return stores_.size() == 1 ? fmt::format("row {} of {}", rowNumber + 1, title_) : "";
    }

private:
    const StoresByPort stores_;
    std::string title_;
    std::vector<ColumnSet> needed_;
    StoresByPort::const_iterator port_ = stores_.begin();
    size_t block_ = 0;
};

void removeWiresInto(Plan& plan, const std::vector<bool>& nodes) {
    std::vector<size_t> positions;
    for (Wire& wire : std::exchange(plan.wires, {})) {
        positions.push_back(nodes[wire.to] ? SIZE_MAX : plan.wires.size());
        if (!nodes[wire.to])
            plan.wires.push_back(std::move(wire));
    }
    const auto renumber = [&](std::vector<size_t>& wires) {
        for (size_t& wire : wires)
            wire = positions[wire];
        std::erase(wires, SIZE_MAX);
    };
    for (PlannedNode& node : plan.nodes) {
        renumber(node.inputWires);
        for (PlannedPort& port : node.outputs)
            renumber(port.wires);
    }
}

/// Whether that port is wired decides what its node makes of row errors.
bool takesErrorRows(const Plan& plan, const PlannedNode& node) {
    return std::ranges::any_of(node.inputWires, [&](size_t wire) {
        return plan.wires[wire].fromPort == plan.nodes[plan.wires[wire].from].type->errorPort();
    });
}

}

std::optional<Fingerprint> keyOfRows(const PlannedNode& node, size_t port) {
    if (!node.fingerprint || node.endsStage || port == node.type->notifyPort() || !node.outputs[port].schema)
        return std::nullopt;
    // Error rows name their node.
    const std::string named = port == node.type->errorPort() ? node.id : "";
    return fingerprintOf({"rows", asJson(*node.fingerprint), port, named});
}

std::shared_ptr<const KeptRows> keptRowsAt(const Plan& plan, size_t node, size_t port) {
    const std::shared_ptr<ResultCache>& cache = plan.references->environment().keptRows;
    const std::optional<Fingerprint> key = cache ? keyOfRows(plan.nodes[node], port) : std::nullopt;
    return key ? cache->find<KeptRows>(*key) : nullptr;
}

Replay::Replay(Plan whole, const std::vector<size_t>& wanted)
    : plan(std::move(whole)), runs(plan.nodes.size()) {
    std::vector<bool> isReplayed(runs.size());
    for (const size_t node : wanted)
        runs[node] = true;
    for (size_t index = runs.size(); index-- > 0;) {
        PlannedNode& node = plan.nodes[index];
        StoresByPort stores;
        NodeReports spared;
        for (size_t port = 0; port < node.outputs.size() && !runs[index]; ++port) {
            if (std::ranges::none_of(node.outputs[port].wires,
                                     [&](size_t wire) { return runs[plan.wires[wire].to]; }))
                continue;
            const std::shared_ptr<const KeptRows> kept = keptRowsAt(plan, index, port);
            runs[index] = !kept || takesErrorRows(plan, node);
            if (kept) {
                stores[port] = kept->store;
                spared.insert(kept->reports.begin(), kept->reports.end());
            }
        }
        if (runs[index] || stores.empty())
            continue;
        isReplayed[index] = true;
        reports.merge(spared);
        node.reach = Reach::Local;
        node.bound = BoundNode{[stores, title = node.title()](RunContext& run) {
            return std::make_unique<ReplayOperator>(stores, title, run);
        }};
    }
    removeWiresInto(plan, isReplayed);
}

}
