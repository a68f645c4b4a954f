#pragma once

#include "algorithms/windows/sorted_window.h"
#include "algorithms/windows/window_evaluator.h"
#include "nodes/windows/step_plan.h"
#include "runtime/run/operator.h"

namespace rowflow {

/// Runs a StepPlan, in one pass over the rows and one more after each level that blocks. A subclass says what
/// becomes of the rows that have all their columns.
class StepOperator : public Operator {
public:
    void process(size_t, const Batch& batch, Output& output) override;
    void inputEnded(size_t) override;
    Task next() override;
    bool startNextPass() override;
    std::optional<double> progress() const override;
    void finish() override;
    void report(OperatorReport& report) const override;

protected:
    /// One batch in one pass. Its errors are sent together, so that their order does not depend on the
    /// batches.
    struct Work {
        Batch arrived;
        RowErrors errors;
        /// Those without an error, and their places among those that arrived.
        Batch rows;
        RowList places;
        /// For each window of the level in hand.
        std::vector<Window::Input> inputs;
        /// Errors of `rows` that a later step deals with.
        RowErrors pending;
        uint64_t firstNumber = 0;

        /// Takes errors of `rows`, and removes their rows.
        void fail(const RowErrors& own);
    };

    struct Step {
        /// It gets one batch at a time, in their order.
        bool takesTurn;
        std::function<void(Work&, Output&)> run;
    };

    /// The subclass uses the columns in `usedAtEnd`.
    StepOperator(std::shared_ptr<const StepPlan> plan, const ColumnSet& usedAtEnd, const RunContext& run);

    /// While the operator starts. The step follows the fields of the first level, within `process`.
    void addFirstStep(Step step);
    /// The same for a step after the last level.
    void addLastStep(Step step);
    virtual void send(const Batch& rows, Output& output) = 0;

    const std::shared_ptr<const StepPlan> plan;
    const RunContext& run;

private:
    /// A window in the order of the input.
    struct OrderedWindow {
        /// Null if it answers as the rows come.
        std::unique_ptr<Spool> cells;
        WindowRows rows;
        std::unique_ptr<WindowEvaluator> evaluator;
    };

    struct WindowState {
        const StepPlan::WindowStep& step;
        /// One of these two.
        std::unique_ptr<SortedWindow> sorted;
        std::unique_ptr<OrderedWindow> ordered;
    };

    struct Pass {
        std::vector<Step> steps;
        /// Those of the level that ends it, and the rows that wait for them. Unset in the last pass.
        std::vector<WindowState> windows;
        std::unique_ptr<Spool> waiting;
        uint64_t rows = 0;
    };

    void addLevel(size_t level, const ColumnSet& usedAtEnd);
    void addStepsThatLookBack(const StepPlan::Level& level);
    void endPassAt(size_t level, const ColumnSet& usedAtEnd);
    void runSteps(size_t pass, size_t first, const std::shared_ptr<Work>& work, Output& output);
    void hold(Pass& pass, const Work& work, Output& output);
    void evaluateWindows();

    std::deque<Pass> passes_{1};
    std::deque<OrderedWindow> lookingBack_;
    /// The pass that `next` is giving the rows for, and how far it has come.
    size_t pass_ = 0;
    size_t nextBlock_ = 0;
    uint64_t nextNumber_ = 0;
    bool hasSpilled_ = false;
};

}
