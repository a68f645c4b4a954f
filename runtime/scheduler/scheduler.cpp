#include "runtime/run/run.h"

#include "runtime/plan/binder.h"
#include "runtime/plan/flow_resources.h"
#include "runtime/plan/graph.h"
#include "runtime/plan/needed_columns.h"
#include "runtime/plan/output_checks.h"
#include "runtime/plan/stream_rules.h"
#include "runtime/run/late_keys.h"
#include "runtime/scheduler/events.h"
#include "runtime/scheduler/node_order.h"
#include "runtime/scheduler/stages.h"

#include <QScopeGuard>
#include <QThread>

namespace rowflow {

/// Runs the phases of a plan in turn: the main one, then what is wired behind `notify` ports.
class Scheduler {
public:
    Scheduler(const Plan& plan, RunOptions options) : plan_(plan), state_{plan_, std::move(options)} {
        state_.nodes.resize(plan.nodes.size());
        state_.wires.resize(plan.wires.size());
        for (size_t node = 0; node < plan.nodes.size(); ++node) {
            state_.nodes[node].taps.resize(plan.nodes[node].outputs.size());
            state_.report.nodes.push_back({emptyCounts(plan.nodes[node])});
        }
    }

    RunReport execute() {
        const auto start = std::chrono::steady_clock::now();
        // What a run does, its own cancellation stops, which spares a commit.
        const CancellationScope uncancelled(nullptr);
        const bool hasStages = plan().stageEnd().has_value();
        rewrite();
        activate(std::vector(plan().nodes.size(), true));
        size_t lastPhase = 0;
        for (const PlannedNode& node : plan().nodes)
            lastPhase = std::max(lastPhase, node.phase);
        for (size_t phase = 0; phase <= lastPhase && !isAbandoned(); ++phase)
            runPhase(phase);
        plan_.run = nullptr;
        if (hasStages && !state_.options.dryRun)
            report().plan = std::make_shared<Plan>(plan_);
        report().seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        return report();
    }

    bool cancel(bool asFailure) {
        const std::lock_guard lock(state_.progressMutex);
        announcesCancellation_ = asFailure;
        notificationsCancelled_ = !asFailure;
        cancelled_ = true;
        return !committing_ && (report().committed.empty() || hasStream_);
    }

    bool drain() { return hasStream_ && !draining_.exchange(true); }

    RunProgress progress() const {
        const std::lock_guard lock(state_.progressMutex);
        RunProgress progress{{}, state_.source, state_.fraction};
        for (const NodeReport& node : state_.report.nodes)
            progress.nodes.push_back(node.counts);
        return progress;
    }

private:
    const Plan& plan() const { return state_.plan; }
    RunReport& report() { return state_.report; }

    const std::atomic<bool>& cancellation() const {
        return state_.options.cancelled ? *state_.options.cancelled : cancelled_;
    }

    /// Nothing more is to run, not even notifications.
    bool isAbandoned() const {
        return state_.report.status == RunStatus::Cancelled && !announcesCancellation_;
    }

    void rewrite() {
        if (state_.options.tuning.rewrites && plan_.resources && plan_.resources->registry.planner)
            plan_.resources->registry.planner(plan_, state_.options);
    }

    /// Decides which nodes and wires take part, and takes over the plan's problems that concern them.
    void activate(const std::vector<bool>& allowed) {
        const bool dryRun = state_.options.dryRun;
        std::vector<size_t> tapped;
        for (const PortName& tap : state_.options.taps) {
            const std::optional<size_t> node = plan().findNode(tap.node);
            if (!node)
                continue;
            tapped.push_back(*node);
            const NodeType* type = plan().nodes[*node].type;
            if (const auto port = type ? findPort(type->outputs, tap.port) : std::nullopt)
                state_.nodes[*node].taps[*port] = &report().tapped[tap];
        }
        watched_.resize(allowed.size());
        for (const size_t node : tapped)
            watched_[node] = dryRun;
        std::ranges::copy(state_.options.counted, std::back_inserter(tapped));
        const std::vector<bool> needed = dryRun ? upstreamOf(plan(), tapped) : allowed;
        for (size_t node = 0; node < needed.size(); ++node)
            state_.nodes[node].active = needed[node];
        layOut();
        bool allBound = true;
        for (size_t node = 0; node < needed.size(); ++node)
            allBound = allBound && (!needed[node] || plan().nodes[node].bound);
        for (const Problem& problem : plan().problems) {
            const std::optional<size_t> node = plan().findNode(problem.node);
            if (!dryRun || (node && needed[*node]))
                report().problems.push_back(problem);
        }
        if (!allBound && report().problems.empty())
            report().problems = plan().problems;
        if (!report().problems.empty())
            report().status = statusFor(report().problems);
    }

