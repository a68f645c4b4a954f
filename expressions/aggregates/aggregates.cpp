#include "expressions/aggregates/choices.h"
#include "expressions/aggregates/joined_text.h"
#include "expressions/aggregates/moments.h"
#include "expressions/aggregates/percentiles.h"
#include "expressions/aggregates/ranked_choices.h"
#include "expressions/aggregates/sums.h"
#include "expressions/functions/families.h"
#include "runtime/functions/window_function.h"

namespace rowflow {
namespace {

struct CountRule {
    using State = int64_t;

    static size_t add(State& count, const AggregateRow&) { return merge(count, 1); }

    static size_t merge(State& count, State other) {
        count += other;
        return 0;
    }

    static std::string result(State count, Column& column, size_t row) {
        column.values<int64_t>()[row] = count;
        return {};
    }
};

Aggregator inAnyOrder(Aggregator aggregator) {
    aggregator.ignoresOrder = true;
    return aggregator;
}

Aggregator counter(const ColumnType* argument) {
    return inAnyOrder(
        aggregatorOf(CountRule(), std::vector<std::optional<Type>>(argument ? 1 : 0), {Type::Int}));
}

AggregateFunction adding(bool averages) {
    return {[=](const ColumnType* argument) { return inAnyOrder(adder(*argument, averages)); }};
}

Aggregator chooserByRank(RankedChoice choice, const ColumnType& value, size_t arguments) {
    return {.arguments = std::vector<std::optional<Type>>(arguments),
            .result = value,
            .accumulator = rankedChooser(choice, value),
            .takesRecords = true};
}

AggregateFunction choosing(Choice choice, bool seesNulls = false) {
    return {[=](const ColumnType* argument) {
        Aggregator aggregator = chooser(choice, *argument, seesNulls);
        // As a value, the cell would lose its offset, and with that perhaps its day.
        if (aggregator.compares && argument->type == Type::Instant && argument->spelling.hasOffsets)
            return inAnyOrder(chooserByRank(choice == Choice::Least ? RankedChoice::FirstOfLeast
                                                                    : RankedChoice::FirstOfGreatest,
                                            *argument, 1));
        aggregator.ignoresOrder = aggregator.compares;
        if (!aggregator.compares)
            aggregator.ordered = rankedChooser(choice == Choice::First ? RankedChoice::FirstOfLeast
                                                                       : RankedChoice::LastOfGreatest,
                                               *argument);
        return aggregator;
    }};
}

AggregateFunction choosingTruth(Choice choice) {
    return {[=](const ColumnType*) {
        Aggregator aggregator = inAnyOrder(chooser(choice, {Type::Bool}, false));
        aggregator.arguments = {Type::Bool};
        aggregator.compares = false;
        return aggregator;
    }};
}

AggregateFunction choosingBy(RankedChoice choice) {
    return {[=](const ColumnType* argument) { return chooserByRank(choice, *argument, 2); }};
}

AggregateFunction spreading(bool ofSample, bool takesRoot) {
    return {[=](const ColumnType* argument) {
        return inAnyOrder(varianceFinder(*argument, ofSample, takesRoot));
    }};
}

void addStatistics(const FunctionRegistry::Family& family) {
    family.addAggregate({"MEDIAN(number)",
                         "The middle number or duration, or the mean of the two in the middle.", "MEDIAN(n)",
                         "2"},
                        {.bindOrderedSet = continuousPercentile});
    family.addAggregate({"PERCENTILE_CONT(fraction) WITHIN GROUP (ORDER BY number)",
                         "The number or duration at that fraction of the way from the first to the last, "
                         "interpolated. PERCENTILE_CONT(number, fraction) is the same.",
                         "PERCENTILE_CONT(0.25) WITHIN GROUP (ORDER BY n)", "1.5"},
                        {.bindOrderedSet = continuousPercentile, .takesFraction = true});
    family.addAggregate({"PERCENTILE_DISC(fraction) WITHIN GROUP (ORDER BY value)",
                         "The first value with at least that fraction of them up to it.",
                         "PERCENTILE_DISC(n, 0.25)", "1"},
                        {.bindOrderedSet = [](const ColumnType& value, const Decimal& fraction,
                                              bool) { return discretePercentile(value, fraction); },
                         .takesFraction = true});
    family.addAggregate(
        {"MODE(value)", "The commonest value; of several, the least.", "MODE(n)", "2"},
        {.bindOrderedSet = [](const ColumnType& value, const Decimal&, bool) { return modeFinder(value); }});
    family.addAggregate(
        {"STDDEV(number)", "The standard deviation of a sample.", "ROUND(STDDEV(n), 3)", "0.577"},
        spreading(true, true));
    family.addAlias({"STDDEV_SAMP(number)", "The same as STDDEV.", "ROUND(STDDEV_SAMP(n), 3)", "0.577"},
                    "STDDEV");
    family.addAggregate({"STDDEV_POP(number)", "The standard deviation of a whole population.",
                         "STDDEV_POP(DISTINCT n)", "0.5"},
                        spreading(false, true));
    family.addAggregate({"VARIANCE(number)", "The variance of a sample.", "VARIANCE(DISTINCT n)", "0.5"},
                        spreading(true, false));
    family.addAlias({"VAR_SAMP(number)", "The same as VARIANCE.", "VAR_SAMP(DISTINCT n)", "0.5"}, "VARIANCE");
    family.addAggregate(
        {"VAR_POP(number)", "The variance of a whole population.", "VAR_POP(DISTINCT n)", "0.25"},
        spreading(false, false));
    family.addAggregate({"CORR(number, number)", "Pearson's correlation, over the rows that have both.",
                         "CORR(n, 5 - n)", "-1"},
                        {[](const ColumnType*) { return inAnyOrder(correlationFinder()); }});
}

void addWindowFunctions(const FunctionRegistry::Family& family) {
    using enum WindowFunction;
    family.addWindow({"ROW_NUMBER()",
                      "Counts the rows from 1. Each example shows its results for the rows NULL, 1, 2 and 2.",
                      "ROW_NUMBER()", "1, 2, 3, 4"},
                     RowNumber);
    family.addWindow({"RANK()", "The row number of the first row that ties with this one.",
                      "RANK() OVER (ORDER BY n)", "4, 1, 2, 2"},
                     Rank);
    family.addWindow(
        {"DENSE_RANK()", "The same without gaps.", "DENSE_RANK() OVER (ORDER BY n)", "3, 1, 2, 2"},
        DenseRank);
    family.addWindow({"PERCENT_RANK()", "The share of the other rows that rank before this one.",
                      "ROUND(PERCENT_RANK() OVER (ORDER BY n), 2)", "1.00, 0.00, 0.33, 0.33"},
                     PercentRank);
    family.addWindow({"CUME_DIST()", "The share of the rows that do not rank after this one.",
                      "CUME_DIST() OVER (ORDER BY n)", "1, 0.25, 0.75, 0.75"},
                     CumeDist);
    family.addWindow(
        {"NTILE(count)", "Which of that many equal parts the row is in.", "NTILE(2)", "1, 1, 2, 2"}, Ntile);
    family.addWindow({"LAG(value [, rows [, default]])", "The value that many rows earlier, by default one.",
                      "LAG(n, 1, 0)", "0, NULL, 1, 2"},
                     Lag);
    family.addWindow(
        {"LEAD(value [, rows [, default]])", "The value that many rows later.", "LEAD(n)", "1, 2, 2, NULL"},
        Lead);
    family.addWindow({"FIRST_VALUE(value)", "The value in the first row of the frame.",
                      "FIRST_VALUE(n IGNORE NULLS)", "1, 1, 1, 1"},
                     FirstValue);
    family.addWindow(
        {"LAST_VALUE(value)",
         "The value in the last row of the frame, which with ORDER BY ends at this row and its ties.",
         "LAST_VALUE(n)", "2, 2, 2, 2"},
        LastValue);
    family.addWindow(
        {"NTH_VALUE(value, n)", "The value in that row of the frame.", "NTH_VALUE(n, 2)", "1, 1, 1, 1"},
        NthValue);
    family.addWindow({"FILL_DOWN(value)", "The latest value so far that is not NULL.",
                      "FILL_DOWN(NULLIF(n, 2))", "NULL, 1, 1, 1"},
                     FillDown);
}

}

void addAggregateFunctions(FunctionRegistry& functions) {
    const FunctionRegistry::Family family = functions.family("Aggregates");
    family.addAggregate(
        {"COUNT(value)",
         "How many values are not NULL. COUNT(*) counts rows. The examples are over NULL, 1, 2 and 2.",
         "COUNT(DISTINCT n)", "2"},
        {counter, true});
    family.addAggregate(
        {"SUM(number)", "The sum of numbers or durations, or NULL if there is no value.", "SUM(n)", "5"},
        adding(false));
    family.addAggregate(
        {"AVG(number)", "The mean of the values that are not NULL.", "AVG(DISTINCT n)", "1.5"}, adding(true));
    family.addAggregate({"MIN(value)", "The least value.", "MIN(n)", "1"}, choosing(Choice::Least));
    family.addAggregate({"MAX(value)", "The greatest value.", "MAX(n)", "2"}, choosing(Choice::Greatest));
    family.addAggregate(
        {"FIRST(value)", "The value in the first row, even a NULL.", "FIRST(n) IS NULL", "true"},
        choosing(Choice::First, true));
    family.addAggregate({"LAST(value)", "The value in the last row, even a NULL.", "LAST(n)", "2"},
                        choosing(Choice::Last, true));
    family.addAggregate({"ANY_VALUE(value)", "The first value that is not NULL.", "ANY_VALUE(n)", "1"},
                        choosing(Choice::First));
    family.addAggregate({"STRING_AGG(text [, separator])",
                         "The texts joined, by default with a comma and a space.", "STRING_AGG(n, '-')",
                         "1-2-2"},
                        {[](const ColumnType* argument) { return textJoiner(*argument); }});
    family.addAggregate(
        {"JSON_AGG(value)", "A JSON array of the values, NULLs too.", "JSON_AGG(n)", "[null,1,2,2]"},
        {[](const ColumnType*) { return arrayMaker(); }});
    family.addAggregate(
        {"ARG_MIN(value, by)", "The value in the first row where `by` is least.", "ARG_MIN(n * 10, n)", "10"},
        choosingBy(RankedChoice::FirstOfLeast));
    family.addAggregate({"ARG_MAX(value, by)", "The value in the first row where `by` is greatest.",
                         "ARG_MAX(n * 10, n)", "20"},
                        choosingBy(RankedChoice::FirstOfGreatest));
    family.addAggregate(
        {"BOOL_AND(condition)", "Whether all that are not NULL are true.", "BOOL_AND(n > 1)", "false"},
        choosingTruth(Choice::Least));
    family.addAggregate({"BOOL_OR(condition)", "Whether any is true.", "BOOL_OR(n > 1)", "true"},
                        choosingTruth(Choice::Greatest));
    addStatistics(family);
    addWindowFunctions(functions.family("Windows"));
}

}
