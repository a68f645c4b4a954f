#include "runtime/scheduler/stages.h"

#include "runtime/plan/flow_resources.h"
#include "runtime/plan/graph.h"
#include "runtime/scheduler/lookup_followers.h"
#include "runtime/scheduler/morsel.h"
#include "runtime/scheduler/stopwatch.h"
#include "runtime/scheduler/thread_pool.h"

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

using Clock = std::chrono::steady_clock;

/// What waits at a wire past this goes to a file, and leaves the budget to the nodes.
constexpr size_t bytesOfWire = 4 << 20;

constexpr const char* waitsInCircle =
    "it must wait for a node that reads what it writes, and that node waits for it. Split the flow in two.";

/// `begin` starts the morsel on a worker. The stage has then come as far as `fraction`.
template <class Begin>
Piece morselPiece(RunState& state, RunContext& run, std::optional<double> fraction, Begin begin) {
    return [&state, &run, fraction, number = state.morsels++,
            begin = std::move(begin)](unsigned worker, const std::function<void()>& waitForTurn) {
        const auto morsel = std::make_shared<Morsel>(state, run, number, worker);
        begin(*morsel, waitForTurn);
        return morsel->steps(fraction);
    };
}

/// Adds the time for which it lives to the report of a node's stage.
class StageTimer {
public:
    StageTimer(RunState& state, size_t node) : state_(state), node_(node), before_(serialSeconds()) {
        std::vector<StageReport>& stages = state_.report.stages;
        if (std::ranges::count(stages, node, &StageReport::node) == 0)
            stages.push_back({node});
    }

    ~StageTimer() {
        StageReport& stage = *std::ranges::find(state_.report.stages, node_, &StageReport::node);
        const double seconds = watch_.seconds();
        double longestLane = 0;
        for (size_t node = 0; const double serial : serialSeconds())
            longestLane = std::max(longestLane, serial - before_[node++]);
        stage.seconds += seconds;
        stage.serialSeconds +=
            std::min(seconds, longestLane + seconds - (secondsWithWorkers() - parallelBefore_));
    }

private:
    std::vector<double> serialSeconds() const {
        std::vector<double> seconds(state_.report.nodes.size());
        std::ranges::transform(state_.report.nodes, seconds.begin(),
                               [](const NodeReport& node) { return node.counts.serialSeconds; });
        return seconds;
    }

    RunState& state_;
    size_t node_;
    std::vector<double> before_;
    double parallelBefore_ = secondsWithWorkers();
    Stopwatch watch_;
};

}

std::unique_ptr<Spool> spoolFor(RunState& state, size_t wire) {
    const Wire& ends = state.plan.wires[wire];
    const std::optional<Schema>& schema = state.plan.nodes[ends.from].outputs[ends.fromPort].schema;
    return schema ? std::make_unique<Spool>(typesOf(*schema), state.needed[ends.to].inputs[ends.input],
                                            &state.memory, bytesOfWire)
                  : nullptr;
}

void Stages::runAll() {
    for (;;) {
        bool moved = false;
        // The rows that were held back come where they would have come from memory: before all else.
        for (const size_t node : std::set(state_.postponed.holders()))
            moved = advance(node) || moved;
        if (moved)
            continue;
        for (size_t node = 0; node < state_.nodes.size() && !(moved && !state_.postponed.holders().empty());
             ++node)
            moved = advance(node) || moved;
        if (moved)
            continue;
        const std::optional<size_t> source = bestSource();
        if (!source)
            break;
        produce(*source);
    }
    for (size_t node = 0; node < state_.nodes.size(); ++node) {
        if (isInPhase(node) && !state_.nodes[node].finished && !state_.plan.nodes[node].endsStage)
            throw NodeFailure{node, waitsInCircle};
    }
}

bool Stages::isInPhase(size_t node) const {
    return state_.nodes[node].active && !state_.nodes[node].isDeferred &&
           state_.plan.nodes[node].phase == phase_;
}

