#include "algorithms/aggregation/aggregate_call.h"

#include "algorithms/sorting/row_order.h"
#include "expressions/aggregates/ranked_choices.h"
#include "expressions/aggregates/record_bag.h"
#include "expressions/derived_expression.h"
#include "runtime/functions/function.h"
#include "runtime/values/decimal_math.h"

#include <algorithm>

namespace rowflow {
namespace {

/// NULL where the condition is not true, and so without errors there.
ExpressionPtr onlyWhere(const ExpressionPtr& condition, const ExpressionPtr& value) {
    return derivedExpression(
        value->type(), columnsUsedBy(std::array{condition, value}),
        [=, used = value->columnsUsed()](const Batch& rows, RowErrors& errors) -> ColumnPtr {
            const ColumnPtr truth = condition->evaluate(rows, errors);
            RowList chosen(rows.rows + 1);
            size_t count = 0;
            for (uint32_t row = 0; row < rows.rows; ++row) {
                chosen[count] = row;
                count += truth->values<bool>()[row] ? 1 : 0;
            }
            chosen.resize(count);
            RowErrors own;
            const ColumnPtr some = value->evaluate(
                spreadColumns(take(withColumns(rows, used), chosen), used, rows.columns.size()), own);
            errors.addFromTaken(own, chosen);
            const std::shared_ptr<Column> all = makeNullColumn(some->type(), rows.rows);
            scatter(*all, *some, chosen);
            return all;
        });
}

ExpressionPtr packedCells(const std::vector<ExpressionPtr>& values) {
    return derivedExpression({Type::Bytes}, columnsUsedBy(values), [=](const Batch& rows, RowErrors& errors) {
        std::vector<ColumnPtr> columns(values.size());
        std::ranges::transform(values, columns.begin(),
                               [&](const ExpressionPtr& value) { return value->evaluate(rows, errors); });
        return packedColumn(columns, rows.rows);
    });
}

ColumnPtr nullWhere(const Column& others, const Column& ranks) {
    const std::shared_ptr<Column> some = relabel(ranks, ranks.type());
    for (size_t row = 0; row < some->size(); ++row) {
        if (others.isNull(row))
            some->setNull(row);
    }
    return some;
}

class CallBinder {
public:
    CallBinder(const Syntax& call, std::string_view text, const Schema& columns,
               const ExpressionContext& context)
        : call_(call), text_(text), columns_(columns), context_(context),
          function_(*aggregateCalledBy(call, context.functions)), arguments_(call.children) {}

    AggregateCall bind() {
        if (const Syntax* clause = call_.clause("IGNORE NULLS"))
            refuse(*clause,
                   "An aggregate takes no IGNORE NULLS. Write FILTER (WHERE … IS NOT NULL) after it.");
        if (function_.bindOrderedSet)
            bindOrderedSet();
        else
            bindPlain();
        compileArguments();
        const Syntax* filter = call_.clause("FILTER");
        if (bound_.aggregator.takesRecords)
            rankByLast();
        else if (call_.clause("ORDER BY") || (filter && bound_.aggregator.seesNulls))
            rankByOrder();
        if (filter)
            applyFilter(compile(filter->children.front(), Type::Bool));
        return std::move(bound_);
    }

private:
    [[noreturn]] void refuse(const Syntax& syntax, std::string_view problem) const {
        refuseExpression(text_, syntax.offset, syntax.size, problem);
    }

    [[noreturn]] void refuseArguments() const {
        refuse(call_, fmt::format("{} takes other arguments. Write {}.", call_.text,
                                  context_.functions.find(call_.text)->help.signature));
    }

    ExpressionPtr compile(const Syntax& syntax, std::optional<Type> wanted = std::nullopt) const {
        return compileExpression(syntax, text_, columns_, context_, wanted);
    }

    void bindPlain() {
        if (const Syntax* clause = call_.clause("WITHIN GROUP"))
            refuse(*clause, fmt::format("{0} takes no WITHIN GROUP. Write {0}(… ORDER BY …).", call_.text));
        if (arguments_.empty())
            refuse(call_, fmt::format("{} needs an argument, as in {}({}).", call_.text, call_.text,
                                      function_.takesStar ? "*" : "qty"));
        if (function_.takesStar && arguments_.size() == 1 && arguments_.front().kind == Syntax::Kind::Star)
            arguments_.clear();
        else
            first_ = compile(arguments_.front());
        bound_.aggregator = function_.bind(first_ ? &first_->type() : nullptr);
    }

    void bindOrderedSet() {
        if (const Syntax* clause = call_.clause("WITHIN GROUP")) {
            if (clause->children.size() > 1)
                refuseArguments();
            isDescending_ = clause->children.front().text.starts_with("DESC");
            arguments_.insert(arguments_.begin(), clause->children.front().children.front());
        }
        if (arguments_.size() != (function_.takesFraction ? 2 : 1) || call_.clause("ORDER BY"))
            refuseArguments();
        first_ = compile(arguments_.front());
        Decimal fraction{5, 1};
        if (function_.takesFraction) {
            constexpr int mostPlaces = 18;
            fraction = withoutTrailingZeros(
                *constantOf(arguments_.back(), text_, context_, Type::Decimal, "The fraction")
                     ->values<Decimal>());
            if (fraction.units < 0 || decimals::compare(fraction, {1, 0}) > 0 || fraction.scale > mostPlaces)
                refuse(arguments_.back(),
                       "The fraction must be from 0 to 1, such as 0.95, with at most 18 places.");
            arguments_.pop_back();
        }
        bound_.aggregator = function_.bindOrderedSet(first_->type(), fraction, isDescending_);
        if (isTime(first_->type().type) && !bound_.aggregator.takesRecords)
            refuse(call_,
                   fmt::format("{} takes numbers or durations. For the middle one of some times, write "
                               "PERCENTILE_DISC({}, 0.5).",
                               call_.text, arguments_.front().textIn(text_)));
    }

