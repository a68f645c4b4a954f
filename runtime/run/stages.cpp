#include "runtime/run/stages.h"

#include "runtime/plan/graph.h"
#include "runtime/run/journey.h"

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

/// `begin` starts the journey on a worker; its completion follows in order, and the stage has then come as
/// far as `fraction`.
template <class Begin>
Work journeyWork(RunState& state, RunContext& run, std::optional<double> fraction, Begin begin) {
    return [&state, &run, fraction, number = state.journeys++,
            begin = std::move(begin)](const std::function<void()>& waitForTurn) -> Completion {
        auto journey = std::make_shared<Journey>(state, run, number);
        begin(*journey, waitForTurn);
        return [&state, &run, fraction, journey] {
            try {
                journey->complete();
                const std::lock_guard lock(state.progressMutex);
                state.fraction = fraction;
            } catch (...) {
                run.failed = true;
                throw;
            }
        };
    };
}

}

void Stages::runAll() {
    for (;;) {
        bool moved = false;
        for (size_t node = 0; node < state_.nodes.size(); ++node)
            moved = advance(node) || moved;
        if (moved)
            continue;
        const std::optional<size_t> source = bestSource();
        if (!source)
            break;
        produce(*source);
    }
    for (size_t node = 0; node < state_.nodes.size(); ++node) {
        if (isInPhase(node) && !state_.nodes[node].finished) {
            throw NodeFailure{
                node, "it must wait for a node that reads what it writes, and that node waits for it. "
                      "Split the flow in two."};
        }
    }
}

bool Stages::isInPhase(size_t node) const {
    return state_.nodes[node].active && state_.plan.nodes[node].phase == phase_;
}

bool Stages::isNextFor(size_t wire) const {
    const size_t node = state_.plan.wires[wire].to;
    const NodeState& state = state_.nodes[node];
    const std::vector<size_t>& wires = state_.plan.nodes[node].inputWires;
    return isInPhase(node) && state.wiresRead < wires.size() && wires[state.wiresRead] == wire &&
           std::ranges::all_of(state.waitsFor, [&](size_t other) { return state_.nodes[other].finished; });
}

/// Takes a node that has inputs as far as the wires that are complete allow.
bool Stages::advance(size_t node) {
    NodeState& state = state_.nodes[node];
    const std::vector<size_t>& wires = state_.plan.nodes[node].inputWires;
    const size_t before = state.wiresRead;
    while (state.wiresRead < wires.size()) {
        const size_t wire = wires[state.wiresRead];
        if (!isNextFor(wire) || !state_.wires[wire].complete)
            return state.wiresRead > before;
        replay(wire);
        if (state.holdsRows && !state_.earlyStop->isUnwanted(node))
            runAlone(node, origin_, [&](Output& output) { state.op->flush(output); });
        ++state.wiresRead;
        const Wire& ends = state_.plan.wires[wire];
        state_.report.nodes[node].sampled |= state_.report.nodes[ends.from].sampled;
        if (state_.plan.nodes[node].type->inputs[ends.toPort].kind != PortKind::Service &&
            !state_.earlyStop->isUnwanted(node))
            asNode(node, [&] { state.op->inputEnded(ends.input); });
    }
    if (state.wiresRead > before)
        produce(node);
    return state.wiresRead > before;
}

/// The source whose rows would have to wait at the fewest wires.
std::optional<size_t> Stages::bestSource() const {
    std::optional<size_t> best;
    size_t fewest = std::numeric_limits<size_t>::max();
    for (size_t node = 0; node < state_.nodes.size() && fewest > 0; ++node) {
        if (!isInPhase(node) || state_.nodes[node].finished || !state_.plan.nodes[node].inputWires.empty())
            continue;
        std::vector<bool> reached(state_.nodes.size());
        reached[node] = true;
        size_t waits = 0;
        for (size_t wire = 0; wire < state_.wires.size(); ++wire) {
            const Wire& ends = state_.plan.wires[wire];
            if (!reached[ends.from] || !isInPhase(ends.to) || state_.wires[wire].complete)
                continue;
            if (isNextFor(wire))
                reached[ends.to] = reached[ends.to] || state_.plan.nodes[ends.to].inputWires.back() == wire;
            else
                ++waits;
        }
        if (waits < fewest) {
            fewest = waits;
            best = node;
        }
    }
    return best;
}