    /// Sets up what follows from how the nodes are bound, for all rows that have yet to flow.
    void layOut() {
        std::vector<bool> active;
        std::ranges::transform(state_.nodes, std::back_inserter(active), &NodeState::active);
        state_.earlyStop = std::make_unique<EarlyStop>(plan(), active, watched_);
        state_.needed = neededColumns(plan(), state_.options.tuning.rewrites, state_.options.taps);
        state_.barriers.clear();
        for (size_t node = 0; node < active.size(); ++node) {
            if (const std::optional<BoundNode>& bound = plan().nodes[node].bound;
                active[node] && bound &&
                (bound->takesTurns || (bound->holdsRows && isInLineWithBarriers(node))))
                state_.barriers.try_emplace(node, state_.morsels);
        }
        for (size_t index = 0; index < state_.wires.size(); ++index) {
            const Wire& wire = plan().wires[index];
            WireState& state = state_.wires[index];
            if (const NodeState& from = state_.nodes[wire.from]; from.finished || (from.op && state.spool))
                continue;
            state.spool = spoolFor(state_, index);
            state.active = active[wire.to] && state.spool;
            state.complete = !state.spool;
        }
    }

    /// Whether a morsel that reaches the node's barrier knows all of its errors that are not behind the node.
    bool isInLineWithBarriers(size_t node) const {
        const std::vector<bool> before = upstreamOf(plan(), {node});
        const std::vector<bool> after = downstreamOf(plan(), {node});
        for (size_t other = 0; other < before.size(); ++other) {
            const std::optional<BoundNode>& bound = plan().nodes[other].bound;
            if (!before[other] && !after[other] && bound && (bound->takesTurns || bound->holdsRows))
                return false;
        }
        return true;
    }

    std::vector<size_t> nodesOf(size_t phase) const {
        std::vector<size_t> nodes;
        for (size_t node = 0; node < plan().nodes.size(); ++node) {
            if (state_.nodes[node].active && plan().nodes[node].phase == phase)
                nodes.push_back(node);
        }
        return nodes;
    }

    /// Each node may have a batch in hand for each worker, so a large flow under a small limit gets small
    /// batches.
    Tuning tuningFor(size_t nodes) const {
        constexpr size_t usualBytesOfRow = 256;
        constexpr size_t fewestRows = 128;
        Tuning tuning = state_.options.tuning.withinMemory();
        const uint64_t rows =
            tuning.memoryLimit / 2 / usualBytesOfRow / tuning.threads / std::max<size_t>(nodes, 1);
        tuning.batchRows = std::min(tuning.batchRows, std::max<size_t>(rows, fewestRows));
        return tuning;
    }

    void runPhase(size_t phase) {
        const std::vector<size_t> nodes = nodesOf(phase);
        const bool canRun =
            (phase > 0 || report().problems.empty()) && std::ranges::all_of(nodes, [&](size_t node) {
                return plan().nodes[node].bound || (phase == 0 && plan().nodes[node].awaitsStage);
            });
        if (canRun && state_.options.outer)
            return runWithin(*state_.options.outer, nodes);
        if (canRun) {
            RunContext run(tuningFor(nodes.size()), state_.options.dryRun,
                           phase > 0 && !state_.options.dryRun ? notificationsCancelled_ : cancellation(),
                           &state_.memory);
            plan_.run = run.dryRun ? nullptr : &run;
            run.countsChanges = state_.options.countsChanges;
            run.plan = &plan();
            run.report = &report();
            run.draining = &draining_;
            run.resultCache = run.dryRun ? state_.options.resultCache : nullptr;
            guarded([&] {
                if (!runBindingStages(nodes, run, phase) || run.dryRun)
                    return;
                for (const size_t node : nodes)
                    checkLearned(node);
                commit(run, run.pending);
                for (const size_t node : nodes)
                    acknowledge(node, true);
            });
            for (const size_t node : nodes)
                retire(node);
        }
        guarded([&] { sendEvents(nodes, phase); });
    }

