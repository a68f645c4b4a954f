#pragma once

#include "runtime/run/in_order.h"
#include "runtime/run/run_state.h"

namespace rowflow {

/// Moves all the rows of one phase. A stage is one node giving its own rows, or one spool being
/// replayed; stages run one after another, each on all threads. Rows for a node that is not ready for
/// them wait in a spool, so no shape of flow can deadlock.
class Stages {
public:
    Stages(RunState& state, RunContext& run, size_t phase) : state_(state), run_(run), phase_(phase) {}

    /// Throws NodeFailure or Stopped.
    void runAll();

    /// Puts rows that are not the operator's own, such as events, on one of the node's ports.
    void inject(size_t node, size_t port, const Batch& rows);

private:
    bool isInPhase(size_t node) const;
    bool isNextFor(size_t wire) const;
    bool advance(size_t node);
    std::optional<size_t> bestSource() const;
    void produce(size_t node);
    void replay(size_t wire);
    void runStage(size_t node, const std::function<Work()>& next);
    void runAlone(size_t node, size_t origin, const Operator::Task& task);
    void openWires();
    bool maySample(size_t source) const;

    RunState& state_;
    RunContext& run_;
    size_t phase_;
    /// The node that numbered the rows of the latest stage.
    size_t origin_ = 0;
};

}
