#pragma once

#include "runtime/scheduler/pipeline.h"
#include "runtime/scheduler/run_state.h"

namespace rowflow {

/// One task's rows on their way through the flow, on one worker. What must happen in row order (writing,
/// counting, deciding which error fails the run) is collected, and done in lanes.
class Morsel : public std::enable_shared_from_this<Morsel> {
public:
    /// Morsels are numbered in row order, with no gap.
    Morsel(RunState& state, RunContext& run, uint64_t number, unsigned worker)
        : state_(state), run_(run), number_(number), worker_(worker) {}

    /// Runs a task of `node`, whose rows are its own or have their numbers from `origin`. Keeps any exception
    /// for its steps.
    void start(size_t node, size_t origin, const Operator::Task& task,
               const std::function<void()>& waitForTurn);

    /// The same for a batch from the spool of `wire`.
    void replay(size_t wire, size_t batch, const std::function<void()>& waitForTurn);

    /// The first lane counts, and throws the failure that is first in row order. Then each node has one.
    static size_t lanesOf(const Plan& plan) { return plan.nodes.size() + 1; }
    /// The stage has come as far as `fraction` with it.
    std::vector<LaneStep> steps(std::optional<double> fraction);

private:
    class NodeOutput;

    struct Action {
        size_t lane;
        size_t node;
        std::function<void()> run;
    };

    struct CountedError {
        uint64_t row;
        size_t node;
        std::string message;
        /// None for a FailureAtRow.
        std::optional<ErrorCode> code;
    };

    using Decision = std::function<Operator::Task(Output&)>;

    void travel(const std::function<void()>& waitForTurn, const std::function<void()>& step);
    void attempt(const std::function<void()>& step);
    void addDecision(size_t node, Decision decide);
    std::vector<Operator::Task> decide(size_t node);
    void follow(size_t node, const std::vector<Operator::Task>& tasks);
    bool isUnwanted(size_t node, uint64_t row) const;
    void flushHeldRows();
    void call(size_t node, const Operator::Task& task, uint64_t position = 0);
    void send(size_t node, size_t port, Batch batch);
    void deliver(const Wire& wire, Batch batch);
    void deliverToOperator(const Wire& wire, const Batch& batch, uint64_t position);
    RowErrors unwritableRows(size_t node, const Batch& batch) const;
    void deliverSample(const Wire& wire, const Batch& batch);
    void takeTurn();
    bool willFail() const;
    void fail(size_t node, const Batch& batch, const RowErrors& errors);
    void checkAllowance(size_t node);
    void tap(std::vector<Batch>& tapped, const Batch& batch);
    bool isRead(size_t node, size_t port) const;
    void addAction(Action action, size_t bytes);
    void runAction(const Action& action);
    void settle();
    void judgeErrors();
    void raise(uint64_t row, size_t node, Message message);
    void deliverInTurn(const Wire& wire, const Batch& batch);
    bool mayFail() const { return !errors_.empty() || !failuresUnlessUnwanted_.empty(); }
    NodeCounts& counts(size_t node);

    RunState& state_;
    RunContext& run_;
    uint64_t number_;
    unsigned worker_;
    const std::function<void()>* waitForTurn_ = nullptr;
    /// The node that gave these rows their numbers.
    size_t origin_ = 0;
    std::map<size_t, NodeCounts> counts_;
    std::vector<Action> actions_;
    size_t actionBytes_ = 0;
    std::vector<CountedError> errors_;
    std::map<size_t, std::vector<Decision>> decisions_;
    /// As in NodeState.
    std::map<size_t, uint64_t> sentUpTo_;
    /// The nodes that have held its rows back.
    std::set<size_t> holders_;
    /// A Limit had enough in it.
    bool hasStopped_ = false;
    /// It follows a failure that is certain but postponed.
    bool isVoid_ = false;
    /// It has such a failure.
    bool hasFailed_ = false;
    std::exception_ptr exception_;
    /// Those of nodes that feed only Limits. They count unless the Limits had enough before them.
    std::vector<NodeFailure> failuresUnlessUnwanted_;
    /// The time spent downstream of the node that is running.
    double innerSeconds_ = 0;
};

}
