#include "nodes/windows/step_operator.h"

#include "runtime/plan/plan.h"

#include <algorithm>
#include <utility>

namespace rowflow {
namespace {

/// Rows that are not sorted are read back in their order, so a file serves them as well as memory does.
constexpr size_t bytesOfUnsortedRows = 16 << 20;

void setColumns(Batch& rows, const std::vector<size_t>& positions, std::vector<ColumnPtr> columns) {
    for (size_t index = 0; index < positions.size(); ++index)
        rows.columns[positions[index]] = std::move(columns[index]);
}

}

void StepOperator::Work::fail(const RowErrors& own) {
    if (own.empty())
        return;
    errors.addFromTaken(own, places);
    const RowList kept = otherRows(own.rows(), rows.rows);
    rows = take(rows, kept);
    for (Window::Input& input : inputs)
        input = input.taken(kept);
    for (size_t index = 0; index < kept.size(); ++index)
        places[index] = places[kept[index]];
    places.resize(kept.size());
}

StepOperator::StepOperator(std::shared_ptr<const StepPlan> stepPlan, const ColumnSet& usedAtEnd,
                           const RunContext& context)
    : plan(std::move(stepPlan)), run(context) {
    for (size_t level = 0; level < plan->levels.size(); ++level)
        addLevel(level, usedAtEnd);
}

void StepOperator::addFirstStep(Step step) {
    passes_.front().steps.insert(passes_.front().steps.begin() + 1, std::move(step));
}

void StepOperator::addLastStep(Step step) {
    passes_.back().steps.push_back(std::move(step));
}

void StepOperator::addLevel(size_t level, const ColumnSet& usedAtEnd) {
    const StepPlan::Level& own = plan->levels[level];
    addLastStep({false, [&own](Work& work, Output&) {
                     RowErrors errors;
                     for (const StepPlan::Field& field : own.fields) {
                         RowErrors ofField;
                         work.rows.columns[field.column] = field.expression->evaluate(work.rows, ofField);
                         errors.addWithContext(ofField, field.errorContext);
                     }
                     work.inputs.clear();
                     for (const StepPlan::WindowStep& step : own.windows)
                         work.inputs.push_back(step.window.inputOf(work.rows, errors));
                     work.fail(errors);
                 }});
    addStepsThatLookBack(own);
    if (own.blocks())
        endPassAt(level, usedAtEnd);
}

void StepOperator::addStepsThatLookBack(const StepPlan::Level& level) {
    for (size_t index = 0; index < level.windows.size(); ++index) {
        const StepPlan::WindowStep& step = level.windows[index];
        const std::optional<uint64_t> back = step.window.rowsLookedBack();
        if (!back)
            continue;
        OrderedWindow& window = lookingBack_.emplace_back();
        window.evaluator = std::make_unique<WindowEvaluator>(step.window, window.rows,
                                                             std::vector{WindowEvaluator::unknownEnd}, run);
        addLastStep({true, [&step, &window, index, back = *back](Work& work, Output&) {
                         window.rows.forgetBefore(window.rows.size() - std::min(back, window.rows.size()));
                         window.rows.append(work.inputs[index].cells);
                         RowErrors errors;
                         setColumns(work.rows, step.columns, window.evaluator->next(work.rows.rows, errors));
                         work.fail(errors);
                     }});
    }
}

void StepOperator::endPassAt(size_t level, const ColumnSet& usedAtEnd) {
    Pass& pass = passes_.back();
    addLastStep({true, [&pass](Work& work, Output&) {
                     work.firstNumber = std::exchange(pass.rows, pass.rows + work.rows.rows);
                 }});
    ColumnSet kept = usedAtEnd;
    plan->markUsed(level + 1, kept);
    const PlannedNode& node = run.plan->nodes[run.startingNode];
    for (const size_t column : markedIn(run.needed.outputs[node.type->errorPort()])) {
        if (column < plan->inputColumns)
            kept[column] = true;
    }
    for (const StepPlan::Level& later : std::span(plan->levels).subspan(level)) {
        for (const StepPlan::Field& field : later.fields)
            kept[field.column] = kept[field.column] && &later == &plan->levels[level];
        for (const StepPlan::WindowStep& step : later.windows) {
            const bool isKnown = &later == &plan->levels[level] && step.window.rowsLookedBack();
            for (const size_t column : step.columns)
                kept[column] = kept[column] && isKnown;
        }
    }

    passes_.emplace_back();
    bool sorts = false;
    for (const StepPlan::WindowStep& step : plan->levels[level].windows) {
        WindowState& window = pass.windows.emplace_back(WindowState{step});
        if (step.window.isSorted()) {
            window.sorted = std::make_unique<SortedWindow>(step.window, run);
            sorts = true;
        } else if (!step.window.rowsLookedBack()) {
            window.ordered = std::make_unique<OrderedWindow>();
            window.ordered->cells = std::make_unique<Spool>(step.window.cellTypes(), ColumnSet(), &run.memory,
                                                            bytesOfUnsortedRows);
            addLastStep({true, [&step, &ordered = *window.ordered](Work& work, Output&) {
                             setColumns(work.rows, step.columns,
                                        ordered.evaluator->next(work.rows.rows, work.pending));
                         }});
        }
    }
    addLastStep({false, [](Work& work, Output&) { work.fail(work.pending); }});
    pass.waiting = std::make_unique<Spool>(plan->types, kept, &run.memory,
                                           sorts ? run.memory.size() / 4 : bytesOfUnsortedRows);
}

void StepOperator::process(size_t, const Batch& batch, Output& output) {
    const auto work = std::make_shared<Work>(Work{batch, {}, batch, allRows(batch.rows)});
    work->rows.columns.resize(plan->types.size());
    runSteps(0, 0, work, output);
}

/// A batch can take only one turn, which therefore lasts from the first step that needs it to the last.
void StepOperator::runSteps(size_t pass, size_t first, const std::shared_ptr<Work>& work, Output& output) {
    const std::vector<Step>& steps = passes_[pass].steps;
    for (size_t index = first; index < steps.size() && work->rows.rows > 0; ++index) {
        if (!steps[index].takesTurn) {
            steps[index].run(*work, output);
            continue;
        }
        return output.inTurn([this, &steps, pass, index, work](Output& inTurn) -> Task {
            const size_t end =
                steps.rend() - std::find_if(steps.rbegin(), steps.rend(), std::mem_fn(&Step::takesTurn));
            for (size_t step = index; step < end && work->rows.rows > 0; ++step)
                steps[step].run(*work, inTurn);
            return [this, pass, end, work](Output& later) { runSteps(pass, end, work, later); };
        });
    }
    const auto conclude = [this, pass, work](Output& last) {
        work->arrived.columns.resize(plan->inputColumns);
        last.fail(work->arrived, work->errors);
        if (work->rows.rows == 0)
            return;
        if (passes_[pass].waiting)
            hold(passes_[pass], *work, last);
        else
            send(work->rows, last);
    };
    // With no row left it needs no turn, but its errors must not overtake those of a batch that waits for
    // one.
    if (first == 0 && std::ranges::any_of(steps, &Step::takesTurn))
        output.inTurn([conclude](Output&) -> Task { return conclude; });
    else
        conclude(output);
}

void StepOperator::hold(Pass& pass, const Work& work, Output& output) {
    const auto spool = [&output](Spool& rows, const Batch& batch) {
        const Spool::Block block = rows.pack(batch, output.origin());
        output.inOrder(block.size, [&rows, block] { rows.append(block); });
    };
    spool(*pass.waiting, work.rows);
    for (size_t index = 0; index < pass.windows.size(); ++index) {
        if (const WindowState& window = pass.windows[index]; window.ordered) {
            spool(*window.ordered->cells, work.inputs[index].cells);
        } else if (window.sorted) {
            RowSorter::Block block = window.sorted->pack(work.inputs[index], work.firstNumber);
            const size_t bytes = block.bytes;
            output.inOrder(bytes, [&sorted = *window.sorted, block = std::move(block)]() mutable {
                sorted.append(std::move(block));
            });
        }
    }
}

/// Those that the pass in hand has collected the rows for.
void StepOperator::evaluateWindows() {
    const Pass& pass = passes_[pass_++];
    nextBlock_ = nextNumber_ = 0;
    for (const WindowState& window : pass.windows) {
        if (window.sorted) {
            window.sorted->evaluate(pass.rows);
            hasSpilled_ = hasSpilled_ || window.sorted->hasSpilled();
        } else if (OrderedWindow* ordered = window.ordered.get()) {
            ordered->rows = WindowRows(*ordered->cells, 0, ordered->cells->batches());
            ordered->evaluator = std::make_unique<WindowEvaluator>(window.step.window, ordered->rows,
                                                                   std::vector{pass.rows}, run);
        }
    }
}

void StepOperator::inputEnded(size_t) {
    if (passes_.size() > 1)
        evaluateWindows();
}

Operator::Task StepOperator::next() {
    if (pass_ == 0 || nextBlock_ == passes_[pass_ - 1].waiting->batches())
        return {};
    const Pass& before = passes_[pass_ - 1];
    const size_t rows = before.waiting->rowsIn(nextBlock_);
    std::vector<std::function<std::vector<ColumnPtr>(RowErrors&)>> results;
    for (const WindowState& window : before.windows)
        results.push_back(window.sorted ? window.sorted->results(nextNumber_, rows) : nullptr);
    nextNumber_ += rows;
    return [this, &before, pass = pass_, block = nextBlock_++, results = std::move(results)](Output& output) {
        const Batch batch = before.waiting->read(block);
        const auto work = std::make_shared<Work>(Work{batch, {}, batch, allRows(batch.rows)});
        for (size_t index = 0; index < results.size(); ++index) {
            if (results[index])
                setColumns(work->rows, before.windows[index].step.columns, results[index](work->pending));
        }
        output.resume(before.waiting->originOf(block));
        runSteps(pass, 0, work, output);
    };
}

bool StepOperator::startNextPass() {
    if (pass_ + 1 == passes_.size())
        return false;
    passes_[pass_ - 1] = {};
    evaluateWindows();
    return true;
}

std::optional<double> StepOperator::progress() const {
    if (pass_ == 0 || passes_[pass_ - 1].rows == 0)
        return std::nullopt;
    return static_cast<double>(nextNumber_) / static_cast<double>(passes_[pass_ - 1].rows);
}

void StepOperator::finish() {
    passes_.clear();
    lookingBack_.clear();
}

void StepOperator::report(OperatorReport& report) const {
    if (plan->levels.size() > 1)
        report.details.set("spilled", hasSpilled_);
}

}