bool Stages::hasWaited(size_t node) const {
    return std::ranges::all_of(state_.nodes[node].waitsFor,
                               [&](size_t other) { return state_.nodes[other].finished; });
}

bool Stages::isNextFor(size_t wire) const {
    const size_t node = state_.plan.wires[wire].to;
    const NodeState& state = state_.nodes[node];
    const std::vector<size_t>& wires = state_.plan.nodes[node].inputWires;
    return isInPhase(node) && state.wiresRead < wires.size() && wires[state.wiresRead] == wire &&
           hasWaited(node);
}

/// Takes a node that has inputs as far as the wires that are complete allow.
bool Stages::advance(size_t node) {
    NodeState& state = state_.nodes[node];
    const std::vector<size_t>& wires = state_.plan.nodes[node].inputWires;
    if (wires.empty() || state.finished || !isInPhase(node))
        return false;
    const size_t before = state.wiresRead;
    while (state.wiresRead < wires.size()) {
        const size_t wire = wires[state.wiresRead];
        if (!isNextFor(wire) || !state_.wires[wire].complete)
            return state.wiresRead > before;
        replay(wire);
        flush(node);
        if (const std::optional<BoundNode>& bound = state_.plan.nodes[node].bound;
            wire != wires.back() || (bound && !bound->streams))
            noteTakenRows(wire);
        ++state.wiresRead;
        const Wire& ends = state_.plan.wires[wire];
        state_.report.nodes[node].sampled |= state_.report.nodes[ends.from].sampled;
        if (state_.plan.nodes[node].type->inputs[ends.toPort].kind != PortKind::Service &&
            !state_.earlyStop->isUnwanted(node))
            endInput(node, ends.input);
    }
    // Its rows have nowhere to go until the nodes after it are bound.
    if (state_.plan.nodes[node].endsStage)
        return state.wiresRead > before;
    produce(node);
    return true;
}

void Stages::endInput(size_t node, size_t input) {
    const StageTimer timer(state_, state_.source.value_or(node));
    asNode(node, [&] { state_.nodes[node].op->inputEnded(input); });
}

/// Has the nodes that hold rows back send them, which ends in the first failure.
void Stages::failAfterHeldRows() {
    while (!state_.postponed.holders().empty()) {
        const size_t node = *state_.postponed.holders().begin();
        if (state_.nodes[node].wiresRead < state_.plan.nodes[node].inputWires.size()) {
            endInput(node, state_.plan.wires[state_.plan.nodes[node].inputWires.back()].input);
            giveRows(node);
        }
        state_.postponed.release(state_, node);
    }
}

