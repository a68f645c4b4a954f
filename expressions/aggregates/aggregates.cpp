#include "expressions/aggregates/choices.h"
#include "expressions/aggregates/joined_text.h"
#include "expressions/aggregates/sums.h"
#include "expressions/functions/families.h"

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

Aggregator counter(const ColumnType* argument) {
    return aggregatorOf(CountRule(), std::vector<std::optional<Type>>(argument ? 1 : 0), {Type::Int});
}

AggregateFunction adding(bool averages) {
    return {[=](const ColumnType* argument) { return adder(*argument, averages); }};
}

AggregateFunction choosing(Choice choice, bool seesNulls = false) {
    return {[=](const ColumnType* argument) { return chooser(choice, *argument, seesNulls); }};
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
                        {[](const ColumnType*) { return textJoiner(); }});
}

}
