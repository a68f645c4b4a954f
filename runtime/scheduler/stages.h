#pragma once

#include "runtime/scheduler/pipeline.h"
#include "runtime/scheduler/run_state.h"

namespace rowflow {

/// An empty one; null where the wire's columns are unknown.
std::unique_ptr<Spool> spoolFor(RunState& state, size_t wire);

/// Moves all the rows of one phase. A stage is one node giving its own rows, or one spool being
/// replayed; stages run one after another, each on all threads. Rows for a node that is not ready for
/// them wait in a spool, so no shape of flow can deadlock. A stream is the last source to run, in a stage for
/// each epoch.
class Stages {
public:
    /// Commits what a stream's rows have changed, if it `hadRows` since the last time.
    using Checkpoint = std::function<void(bool hadRows)>;

    Stages(RunState& state, RunContext& run, size_t phase, Checkpoint checkpoint = {})
        : state_(state), run_(run), phase_(phase), checkpoint_(std::move(checkpoint)) {}

    /// Throws NodeFailure or Stopped.
    void runAll();

    /// Puts rows that are not the operator's own, such as events, on one of the node's ports.
    void inject(size_t node, size_t port, const Batch& rows);

private:
    bool isInPhase(size_t node) const;
    bool hasWaited(size_t node) const;
    bool isNextFor(size_t wire) const;
    bool advance(size_t node);
    std::optional<size_t> bestSource() const;
    void endInput(size_t node, size_t input);
    void failIfCertain();
    void failAfterHeldRows();
    void produce(size_t node);
    void giveRows(size_t node, std::optional<std::chrono::steady_clock::time_point> until = {});
    void stream(size_t source);
    void sampleStream(size_t source);
    void settleEpoch();
    void noteTakenRows(size_t wire);
    void flush(size_t node);
    void replay(size_t wire);
    void runStage(size_t node, const std::function<Piece()>& next);
    void runAlone(size_t node, size_t origin, const Operator::Task& task);
    void openWires();
    bool maySample(size_t source) const;

    RunState& state_;
    RunContext& run_;
    size_t phase_;
    Checkpoint checkpoint_;
    /// The node that numbered the rows of the latest stage.
    size_t origin_ = 0;
    bool isFailing_ = false;
};

}
