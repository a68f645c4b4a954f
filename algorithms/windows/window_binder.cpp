#include "algorithms/windows/window_binder.h"

#include "algorithms/aggregation/aggregate_call.h"
#include "expressions/derived_expression.h"
#include "runtime/columns/convert.h"
#include "runtime/functions/function.h"
#include "runtime/values/intervals.h"

#include <algorithm>

namespace rowflow {
namespace {

using Kind = Syntax::Kind;
using Bound = FrameBound::Kind;

const Syntax* partOfWindow(const Syntax& call, std::string_view keywords) {
    const Syntax* over = call.clause("OVER");
    return over ? over->clause(keywords) : nullptr;
}

[[noreturn]] void refuse(const WindowSource& source, const Syntax& part, const std::string& problem) {
    refuseExpression(source.text, part.offset, part.size, problem);
}

void requireArguments(const WindowSource& source, size_t least, size_t most) {
    const Syntax& call = source.call;
    if (call.children.size() < least || call.children.size() > most || call.distinct)
        refuse(source, call,
               fmt::format("{} takes other arguments. Write {}.", call.text,
                           source.context.functions.find(call.text)->help.signature));
    for (const Syntax& clause : call.clauses) {
        if (clause.text != "OVER" && (clause.text != "IGNORE NULLS" || most == 0))
            refuse(source, clause,
                   fmt::format("{} takes no {}{}.", call.text, clause.text,
                               clause.text == "ORDER BY" ? " here. Write OVER (ORDER BY …) after it" : ""));
    }
}

/// Larger counts of rows all mean the same, and could overflow.
int64_t countOf(const WindowSource& source, const Syntax& syntax, std::string_view what, int64_t least) {
    constexpr int64_t most = int64_t{1} << 60;
    const int64_t count =
        *constantOf(syntax, source.text, source.context, Type::Int, what)->values<int64_t>();
    if (count < least)
        refuse(source, syntax, fmt::format("{} must be at least {}.", what, least));
    return std::clamp(count, -most, most);
}

/// In the order in which they can follow each other in a frame.
int placeOf(const Syntax& bound) {
    const int distance = bound.children.empty() ? 2 : 1;
    return bound.text == "PRECEDING" ? -distance : bound.text == "FOLLOWING" ? distance : 0;
}

}

bool isWindowCall(const Syntax& syntax, const FunctionRegistry& functions) {
    const Function* function = syntax.kind == Kind::Call ? functions.find(syntax.text) : nullptr;
    return function && (function->window || (function->aggregate && syntax.clause("OVER")));
}

bool hasWindowCall(const Syntax& syntax, const FunctionRegistry& functions) {
    return isWindowCall(syntax, functions) || std::ranges::any_of(syntax.children, [&](const Syntax& child) {
               return hasWindowCall(child, functions);
           });
}

std::string windowSignatureOf(const Syntax& call, const Schema& columns) {
    std::string signature;
    for (const char* keywords : {"PARTITION BY", "ORDER BY"}) {
        if (const Syntax* part = partOfWindow(call, keywords))
            signature += signatureOf(*part, columns);
    }
    return signature;
}

bool spellOutDefault(Syntax& call) {
    if ((call.text != "LAG" && call.text != "LEAD") || call.children.size() != 3)
        return false;
    const Syntax otherwise = call.children.back();
    call.children.pop_back();
    Syntax hasRow = call;
    if (!call.clause("IGNORE NULLS"))
        hasRow.children.front() = call.replacedBy(Kind::Bool, "true");
    call = call.replacedBy(Kind::Case, "CASE",
                           {call.replacedBy(Kind::Operator, "IS NULL", {hasRow}), otherwise, call});
    return true;
}

WindowBinder::WindowBinder(const WindowSource& source)
    : window_{.order = RowOrder(partOfWindow(source.call, "ORDER BY"), source.text, source.columns,
                                source.context),
              .errorContext = source.errorContext} {
    const Syntax* partition = partOfWindow(source.call, "PARTITION BY");
    for (const Syntax& key : partition ? std::span(partition->children) : std::span<const Syntax>()) {
        window_.partition.push_back(compileExpression(key, source.text, source.columns, source.context));
        window_.partitionTexts.emplace_back(key.textIn(source.text));
        if (key.kind == Kind::String)
            refuse(source, key,
                   "This is the same for every row. Name a column, in double quotes if need be.");
    }
}

const Window::Call& WindowBinder::add(const WindowSource& source) {
    using enum WindowFunction;
    Window::Call call{RankCall{}, {Type::Int}, source.errorContext};
    const std::optional<WindowFunction> function = source.context.functions.find(source.call.text)->window;
    if (!function) {
        call.type = call.what.emplace<FrameAggregateCall>(bindAggregate(source)).aggregator.result;
    } else if (*function <= Ntile) {
        call.what = bindRank(source, *function);
        call.type = {*function == PercentRank || *function == CumeDist ? Type::Float : Type::Int};
    } else {
        const PickCall pick = bindPick(source, *function);
        call.what = pick;
        call.type = window_.cells[pick.cell].expression->type();
    }
    return window_.calls.emplace_back(std::move(call));
}

RankCall WindowBinder::bindRank(const WindowSource& source, WindowFunction function) const {
    const size_t arguments = function == WindowFunction::Ntile ? 1 : 0;
    requireArguments(source, arguments, arguments);
    const bool ignoresTies =
        arguments > 0 || function == WindowFunction::RowNumber || !source.call.clause("OVER");
    return {function,
            ignoresTies             ? Peers::None
            : window_.order.empty() ? Peers::WholePartition
                                    : Peers::ByOrder,
            static_cast<uint64_t>(
                arguments > 0 ? countOf(source, source.call.children.front(), "The count", 1) : 1)};
}

PickCall WindowBinder::bindPick(const WindowSource& source, WindowFunction function) {
    using enum WindowFunction;
    const std::vector<Syntax>& arguments = source.call.children;
    const bool shifts = function == Lag || function == Lead;
    requireArguments(source, function == NthValue ? 2 : 1, shifts || function == NthValue ? 2 : 1);
    PickCall pick{
        .cell =
            addCell(source, compileExpression(arguments.front(), source.text, source.columns, source.context),
                    &arguments.front()),
        .fromEnd = function == LastValue || function == FillDown,
        .ignoresNulls = function == FillDown || source.call.clause("IGNORE NULLS")};
    if (shifts) {
        const int64_t rows =
            (function == Lag ? -1 : 1) *
            (arguments.size() > 1 ? countOf(source, arguments.back(), "The number of rows", INT64_MIN) : 1);
        pick.frame = {{Bound::Rows, rows}, {Bound::Rows, rows}};
        if (pick.ignoresNulls && rows != 0) {
            pick.frame = rows < 0 ? Frame{{}, {Bound::Rows, -1}} : Frame{{Bound::Rows, 1}, {}};
            pick.n = std::abs(rows);
            pick.fromEnd = rows < 0;
        }
    } else if (function == FillDown && !partOfWindow(source.call, "ROWS") &&
               !partOfWindow(source.call, "RANGE")) {
        pick.frame.end = {Bound::Rows};
    } else {
        pick.frame = bindFrame(source);
        pick.n = function == NthValue ? countOf(source, arguments.back(), "The row's number", 1) : 1;
        // The first row of the partition is known at once.
        if (function == FirstValue && !pick.ignoresNulls && pick.frame.start.kind == Bound::Partition &&
            (pick.frame.end.kind == Bound::Partition || pick.frame.end.kind == Bound::Peers))
            pick.frame.end = {Bound::Rows};
    }
    return pick;
}

FrameAggregateCall WindowBinder::bindAggregate(const WindowSource& source) {
    const Syntax& call = source.call;
    if (call.distinct)
        refuse(source, call,
               "A window takes no DISTINCT. Work it out in an Aggregate, and wire that to the \"reference\" "
               "of a "
               "Lookup.");
    const AggregateCall bound = bindAggregateCall(call, source.text, source.columns, source.context);
    if (bound.aggregator.compares)
        compileOrderable(call.children.front(), source.text, source.columns, source.context);
    FrameAggregateCall framed{bindFrame(source), bound.aggregator};
    const bool isAsWritten = call.clauses.size() == 1 && !bound.aggregator.takesRecords &&
                             !bound.aggregator.prepare && !bound.aggregator.compares;
    for (const ExpressionPtr& argument : bound.arguments)
        framed.cells.push_back(addCell(
            source, argument, isAsWritten && framed.cells.empty() ? &call.children.front() : nullptr));
    return framed;
}

Frame WindowBinder::bindFrame(const WindowSource& source) {
    const Syntax* frame = partOfWindow(source.call, "ROWS");
    if (!frame)
        frame = partOfWindow(source.call, "RANGE");
    if (!frame)
        return {{}, {window_.order.empty() ? Bound::Partition : Bound::Peers}};
    const Syntax& start = frame->children.front();
    const Syntax& end = frame->children.back();
    if (placeOf(start) > placeOf(end) || placeOf(start) == 2 || placeOf(end) == -2)
        refuse(
            source, *frame,
            "This frame would end before it starts. Write the earlier bound first, as in BETWEEN 2 PRECEDING "
            "AND CURRENT ROW.");
    return {bindBound(source, *frame, start), bindBound(source, *frame, end)};
}

FrameBound WindowBinder::bindBound(const WindowSource& source, const Syntax& frame, const Syntax& bound) {
    const int place = placeOf(bound);
    if (std::abs(place) == 2)
        return {};
    if (frame.text == "ROWS")
        return {Bound::Rows,
                place == 0 ? 0 : place * countOf(source, bound.children.front(), "The number of rows", 0)};
    if (place == 0)
        return {window_.order.empty() ? Bound::Partition : Bound::Peers};
    return bindRange(source, bound);
}

FrameBound WindowBinder::bindRange(const WindowSource& source, const Syntax& bound) {
    const Syntax* order = partOfWindow(source.call, "ORDER BY");
    if (!order || order->children.size() != 1)
        refuse(source, bound,
               "A RANGE with a distance needs ORDER BY one number or time. To count rows, write ROWS.");
    const bool descending = order->children.front().text.starts_with("DESC");
    const bool nullsFirst = order->children.front().text.ends_with("FIRST");
    Syntax key = order->children.front().children.front();
    const Type type = compileOrderable(key, source.text, source.columns, source.context)->type().type;
    if (!isNumber(type) && !isTime(type) && !isClock(type))
        refuse(source, key,
               fmt::format(
                   "This is {}, and a RANGE with a distance needs numbers or times. CAST it, or write ROWS.",
                   typeName(type)));
    // A time of day would wrap around midnight.
    if (type == Type::Time)
        key = key.replacedBy(
            Kind::Operator, "-",
            {key, key.replacedBy(Kind::TypedLiteral, "time", {key.replacedBy(Kind::String, "00:00")})});

    Syntax distance = bound.children.front();
    if (distance.kind == Kind::String && !isNumber(type))
        distance = distance.replacedBy(Kind::TypedLiteral, "interval", {distance});
    const bool isDuration =
        isClock(constantOf(distance, source.text, source.context, {}, "The distance")->type().type);
    const ColumnPtr size = constantOf(distance, source.text, source.context,
                                      isDuration ? Type::Interval : Type::Float, "The distance");
    if (isDuration ? nominalMicros(*size->values<Interval>()) < 0 : !(*size->values<double>() >= 0))
        refuse(source, distance, "The distance cannot be negative.");

    const ExpressionPtr own = compileOrderable(key, source.text, source.columns, source.context);
    const ExpressionPtr moved = compileExpression(
        bound.replacedBy(Kind::Operator, (placeOf(bound) < 0) != descending ? "-" : "+", {key, distance}),
        source.text, source.columns, source.context);
    const auto ranksOf = [&](const ExpressionPtr& values) {
        return addCell(
            source,
            derivedExpression({Type::Bytes}, values->columnsUsed(),
                              [=, common = moved->type().type](const Batch& rows, RowErrors& errors) {
                                  const SortTerm term{convert(values->evaluate(rows, errors), common, errors),
                                                      descending, nullsFirst};
                                  return sortKeys({&term, 1}, rows.rows);
                              }));
    };
    return {.kind = Bound::Range, .rankCell = ranksOf(own), .boundCell = ranksOf(moved)};
}

size_t WindowBinder::addCell(const WindowSource& source, const ExpressionPtr& expression,
                             const Syntax* written) {
    if (written) {
        const std::string signature = signatureOf(*written, source.columns);
        for (auto [known, end] = cellsBySignature_.equal_range(signature); known != end; ++known) {
            if (window_.cells[known->second].expression->type() == expression->type())
                return known->second;
        }
        cellsBySignature_.emplace(signature, window_.cells.size());
    }
    window_.cells.push_back({expression, source.errorContext});
    return window_.cells.size() - 1;
}

}
