#pragma once

#include "runtime/diagnostics/foreign_exception.h"
#include "runtime/run/run.h"
#include "runtime/run/spool.h"
#include "runtime/scheduler/early_stop.h"
#include "runtime/scheduler/postponed_failures.h"
#include "runtime/scheduler/sequence_barrier.h"

#include <mutex>

namespace rowflow {

/// An exception with the node that it came from.
struct NodeFailure {
    size_t node;
    Message message;
};

/// Runs `step`, and turns any exception of the node's into a NodeFailure.
template <class Step>
decltype(auto) asNode(size_t node, Step&& step) {
    try {
        return step();
    } catch (const std::bad_alloc&) {
        throw NodeFailure{node, "there is not enough memory."};
    } catch (const std::exception& error) {
        throw NodeFailure{node, messageOf(error)};
    } catch (const Stopped&) {
        throw;
    } catch (const NodeFailure&) {
        throw;
    } catch (...) {
        throw NodeFailure{node, foreignException};
    }
}

struct WireState {
    /// The node that it feeds takes part in the run.
    bool active = false;
    /// In the current stage, rows go straight to that node and not into the spool.
    bool direct = false;
    /// No more rows will be put on it.
    bool complete = false;
    std::unique_ptr<Spool> spool;
};

struct NodeState {
    bool active = false;
    /// It runs only once more of the plan is bound.
    bool isDeferred = false;
    std::unique_ptr<Operator> op;
    /// How many of its input wires it has read to their end.
    size_t wiresRead = 0;
    bool finished = false;
    /// The nodes that must finish before it gets any rows.
    std::vector<size_t> waitsFor;
    /// The running nodes that are told of its error rows.
    std::vector<size_t> errorWatchers;
    /// It has asked the run for a change.
    bool usesChanges = false;
    /// How many row errors it may have without failing the run; absent for any number.
    std::optional<uint64_t> allowedErrors;
    uint64_t errorsSeen = 0;
    /// As in its BoundNode.
    bool sequential = false;
    bool holdsRows = false;
    /// One more than the number of the last row that it has sent.
    uint64_t sentUpTo = 0;
    /// The rows that it was given while sampling, if it holds rows.
    uint64_t rowsSampled = 0;
    /// For a source, once no Limit can change it: the number of its first row that nothing took.
    std::optional<uint64_t> takenRows;
    /// For each output, where its tapped rows go, or null.
    std::vector<std::vector<Batch>*> taps;
};

/// What the scheduler and the batches under way share.
struct RunState {
    const Plan& plan;
    const RunOptions options;
    MemoryBudget memory{options.tuning.memoryLimit, options.tuning.withinMemory().threads};
    std::vector<NodeState> nodes;
    std::vector<WireState> wires;
    std::vector<NeededColumns> needed;
    std::unique_ptr<EarlyStop> earlyStop;
    PostponedFailures postponed;
    /// A morsel of the current stage has failed for certain, so later ones no longer count.
    std::atomic<bool> stageHasFailed = false;
    /// For each node that takes turns.
    std::map<size_t, SequenceBarrier> barriers;
    /// How many have begun.
    uint64_t morsels = 0;
    std::optional<uint64_t> expectedSourceRows;
    /// The current stage may stop early.
    bool sampling = false;
    std::atomic<bool> tapsAreFull = false;

    /// Guards the counts in `report`, and the next two, against readers of the progress.
    mutable std::mutex progressMutex;
    RunReport report;
    std::optional<size_t> source;
    std::optional<double> fraction;
};

}