    void compileArguments() {
        const Aggregator& aggregator = bound_.aggregator;
        const size_t wanted = aggregator.arguments.size();
        if (aggregator.lastDefault && arguments_.size() + 1 == wanted)
            arguments_.push_back({Syntax::Kind::String, *aggregator.lastDefault});
        if (arguments_.size() != wanted)
            refuse(call_,
                   fmt::format("{} takes {}.", call_.text,
                               wanted == 1
                                   ? "one argument"
                                   : fmt::format("{} arguments, as in {}", wanted,
                                                 context_.functions.find(call_.text)->help.signature)));
        if (call_.distinct && (!first_ || aggregator.seesNulls || (wanted > 1 && !aggregator.lastDefault)))
            refuse(call_, fmt::format("{} does not take DISTINCT here. Leave it out.", call_.text));

        const std::optional<size_t> column = first_ ? first_->plainColumn() : std::nullopt;
        bound_.name = column ? columns_[*column].name : text_;
        for (size_t index = 0; index < wanted; ++index)
            bound_.arguments.push_back(aggregator.compares
                                           ? orderable(first_, bound_.name)
                                           : compile(arguments_[index], aggregator.arguments[index]));
        if (aggregator.prepare)
            bound_.arguments.front() = derivedExpression(
                aggregator.result, first_->columnsUsed(),
                [value = first_, prepare = aggregator.prepare](const Batch& rows, RowErrors& errors) {
                    return prepare(value->evaluate(rows, errors));
                });
        if (call_.distinct) {
            // As text, the argument has lost the type that says which of its spellings are one value.
            const bool isRespelled =
                aggregator.arguments.front() == Type::Text && first_->type().type != Type::Text;
            bound_.distinctBy = isRespelled ? first_ : bound_.arguments.front();
        }
    }

    void rankByLast() {
        if (const Syntax* clause = call_.clause("ORDER BY"); clause && !bound_.aggregator.ignoresOrder)
            refuse(*clause, fmt::format("{} takes no ORDER BY.", call_.text));
        const ExpressionPtr last = compileOrderable(arguments_.back(), text_, columns_, context_);
        const auto rank = [last, descending = isDescending_](const Batch& rows, RowErrors& errors) {
            const ColumnPtr values = last->evaluate(rows, errors);
            return nullWhere(*values, *sortKeys(std::array{SortTerm{values, descending}}, rows.rows));
        };
        bound_.arguments = {derivedExpression({Type::Bytes}, last->columnsUsed(), rank),
                            packedCells({bound_.arguments.front()})};
    }

    /// Without an ORDER BY all rows tie, and so go by their positions.
    void rankByOrder() {
        Aggregator& aggregator = bound_.aggregator;
        const RowOrder order(call_.clause("ORDER BY"), text_, columns_, context_);
        if (aggregator.ignoresOrder)
            return;
        const ExpressionPtr counted = aggregator.seesNulls || !first_ ? nullptr : bound_.arguments.front();
        std::vector<size_t> used = order.columnsUsed();
        std::ranges::copy(columnsUsedBy(bound_.arguments), std::back_inserter(used));
        const auto rank = [order, counted](const Batch& rows, RowErrors& errors) {
            const ColumnPtr ranks = order.ranks(rows, {}, errors);
            return counted ? nullWhere(*counted->evaluate(rows, errors), *ranks) : ranks;
        };
        std::vector<ColumnType> types;
        for (const ExpressionPtr& argument : bound_.arguments)
            types.push_back(argument->type());
        aggregator.keepsRows = !aggregator.ordered;
        aggregator.accumulator = aggregator.ordered ? aggregator.ordered : inRankOrder(aggregator, types);
        bound_.arguments = {derivedExpression({Type::Bytes}, used, rank), packedCells(bound_.arguments)};
    }

    void applyFilter(const ExpressionPtr& condition) {
        if (bound_.arguments.empty())
            bound_.arguments.push_back(compile({Syntax::Kind::Bool, "true"}));
        const bool isDistinctByFirst = bound_.distinctBy == bound_.arguments.front();
        for (ExpressionPtr& argument : bound_.arguments)
            argument = onlyWhere(condition, argument);
        if (bound_.distinctBy)
            bound_.distinctBy =
                isDistinctByFirst ? bound_.arguments.front() : onlyWhere(condition, bound_.distinctBy);
    }

    const Syntax& call_;
    std::string_view text_;
    const Schema& columns_;
    const ExpressionContext& context_;
    const AggregateFunction& function_;
    std::vector<Syntax> arguments_;
    /// The first argument as it is. Null for `*`.
    ExpressionPtr first_;
    bool isDescending_ = false;
    AggregateCall bound_;
};

}

const AggregateFunction* aggregateCalledBy(const Syntax& syntax, const FunctionRegistry& functions) {
    const Function* function = syntax.kind == Syntax::Kind::Call ? functions.find(syntax.text) : nullptr;
    return function ? function->aggregate.get() : nullptr;
}

AggregateCall bindAggregateCall(const Syntax& call, std::string_view text, const Schema& columns,
                                const ExpressionContext& context) {
    return CallBinder(call, text, columns, context).bind();
}

std::shared_ptr<const Accumulator> accumulatorFor(const Aggregator& aggregator, const RunContext& run) {
    constexpr size_t leastBytes = 4 << 10;
    // A state doubles as it grows, and is sorted beside itself.
    const auto spilling = aggregator.accumulator->spillingPast(
        std::max<size_t>(leastBytes, run.memory.size() / 16 / run.tuning.threads));
    return spilling ? spilling : aggregator.accumulator;
}

}