    /// The changes refer to the context in which they began, so an inner flow borrows that of the outer one.
    void runWithin(RunContext& run, const std::vector<size_t>& nodes) {
        const auto outer = std::tuple(run.plan, run.report, run.changesOfOuterFlows);
        const auto giveBack = qScopeGuard([&] {
            for (RunContext::Pending& pending : std::span(run.pending).subspan(run.changesOfOuterFlows))
                pending.node = state_.options.outerNode;
            std::tie(run.plan, run.report, run.changesOfOuterFlows) = outer;
        });
        run.plan = &plan();
        run.report = &report();
        run.changesOfOuterFlows = run.pending.size();
        guarded([&] { runBindingStages(nodes, run, 0); });
        for (const size_t node : nodes) {
            if (std::unique_ptr<Operator> op = retire(node); state_.nodes[node].usesChanges)
                run.retired.push_back(
                    std::make_shared<std::pair<std::optional<BoundNode>, std::unique_ptr<Operator>>>(
                        std::move(plan_.nodes[node].bound), std::move(op)));
        }
    }

    /// Runs what feeds each node that ends a stage, binds what follows that, and at last runs the rest. False
    /// if it has not come that far.
    bool runBindingStages(const std::vector<size_t>& nodes, RunContext& run, size_t phase) {
        for (;;) {
            const size_t end = plan().stageEnd().value_or(SIZE_MAX);
            const bool isLast = std::ranges::count(nodes, end) == 0;
            const std::vector<bool> isDue = isLast ? std::vector<bool>() : dueBefore(state_, end);
            for (const size_t node : nodes) {
                NodeState& state = state_.nodes[node];
                state.isDeferred = !isLast && !isDue[node] && !state.op;
                if (!state.isDeferred && !state.op)
                    start(node, run);
            }
            orderNodes(state_, run, phase);
            Stages(state_, run, phase, [&](bool hadRows) { checkpoint(run, hadRows); }).runAll();
            if (isLast)
                return true;
            std::optional<Json> learned;
            if (plan().nodes[end].endsStage)
                learned = asNode(end, [&] { return state_.nodes[end].op->learned(); });
            if (run.dryRun) {
                report().learned = std::move(learned);
                return false;
            }
            if (!bindAfter(end, std::move(learned)))
                return false;
        }
    }

    /// False if that finds problems.
    bool bindAfter(size_t end, std::optional<Json> learned) {
        // The node's operator may refer to it.
        replacedBindings_.push_back(std::move(plan_.nodes[end].bound));
        std::vector<size_t> earlier;
        for (size_t node = 0; node < plan().nodes.size(); ++node) {
            plan_.nodes[node].hasFinished = state_.nodes[node].finished;
            if (!plan().nodes[node].awaitsStage)
                earlier.push_back(node);
        }
        {
            const CancellationScope scope(&cancellation());
            bindNextStage(plan_, std::move(learned));
        }
        for (const Problem& problem : plan().problems)
            stop(statusFor(plan().problems), problem);
        if (!plan().problems.empty())
            return false;
        // The planner leaves alone what is not bound, and these have had their turn.
        std::map<size_t, std::optional<BoundNode>> hidden;
        for (const size_t node : earlier)
            hidden[node].swap(plan_.nodes[node].bound);
        plan_.isRewritten = false;
        rewrite();
        for (auto& [node, bound] : hidden)
            bound.swap(plan_.nodes[node].bound);
        layOut();
        return true;
    }

    static RunStatus statusFor(const std::vector<Problem>& problems) {
        return std::ranges::any_of(problems, &Problem::invalidFlow) ? RunStatus::Invalid : RunStatus::Failed;
    }

    /// For a plan that was bound by a dry run.
    void checkLearned(size_t node) {
        const std::optional<Json>& learned = plan().nodes[node].learned;
        if (learned && asNode(node, [&] { return state_.nodes[node].op->learned(); }) != *learned)
            throw NodeFailure{node, "its input has changed since the flow was checked. Run the flow again."};
    }

    void guarded(const std::function<void()>& step) {
        try {
            step();
        } catch (const Stopped&) {
            stop(RunStatus::Cancelled, {"", "", "The run was interrupted.", false});
        } catch (const Problem& problem) {
            stop(RunStatus::Failed, problem);
        } catch (const NodeFailure& failure) {
            const PlannedNode& node = plan().nodes[failure.node];
            stop(RunStatus::Failed,
                 {node.id, node.title(), plan().references->redactMessage(failure.message), false});
        }
    }

    void stop(RunStatus status, Problem problem) {
        if (report().status == RunStatus::Succeeded)
            report().status = report().committed.empty() && report().perhapsCommitted.empty()
                                  ? status
                                  : RunStatus::PartlyCommitted;
        report().problems.push_back(std::move(problem));
    }

