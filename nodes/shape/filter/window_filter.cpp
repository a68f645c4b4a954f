#include "nodes/shape/filter/window_filter.h"

#include "algorithms/windows/top_rows.h"
#include "expressions/derived_expression.h"
#include "nodes/shape/filter/filter_outputs.h"
#include "nodes/windows/step_binder.h"
#include "nodes/windows/step_operator.h"
#include "runtime/run/report.h"
#include "runtime/text/count_of.h"

namespace rowflow {
namespace {

ColumnSet columnsAtEnd(const StepPlan& plan, size_t truth, const RunContext& run) {
    ColumnSet used(plan.types.size());
    passesThrough({truth})(0, {run.needed.outputs[KeptRows], run.needed.outputs[RejectedRows]}, used);
    return used;
}

class WindowFilter : public StepOperator {
public:
    WindowFilter(const std::shared_ptr<const StepPlan>& steps, size_t truth, const RunContext& context)
        : StepOperator(steps, columnsAtEnd(*steps, truth, context), context), truth_(truth) {}

private:
    void send(const Batch& rows, Output& output) override {
        Batch own = rows;
        own.columns.resize(plan->inputColumns);
        splitByTruth(own, *rows.columns[truth_], {}, output);
    }

    size_t truth_;
};

/// For a condition that wants the first rows of each partition, where nothing reads the others.
class TopRowsFilter : public Operator {
public:
    TopRowsFilter(std::shared_ptr<const StepPlan> plan, uint64_t count, const RunContext& run)
        : plan_(std::move(plan)), window_(plan_->levels.front().windows.front().window),
          kept_(markedIn(run.needed.outputs[KeptRows])) {
        std::vector<ColumnType> types(kept_.size());
        std::ranges::transform(kept_, types.begin(), [&](size_t column) { return plan_->types[column]; });
        top_ = std::make_unique<TopRows>(window_, count, types, run);
    }

    void process(size_t, const Batch& batch, Output& output) override {
        RowErrors errors;
        Window::Input input = window_.inputOf(batch, errors);
        output.fail(batch, errors);
        if (!errors.empty())
            input = input.taken(otherRows(errors.rows(), batch.rows));
        rows_ += input.cells.rows;
        if (input.cells.rows > 0)
            top_->add(input, without(withColumns(batch, kept_), errors.rows()), output);
    }

    void inputEnded(size_t) override {
        top_->finish();
        rows_ -= top_->rows();
        spilled_ = top_->hasSpilled();
    }

    Task next() override {
        std::function<TopRows::Part()> read = top_->next();
        if (!read)
            return {};
        return [this, read = std::move(read), rejected = rows_.exchange(0)](Output& output) {
            const auto [rows, origin] = read();
            output.countUnread(RejectedRows, rejected);
            output.resume(origin);
            output.send(KeptRows, spreadColumns(rows, kept_, plan_->inputColumns));
        };
    }

    void finish() override { top_.reset(); }
    void report(OperatorReport& report) const override { report.details.set("spilled", spilled_); }

private:
    std::shared_ptr<const StepPlan> plan_;
    const Window& window_;
    std::vector<size_t> kept_;
    std::unique_ptr<TopRows> top_;
    /// Those that have come, and later those that are not kept.
    std::atomic<uint64_t> rows_ = 0;
    bool spilled_ = false;
};

/// The N of `ROW_NUMBER() OVER (…) <= N` and its like; or else 0.
uint64_t topCountIn(const Syntax& condition, std::string_view text, const ExpressionContext& context) {
    if (condition.kind != Syntax::Kind::Operator || condition.children.size() != 2)
        return 0;
    const Syntax& call = condition.children.front();
    if (call.kind != Syntax::Kind::Call || call.text != "ROW_NUMBER")
        return 0;
    try {
        const int64_t limit =
            *constantOf(condition.children.back(), text, context, Type::Int, {})->values<int64_t>();
        if (limit < 1 || limit > static_cast<int64_t>(TopRows::mostOfPartition))
            return 0;
        return condition.text == "<=" || (condition.text == "=" && limit == 1) ? limit
               : condition.text == "<"                                         ? limit - 1
                                                                               : 0;
    } catch (const ExpressionError&) {
        return 0;
    }
}

}

BoundNode bindWindowFilter(BindContext& node, const std::string& condition) {
    Syntax syntax = parseExpression(condition);
    uint64_t top = topCountIn(syntax, condition, expressionContextOf(node));
    StepBinder binder(node);
    binder.addWindows(syntax, condition, {});
    const size_t truth = binder.addField(binder.compile(syntax, condition, Type::Bool), {});
    const std::shared_ptr<const StepPlan> plan = binder.plan();
    if (node.isWired("rejected") || !plan->levels.front().blocks())
        top = 0;

    BoundNode bound = binder.boundNode(*plan);
    if (top > 0)
        node.explain(fmt::format("since nothing reads \"rejected\", keeps only the best {} of each partition",
                                 countOf(top, "row")));
    bound.start = [=, rejected = PortName{node.planned().id, "rejected"}](
                      RunContext& run) -> std::unique_ptr<Operator> {
        if (top > 0 && run.tuning.rewrites && !run.report->tapped.contains(rejected))
            return std::make_unique<TopRowsFilter>(plan, top, run);
        return std::make_unique<WindowFilter>(plan, truth, run);
    };
    return bound;
}

}
