#pragma once

#include "runtime/diagnostics/check.h"
#include "runtime/functions/aggregate.h"

namespace rowflow {

/// For `Aggregator::sliding`, from a rule with `add`, `remove` and `result`.
template <class Rule>
std::shared_ptr<const Accumulator> slidingOf(Rule rule) {
    using State = typename Rule::State;
    struct Whole : Rule {
        size_t add(State& state, const AggregateRow& row) const {
            Rule::add(state, row);
            return 0;
        }
        // A frame has one state, which stays in memory.
        [[noreturn]] static size_t merge(State&, const State&) { failCheck("a merge", __FILE__, __LINE__); }
        [[noreturn]] static void save(const State&, std::string&) {
            failCheck("a spill", __FILE__, __LINE__);
        }
        [[noreturn]] static size_t load(State&, std::string_view) {
            failCheck("a spill", __FILE__, __LINE__);
        }
    };
    return std::make_shared<RuleAccumulator<Whole>>(Whole{std::move(rule)}, ColumnType(), false);
}

}