    void start(size_t index, RunContext& run) {
        const PlannedNode& node = plan().nodes[index];
        NodeState& state = state_.nodes[index];
        state.allowedErrors = node.allowedErrors();
        const bool isPreview = run.dryRun && node.type->role == Role::Sink;
        if (!node.bound || (isPreview && !node.bound->startPreview)) {
            state.op = std::make_unique<Operator>();
            return;
        }
        state.sequential =
            node.bound->sequential || (node.bound->holdsRows && !state_.barriers.contains(index));
        state.holdsRows = node.bound->holdsRows;
        run.startingNode = index;
        run.needed = state_.needed[index];
        run.onStream = node.onStream;
        const size_t changesBefore = run.changesAskedFor;
        state.op =
            asNode(index, [&] { return (isPreview ? node.bound->startPreview : node.bound->start)(run); });
        state.usesChanges = run.changesAskedFor > changesBefore;
        for (const size_t watched : node.bound->watchesErrorsOf)
            state_.nodes[watched].errorWatchers.push_back(index);
        if (!state.op->wantsRows())
            state_.earlyStop->stop(index, {0, 0});
    }

    OperatorReport reportOf(size_t node, const Operator& op) const {
        OperatorReport extras;
        asNode(node, [&] { op.report(extras); });
        const std::vector<std::string>& ofBinding = plan().nodes[node].warnings;
        extras.warnings.insert(extras.warnings.begin(), ofBinding.begin(), ofBinding.end());
        for (const std::string& warning : std::exchange(extras.warnings, {})) {
            if (std::string shown = plan().references->redact(warning);
                std::ranges::count(extras.warnings, shown) == 0)
                extras.warnings.push_back(std::move(shown));
        }
        return extras;
    }

    std::unique_ptr<Operator> retire(size_t node) {
        std::unique_ptr<Operator> op = std::move(state_.nodes[node].op);
        state_.nodes[node].errorWatchers.clear();
        if (op)
            guarded([&] { report().nodes[node].extras = reportOf(node, *op); });
        return op;
    }

    /// A stream may never end, so its warnings cannot wait for that. One that holds a count changes all the
    /// time, so each node is asked only as often as it sends events.
    void collectLiveWarnings(bool hadRows) {
        const auto now = std::chrono::steady_clock::now();
        for (size_t node = 0; node < plan().nodes.size(); ++node) {
            const auto askAt = nextWarningsAt_.find(node);
            if (!state_.nodes[node].op || (askAt == nextWarningsAt_.end() ? !hadRows : now < askAt->second))
                continue;
            const PlannedNode& planned = plan().nodes[node];
            nextWarningsAt_[node] =
                now + std::chrono::milliseconds(planned.settings["notify"]["everyMs"].toInt());
            std::vector<std::string> current = reportOf(node, *state_.nodes[node].op).warnings;
            std::vector<std::string>& known = report().nodes[node].extras.warnings;
            for (const std::string& warning : current) {
                if (state_.options.onWarning && std::ranges::count(known, warning) == 0)
                    state_.options.onWarning(fmt::format("{}: {}", planned.title(), warning));
            }
            known = std::move(current);
        }
    }

    /// What the flow does apart from its stream is over by the first, and is committed with it.
    void checkpoint(RunContext& run, bool hadRows) {
        if (hadRows) {
            const auto isLast = [&](const RunContext::Pending& pending) {
                return !pending.repeats && state_.nodes[pending.node].finished;
            };
            std::vector<RunContext::Pending> due;
            std::ranges::copy_if(run.pending, std::back_inserter(due),
                                 [&](const auto& pending) { return pending.repeats || isLast(pending); });
            commit(run, std::move(due));
            std::erase_if(run.pending, isLast);
            acknowledge(plan().streamSource().value_or(0), false);
            run.lateKeys->clear();
        }
        collectLiveWarnings(hadRows);
        const std::vector<std::string> warnings = warningsOf(plan(), report());
        std::map<size_t, Batch> events;
        for (size_t node = 0; node < plan().nodes.size(); ++node) {
            if (!hasLiveEvents(plan().nodes[node]))
                continue;
            if (Batch rows = events_.due(node, report().nodes[node].counts, warnings); rows.rows > 0)
                events[node] = std::move(rows);
        }
        if (!events.empty())
            announce(events);
    }

    void acknowledge(size_t node, bool isLast) {
        const NodeState& state = state_.nodes[node];
        const uint64_t taken = state.takenRows.value_or(state_.earlyStop->firstUnwantedRow(node));
        if (plan().nodes[node].inputWires.empty())
            asNode(node, [&] { state.op->acknowledge(taken, isLast); });
    }