bool Stages::maySample(size_t source) const {
    if (!run_.dryRun || !state_.options.sampleRows)
        return false;
    const std::vector<bool> reached = downstreamOf(state_.plan, {source});
    for (size_t node = 0; node < reached.size(); ++node) {
        const PlannedNode& planned = state_.plan.nodes[node];
        if (!reached[node] || !state_.nodes[node].active)
            continue;
        for (size_t i = 0; i + 1 < planned.inputWires.size(); ++i) {
            if (reached[state_.plan.wires[planned.inputWires[i]].from])
                return false;
        }
        for (size_t port = 0; port < planned.outputs.size(); ++port) {
            const bool read = state_.nodes[node].taps[port] ||
                              std::ranges::any_of(planned.outputs[port].wires,
                                                  [&](size_t wire) { return state_.wires[wire].active; });
            if (read && planned.type->outputs[port].needsAllRows)
                return false;
        }
    }
    return true;
}

void Stages::produce(size_t node) {
    Operator& op = *state_.nodes[node].op;
    NodeReport& report = state_.report.nodes[node];
    const PlannedNode& planned = state_.plan.nodes[node];
    const bool hadSample = report.sampled;
    // After a mere sample, sums are at least those of the sample, but unmatched rows would be false.
    if (!hadSample || std::ranges::none_of(planned.type->outputs, &Port::needsAllRows)) {
        const uint64_t mostRows = maySample(node) ? state_.options.sampleRows.value_or(0) : 0;
        state_.sampling = mostRows > 0;
        state_.expectedSourceRows = op.expectedRows();
        if (mostRows > 0)
            state_.expectedSourceRows = std::min(mostRows, state_.expectedSourceRows.value_or(mostRows));
        bool broken = false;
        runStage(node, [&]() -> Work {
            run_.throwIfStopping();
            if (broken || state_.earlyStop->isUnwanted(node)) {
                report.stoppedEarly = planned.inputWires.empty() || state_.source == node;
                return {};
            }
            const auto start = std::chrono::steady_clock::now();
            Operator::Task task;
            try {
                task = op.next();
            } catch (const Stopped&) {
                throw;
            } catch (...) {
                // It fails in its place among the rows, which may be past a Limit.
                task = [error = std::current_exception()](Output&) { std::rethrow_exception(error); };
                broken = true;
            }
            if (!task)
                return {};
            const std::lock_guard lock(state_.progressMutex);
            report.counts.seconds +=
                std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
            origin_ = node;
            if (std::exchange(state_.source, node) != node)
                state_.fraction.reset();
            if (hadSample && !std::exchange(report.usesSample, true))
                state_.tapsAreFull = false;
            if (mostRows > 0 && (state_.tapsAreFull || report.counts.outputs.front() >= mostRows)) {
                report.sampled = true;
                return {};
            }
            return journeyWork(state_, run_, op.progress(),
                               [node, task = std::move(task)](Journey& journey, const auto& waitForTurn) {
                                   journey.start(node, node, task, waitForTurn);
                               });
        });
    }
    asNode(node, [&] { op.finish(); });
    state_.nodes[node].finished = true;
    for (size_t port = 0; port < planned.type->notifyPort(); ++port) {
        for (const size_t wire : planned.outputs[port].wires)
            state_.wires[wire].complete = true;
    }
}

void Stages::replay(size_t wire) {
    const std::unique_ptr<Spool>& spool = state_.wires[wire].spool;
    if (!spool || spool->batches() == 0)
        return;
    state_.sampling = false;
    state_.expectedSourceRows = spool->rows();
    size_t next = 0;
    runStage(state_.plan.wires[wire].to, [&]() -> Work {
        if (next == spool->batches() || state_.earlyStop->isUnwanted(state_.plan.wires[wire].to))
            return {};
        const std::lock_guard lock(state_.progressMutex);
        state_.source = state_.plan.wires[wire].from;
        origin_ = spool->originOf(next);
        const double fraction = static_cast<double>(next + 1) / static_cast<double>(spool->batches());
        return journeyWork(state_, run_, fraction,
                           [wire, batch = next++](Journey& journey, const auto& waitForTurn) {
                               journey.replay(wire, batch, waitForTurn);
                           });
    });
    state_.wires[wire].spool.reset();
}

void Stages::inject(size_t node, size_t port, const Batch& rows) {
    runAlone(node, node, [&](Output& output) { output.send(port, rows); });
}

void Stages::runAlone(size_t node, size_t origin, const Operator::Task& task) {
    openWires();
    Journey journey(state_, run_, state_.journeys++);
    journey.start(node, origin, task, [] {});
    journey.complete();
}

void Stages::runStage(size_t node, const std::function<Work()>& next) {
    bool opened = false;
    asNode(node, [&] {
        runInOrder(run_.tuning.threads, [&] {
            Work work = next();
            if (work && !std::exchange(opened, true))
                openWires();
            return work;
        });
    });
}

void Stages::openWires() {
    for (size_t index = 0; index < state_.wires.size(); ++index) {
        WireState& wire = state_.wires[index];
        wire.direct = wire.spool && wire.spool->batches() == 0 && isNextFor(index);
    }
}

}
