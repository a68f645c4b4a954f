#include "algorithms/matching/sameness.h"
#include "planner/passes.h"
#include "runtime/columns/column_index.h"
#include "runtime/columns/convert.h"
#include "runtime/lookups/named_lookups.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

class KeyNumber : public Expression {
public:
    KeyNumber(ExpressionPtr key, LookupMapPtr map, uint32_t ofMiss)
        : key_(std::move(key)), map_(std::move(map)), ofMiss_(ofMiss) {}

    const ColumnType& type() const override { return type_; }
    std::optional<size_t> plainColumn() const override { return std::nullopt; }
    std::vector<size_t> columnsUsed() const override { return key_->columnsUsed(); }
    bool usesContext() const override { return true; }

    ColumnPtr evaluate(const Batch& batch, RowErrors& errors) const override {
        const RowList entries = map_->find(*key_->evaluate(batch, errors));
        const bool* hasNoValue = map_->entries().columns[1]->nulls();
        auto numbers = makeColumn(type_, batch.rows);
        std::ranges::transform(entries, numbers->values<int64_t>(), [&](uint32_t entry) {
            return entry == noRow || hasNoValue[entry] ? ofMiss_ : entry;
        });
        return numbers;
    }

private:
    ColumnType type_{Type::Int};
    ExpressionPtr key_;
    LookupMapPtr map_;
    uint32_t ofMiss_;
};

/// The entry that has the same value as a miss, or `noRow`.
uint32_t entryLike(const Column& miss, const Column& values) {
    for (uint32_t entry = 0; !miss.isNull(0) && entry < values.size(); ++entry) {
        if (!values.isNull(entry) && values.texts()[entry] == miss.texts()[0])
            return entry;
    }
    return noRow;
}

/// None unless the group is by an injective LOOKUP with at most a constant default. Its surrogate is the
/// number of the key in the lookup, which is the same for all misses.
std::optional<GroupsRows::Surrogate> surrogateFor(const Planning& planning, PlannedNode& node, size_t group,
                                                  const std::string& text) {
    const ExpressionFacts facts = planning.factsOf(node);
    const Syntax call = facts.parse(text);
    if (!isCall(call, "LOOKUP"))
        return std::nullopt;
    const std::string name = spell(*facts.constantOf(call.children[1]), 0);
    const LookupMapPtr map = facts.context.lookups->get(name).map;
    Syntax ofNull = call;
    ofNull.children[0] = {Syntax::Kind::Null};
    const ColumnPtr miss = facts.constantOf(ofNull);
    if (!map->isInjective() || !miss || facts.termOf(call)->type() != ColumnType{Type::Text})
        return std::nullopt;
    // The rows that get such a value must fail as they do without the rewrite.
    if (!rowsWithCutIds(*map->entries().columns[1]).empty() || !rowsWithCutIds(*miss).empty())
        return std::nullopt;

    planning.rewrote(
        node, fmt::format("groups by the key of LOOKUP in {}, with all misses as one, and takes its value "
                          "once for each group",
                          inQuotes(name)));
    const auto valuesOf = [map, miss](const Column& numbers) -> ColumnPtr {
        const RowList entries(numbers.values<int64_t>(), numbers.values<int64_t>() + numbers.size());
        auto values = take(*map->entries().columns[1], entries);
        for (uint32_t row = 0; row < entries.size(); ++row) {
            if (entries[row] == noRow)
                scatter(*values, *miss, {&row, 1});
        }
        return values;
    };
    return GroupsRows::Surrogate{
        group,
        std::make_shared<KeyNumber>(
            compileExpression(call.children[0], {}, facts.columns, facts.context, Type::Text), map,
            entryLike(*miss, *map->entries().columns[1])),
        valuesOf};
}

}

void pullUpLookups(Planning& planning) {
    for (PlannedNode& node : planning.plan.nodes) {
        const auto* grouping = boundTrait<GroupsRows>(node);
        if (!grouping)
            continue;
        ColumnIndex index(planning.factsOf(node).columns);
        std::vector<GroupsRows::Surrogate> surrogates;
        for (size_t group = 0; group < grouping->groups.size(); ++group) {
            if (auto surrogate = surrogateFor(planning, node, group, grouping->groups[group]))
                surrogates.push_back(std::move(*surrogate));
        }
        if (!surrogates.empty())
            Planning::restart(node, grouping->groupingBy(surrogates));
    }
}

}