/// The source whose rows would have to wait at the fewest wires. A stream comes last.
std::optional<size_t> Stages::bestSource() const {
    std::optional<size_t> best;
    size_t fewest = std::numeric_limits<size_t>::max();
    for (size_t node = 0; node < state_.nodes.size() && fewest > 0; ++node) {
        if (!isInPhase(node) || state_.nodes[node].finished || !state_.plan.nodes[node].inputWires.empty() ||
            !hasWaited(node))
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
        if (state_.plan.nodes[node].onStream)
            waits = state_.wires.size() + 1;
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
    const PlannedNode& planned = state_.plan.nodes[node];
    if (planned.onStream && planned.inputWires.empty()) {
        if (run_.dryRun)
            sampleStream(node);
        else
            stream(node);
        state_.report.nodes[node].stoppedEarly = state_.earlyStop->isUnwanted(node);
    } else if (!state_.report.nodes[node].sampled ||
               std::ranges::none_of(planned.type->outputs, &Port::needsAllRows)) {
        // After a mere sample, sums are at least those of the sample, but unmatched rows would be false.
        do
            giveRows(node);
        while (!state_.earlyStop->isUnwanted(node) &&
               asNode(node, [&] { return state_.nodes[node].op->startNextPass(); }));
    }
    state_.postponed.release(state_, node);
    asNode(node, [&] { state_.nodes[node].op->finish(); });
    state_.nodes[node].finished = true;
    state_.report.nodes[node].wasCutShort = state_.earlyStop->isUnwanted(node);
    for (size_t port = 0; port < planned.type->notifyPort(); ++port) {
        for (const size_t wire : planned.outputs[port].wires)
            state_.wires[wire].complete = true;
    }
}

void Stages::giveRows(size_t node, std::optional<Clock::time_point> until) {
    Operator& op = *state_.nodes[node].op;
    NodeReport& report = state_.report.nodes[node];
    const PlannedNode& planned = state_.plan.nodes[node];
    const bool hadSample = report.sampled;
    const uint64_t mostRows = maySample(node) ? state_.options.sampleRows.value_or(0) : 0;
    state_.sampling = mostRows > 0;
    state_.expectedSourceRows = op.expectedRows();
    if (mostRows > 0)
        state_.expectedSourceRows = std::min(mostRows, state_.expectedSourceRows.value_or(mostRows));
    bool broken = false;
    runStage(node, [&]() -> Piece {
        run_.throwIfStopping();
        if (broken || state_.earlyStop->isUnwanted(node)) {
            report.stoppedEarly = planned.inputWires.empty() || state_.source == node;
            return {};
        }
        const auto start = std::chrono::steady_clock::now();
        if (until && start > *until)
            return {};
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
        const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
        report.counts.seconds += seconds;
        report.counts.serialSeconds += seconds;
        origin_ = node;
        if (std::exchange(state_.source, node) != node)
            state_.fraction.reset();
        if (hadSample && !std::exchange(report.usesSample, true))
            state_.tapsAreFull = false;
        if (mostRows > 0 && (state_.tapsAreFull || report.counts.outputs.front() >= mostRows)) {
            report.sampled = true;
            return {};
        }
        return morselPiece(state_, run_, op.progress(),
                           [node, task = std::move(task)](Morsel& morsel, const auto& waitForTurn) {
                               morsel.start(node, node, task, waitForTurn);
                           });
    });
}

/// An epoch has the rows that are at hand, so it is short in light traffic and long in heavy. Its size
/// adapts, so that even a slow service is committed every few seconds.
void Stages::stream(size_t source) {
    using namespace std::chrono_literals;
    constexpr uint64_t fewestRows = 256;
    constexpr uint64_t mostRows = 256 << 10;
    Operator& op = *state_.nodes[source].op;
    const auto rowsGiven = [&] { return state_.report.nodes[source].counts.outputs.front(); };
    LookupFollowers followers(state_.plan);
    checkpoint_(true);
    for (uint64_t size = fewestRows;
         !state_.earlyStop->isUnwanted(source) && asNode(source, [&] { return op.awaitRows(size); });) {
        followers.adopt();
        *state_.plan.resources->streamNow = currentInstant();
        const Clock::time_point start = Clock::now();
        const uint64_t morsels = state_.morsels;
        const uint64_t rows = rowsGiven();
        giveRows(source, start + 1s);
        const bool hadRows = state_.morsels > morsels;
        if (hadRows)
            settleEpoch();
        checkpoint_(hadRows);
        if (const Clock::duration spent = Clock::now() - start; spent > 5s)
            size = std::max(size / 2, fewestRows);
        else if (spent < 1s && (rowsGiven() - rows) * 4 >= size)
            size = std::min(size * 2, mostRows);
    }
}

/// A dry run shows what arrives within a moment.
void Stages::sampleStream(size_t source) {
    const Clock::time_point end = Clock::now() + std::chrono::seconds(1);
    bool isOver = false;
    while (!isOver && !state_.report.nodes[source].sampled && Clock::now() < end) {
        isOver = state_.earlyStop->isUnwanted(source) ||
                 !asNode(source, [&] { return state_.nodes[source].op->awaitRows(UINT32_MAX); });
        if (!isOver)
            giveRows(source, Clock::now() + std::chrono::seconds(1));
    }
    state_.report.nodes[source].sampled = !isOver;
}

/// Takes every row of the epoch to its sink: those that a node holds, and those that wait for a writer's
/// turn.
void Stages::settleEpoch() {
    for (size_t node = 0; node < state_.nodes.size(); ++node) {
        const PlannedNode& planned = state_.plan.nodes[node];
        if (!isInPhase(node) || !planned.onStream || planned.inputWires.empty())
            continue;
        const size_t wire = planned.inputWires.back();
        if (std::unique_ptr<Spool>& spool = state_.wires[wire].spool; spool->batches() > 0) {
            if (state_.nodes[node].wiresRead + 1 < planned.inputWires.size())
                throw NodeFailure{node, waitsInCircle};
            replay(wire);
            spool = spoolFor(state_, wire);
        }
        flush(node);
    }
}

/// A Limit that has enough later on counts other rows than the source's, which were all taken.
void Stages::noteTakenRows(size_t wire) {
    const std::vector<bool> upstream = upstreamOf(state_.plan, {state_.plan.wires[wire].from});
    for (size_t node = 0; node < upstream.size(); ++node) {
        if (std::optional<uint64_t>& taken = state_.nodes[node].takenRows; upstream[node] && !taken)
            taken = state_.earlyStop->firstUnwantedRow(node);
    }
}

void Stages::flush(size_t node) {
    if (state_.nodes[node].holdsRows && !state_.earlyStop->isUnwanted(node))
        runAlone(node, origin_, [&](Output& output) { state_.nodes[node].op->flush(output); });
}

void Stages::replay(size_t wire) {
    const std::unique_ptr<Spool>& spool = state_.wires[wire].spool;
    if (!spool || spool->batches() == 0)
        return;
    state_.sampling = false;
    state_.expectedSourceRows = spool->rows();
    size_t next = 0;
    runStage(state_.plan.wires[wire].to, [&]() -> Piece {
        if (next == spool->batches() || state_.earlyStop->isUnwanted(state_.plan.wires[wire].to))
            return {};
        const std::lock_guard lock(state_.progressMutex);
        state_.source = state_.plan.wires[wire].from;
        origin_ = spool->originOf(next);
        const double fraction = static_cast<double>(next + 1) / static_cast<double>(spool->batches());
        return morselPiece(state_, run_, fraction,
                           [wire, batch = next++](Morsel& morsel, const auto& waitForTurn) {
                               morsel.replay(wire, batch, waitForTurn);
                           });
    });
    state_.wires[wire].spool.reset();
}

void Stages::inject(size_t node, size_t port, const Batch& rows) {
    runAlone(node, node, [&](Output& output) { output.send(port, rows); });
}

void Stages::runAlone(size_t node, size_t origin, const Operator::Task& task) {
    openWires();
    state_.stageHasFailed = false;
    const auto morsel = std::make_shared<Morsel>(state_, run_, state_.morsels++, 0);
    morsel->start(node, origin, task, [] {});
    for (const LaneStep& step : morsel->steps(state_.fraction))
        step.run();
    failIfCertain();
}

void Stages::runStage(size_t node, const std::function<Piece()>& next) {
    state_.stageHasFailed = false;
    std::optional<StageTimer> timer;
    asNode(node, [&] {
        runPipeline(run_.tuning.threads, Morsel::lanesOf(state_.plan), [&] {
            Piece piece = state_.stageHasFailed ? nullptr : next();
            if (piece && !timer) {
                timer.emplace(state_, state_.source.value_or(node));
                openWires();
            }
            return piece;
        });
    });
    timer.reset();
    failIfCertain();
}

void Stages::failIfCertain() {
    if (state_.postponed.isCertain() && !std::exchange(isFailing_, true))
        failAfterHeldRows();
}

void Stages::openWires() {
    for (size_t index = 0; index < state_.wires.size(); ++index) {
        WireState& wire = state_.wires[index];
        wire.direct = wire.spool && wire.spool->batches() == 0 && isNextFor(index);
    }
}

}
