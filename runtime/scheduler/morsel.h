#pragma once

#include "runtime/scheduler/run_state.h"

namespace rowflow {

/// One task's rows on their way through the flow, on one thread. What must happen in row order
/// (writing, counting, deciding which error fails the run) is collected, and done by `complete`.
class Morsel {
public:
    /// Morsels are numbered in row order, with no gap.
    Morsel(RunState& state, const RunContext& run, uint64_t number)
        : state_(state), run_(run), number_(number) {}

    /// Runs a task of `node`, whose rows are its own or have their numbers from `origin`. Keeps any exception
    /// for `complete`.
    void start(size_t node, size_t origin, const Operator::Task& task,
               const std::function<void()>& waitForTurn);

    /// The same for a batch from the spool of `wire`.
    void replay(size_t wire, size_t batch, const std::function<void()>& waitForTurn);

    /// Called once all earlier morsels are complete. Throws the failure that is first in row order.
    void complete();

private:
    class NodeOutput;

    struct Action {
        size_t node;
        std::function<void()> run;
    };

    struct CountedError {
        uint64_t row;
        size_t node;
        std::string message;
        ErrorCode code;
    };

    using Decision = std::function<Operator::Task(Output&)>;

    void travel(const std::function<void()>& waitForTurn, const std::function<void()>& step);
    void attempt(const std::function<void()>& step);
    void addDecision(size_t node, Decision decide);
    std::vector<Operator::Task> decide(size_t node);
    void follow(size_t node, const std::vector<Operator::Task>& tasks);
    bool isUnwanted(size_t node, uint64_t row) const;
    void flushHeldRows();
    void call(size_t node, const Operator::Task& task);
    void send(size_t node, size_t port, const Batch& batch);
    void deliver(const Wire& wire, const Batch& batch);
    void deliverToOperator(const Wire& wire, const Batch& batch);
    RowErrors unwritableRows(size_t node, const Batch& batch) const;
    void deliverSample(const Wire& wire, const Batch& batch);
    void takeTurn();
    bool willFail() const;
    void fail(size_t node, const Batch& batch, const RowErrors& errors);
    void tap(std::vector<Batch>& tapped, const Batch& batch);
    bool isRead(size_t node, size_t port) const;
    void addAction(size_t node, size_t bytes, std::function<void()> action);
    void runActions();
    void judgeErrors();
    NodeCounts& counts(size_t node);

    RunState& state_;
    const RunContext& run_;
    uint64_t number_;
    const std::function<void()>* waitForTurn_ = nullptr;
    /// The node that gave these rows their numbers.
    size_t origin_ = 0;
    std::map<size_t, NodeCounts> counts_;
    std::vector<Action> actions_;
    size_t actionBytes_ = 0;
    std::vector<CountedError> errors_;
    std::map<size_t, std::vector<Decision>> decisions_;
    std::exception_ptr exception_;
    /// Those of nodes that feed only Limits. They count unless the Limits had enough before them.
    std::vector<NodeFailure> failuresUnlessUnwanted_;
    /// The time spent downstream of the node that is running.
    double innerSeconds_ = 0;
};

}