    /// Runs what is wired behind the `notify` ports of a stream's nodes, in a run of its own.
    void announce(const std::map<size_t, Batch>& events) {
        Scheduler side(plan(), {state_.options.tuning});
        std::vector<bool> listeners;
        for (const PlannedNode& node : plan().nodes)
            listeners.push_back(node.onStream && node.phase == 1);
        side.activate(listeners);
        RunContext run(state_.options.tuning, false, cancelled_);
        for (const auto& [node, rows] : events)
            Stages(side.state_, run, 0).inject(node, plan().nodes[node].type->notifyPort(), rows);
        for (size_t wire = 0; wire < plan().wires.size(); ++wire)
            side.state_.wires[wire].complete = !listeners[plan().wires[wire].from];
        side.runPhase(1);

        const std::lock_guard lock(state_.progressMutex);
        for (size_t node = 0; node < plan().nodes.size(); ++node)
            report().nodes[node].counts += side.report().nodes[node].counts;
        if (!side.report().problems.empty())
            throw Problem(side.report().problems.front());
    }

    void commit(RunContext& run, std::vector<RunContext::Pending> changes) {
        std::ranges::stable_sort(changes, {},
                                 [](const RunContext::Pending& pending) { return pending.change->kind(); });
        for (const RunContext::Pending& pending : changes)
            asNode(pending.node, [&] {
                pending.change->prepare();
                // A prepared file is locked, so no other run can change it after this.
                if (pending.change->kind() == Change::Kind::File)
                    checkNoLostUpdate(plan(), pending.change->target());
            });
        {
            const std::lock_guard lock(state_.progressMutex);
            run.throwIfStopping();
            committing_ = true;
        }
        for (const RunContext::Pending& pending : changes) {
            const std::string target = plan().references->redact(pending.change->target());
            asNode(pending.node, [&] {
                try {
                    pending.change->commit();
                } catch (const UnknownOutcome&) {
                    if (report().status == RunStatus::Succeeded)
                        report().perhapsCommitted = target;
                    throw;
                }
            });
            const std::lock_guard lock(state_.progressMutex);
            // Notifications after a failure are not what the run set out to write.
            if (report().status == RunStatus::Succeeded && !target.empty() &&
                std::ranges::count(report().committed, target) == 0)
                report().committed.push_back(target);
        }
        const std::lock_guard lock(state_.progressMutex);
        committing_ = false;
    }

    void sendEvents(const std::vector<size_t>& nodes, size_t phase) {
        const bool failed = !report().problems.empty();
        const std::vector<std::string> warnings = warningsOf(plan(), report());
        RunContext run(tuningFor(nodes.size()), state_.options.dryRun, notificationsCancelled_,
                       &state_.memory);
        for (const size_t index : nodes) {
            const PlannedNode& node = plan().nodes[index];
            for (const PlannedPort& port : node.outputs) {
                for (const size_t wire : port.wires) {
                    // How far a failed phase got is chance, so later ones see none of its rows.
                    if (failed && port.schema)
                        state_.wires[wire].spool = std::make_unique<Spool>(typesOf(*port.schema));
                    state_.wires[wire].complete = true;
                }
            }
            if (!node.type || node.isSkipped || isAbandoned())
                continue;
            const Batch events = events_.last(index, report().nodes[index].counts, warnings,
                                              failed ? &report().problems.front() : nullptr);
            if (events.rows > 0)
                Stages(state_, run, phase).inject(index, node.type->notifyPort(), events);
        }
    }

    /// As the planner has rewritten it for this run.
    Plan plan_;
    const bool hasStream_ = plan_.streamSource().has_value();
    std::vector<std::optional<BoundNode>> replacedBindings_;
    RunState state_;
    /// The nodes whose rows are wanted for their own sake.
    std::vector<bool> watched_;
    Events events_{state_.plan};
    std::map<size_t, std::chrono::steady_clock::time_point> nextWarningsAt_;
    std::atomic<bool> cancelled_ = false;
    std::atomic<bool> notificationsCancelled_ = false;
    std::atomic<bool> announcesCancellation_ = false;
    std::atomic<bool> draining_ = false;
    bool committing_ = false;
};

Tuning RunOptions::defaultTuning() {
    return {static_cast<unsigned>(std::max(1, QThread::idealThreadCount()))};
}

Run::Run(const Plan& plan, RunOptions options)
    : scheduler_(std::make_unique<Scheduler>(plan, std::move(options))) {}

Run::~Run() = default;

RunReport Run::execute() {
    return scheduler_->execute();
}

bool Run::cancel(bool asFailure) {
    return scheduler_->cancel(asFailure);
}

bool Run::drain() {
    return scheduler_->drain();
}

RunProgress Run::progress() const {
    return scheduler_->progress();
}

}
