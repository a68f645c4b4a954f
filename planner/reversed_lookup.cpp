#include "planner/reversed_lookup.h"

#include "expressions/functions/key_arrays.h"
#include "runtime/columns/convert.h"
#include "runtime/lookups/named_lookups.h"
#include "runtime/run/run_context.h"
#include "runtime/values/json_scan.h"

#include <algorithm>

namespace rowflow {
namespace {

constexpr const char* keyColumn = "key";

bool isLookupOfRow(const Syntax& syntax) {
    return isCall(syntax, "LOOKUP") && mentionsColumn(syntax.children.front());
}

bool takesArrays(const Syntax& syntax) {
    return syntax.kind == Syntax::Kind::Call && takesKeyArrays(syntax.text);
}

/// The calls that look up one key of the row, each before any whose key holds it.
void findLookups(const Syntax& syntax, bool isOfArray, std::vector<const Syntax*>& calls) {
    for (const Syntax& child : syntax.children)
        findLookups(child, takesArrays(syntax), calls);
    if (!isOfArray && isLookupOfRow(syntax))
        calls.push_back(&syntax);
}

/// Puts the column `keyColumn` in place of the key in each call like `call`. False if another is left.
bool isolateKey(Syntax& syntax, bool isOfArray, const Syntax& call) {
    const bool isLike = !isOfArray && isCall(syntax, "LOOKUP") &&
                        isSameSyntax(syntax.children[0], call.children[0]) &&
                        isSameSyntax(syntax.children[1], call.children[1]);
    if (isLike)
        syntax.children[0] = columnSyntax(keyColumn);
    return syntax.kind != Syntax::Kind::Column &&
           std::all_of(syntax.children.begin() + (isLike ? 1 : 0), syntax.children.end(),
                       [&](Syntax& child) { return isolateKey(child, takesArrays(syntax), call); });
}

uint64_t termsIn(const Syntax& syntax) {
    uint64_t count = syntax.children.empty() ? 0 : 1;
    for (const Syntax& child : syntax.children)
        count += termsIn(child);
    return count;
}

/// Each cell as a JSON array of itself.
ColumnPtr inArrays(const ColumnPtr& keys) {
    const ColumnPtr strings = asJson(keys);
    auto arrays = makeColumn({Type::Json}, keys->size());
    for (size_t row = 0; row < keys->size(); ++row)
        arrays->setText(row, fmt::format("[{}]", keys->isNull(row) ? "null" : strings->texts()[row]));
    return arrays;
}

}

std::optional<RowList> ReversedLookup::keysWith(unsigned mask, size_t most) const {
    RowList rows;
    for (uint32_t row = 0; row < truths.size() && rows.size() <= most; ++row) {
        if ((truths[row] & mask) != 0)
            rows.push_back(row);
    }
    return rows.size() <= most ? std::optional(rows) : std::nullopt;
}

LookupReverser::LookupReverser(const ExpressionFacts& facts, const Json& rewrites)
    : facts(facts), threshold(rewrites["threshold"].toInt()),
      workLeft_(rewrites["reverseLookup"].isTrue() ? 100'000'000 : 0) {}

std::optional<ReversedLookup> LookupReverser::reverse(const Syntax& condition) {
    constexpr size_t mostTried = 4;
    std::vector<const Syntax*> calls;
    findLookups(condition, false, calls);
    calls.resize(std::min(calls.size(), mostTried));
    for (const Syntax* call : calls) {
        if (Syntax ofKey = condition; isolateKey(ofKey, false, *call))
            return evaluate(ofKey, *call, false);
    }
    return std::nullopt;
}

std::vector<ReversedLookup> LookupReverser::reverseForArray(const Syntax& condition) {
    if (!takesArrays(condition))
        return {};
    const bool isOverlap = condition.text == "MV_OVERLAP";
    const size_t side = isOverlap && isLookupOfRow(condition.children[1]) ? 1 : 0;
    const Syntax& call = condition.children[side];
    const Syntax& other = condition.children[1 - side];
    const ColumnPtr wanted = isCall(other, "LOOKUP") ? nullptr : facts.constantOf(other);
    if (!isLookupOfRow(call) || !wanted || wanted->isNull(0) ||
        std::any_of(call.children.begin() + 1, call.children.end(), mentionsColumn))
        return {};

    std::vector<Syntax> others{other};
    if (const ColumnPtr json = asJson(wanted); !isOverlap && json->texts()[0].starts_with('[')) {
        others.clear();
        for (JsonChildren items(json->texts()[0]); items.next();)
            others.push_back({Syntax::Kind::Call,
                              "PARSE_JSON",
                              {{Syntax::Kind::String, fmt::format("[{}]", items.value())}}});
    }
    std::vector<ReversedLookup> parts;
    for (const Syntax& each : others) {
        Syntax ofKey = condition;
        ofKey.children[side].children[0] = columnSyntax(keyColumn);
        ofKey.children[1 - side] = each;
        std::optional<ReversedLookup> part = evaluate(ofKey, call, true);
        if (!part)
            return {};
        parts.push_back(std::move(*part));
    }
    return parts;
}

std::optional<ReversedLookup> LookupReverser::evaluate(const Syntax& condition, const Syntax& call,
                                                       bool forArray) {
    ReversedLookup reversed{call.children[0], spell(*facts.constantOf(call.children[1]), 0)};
    reversed.map = facts.context.lookups->get(reversed.name).map;
    const uint64_t work = (reversed.map->size() + 1) * termsIn(condition);
    if (work > workLeft_)
        return std::nullopt;
    workLeft_ -= work;

    const ColumnType type{forArray ? Type::Json : Type::Text};
    const ExpressionPtr expression =
        compileExpression(condition, {}, {{keyColumn, type}}, facts.context, Type::Bool);
    RowErrors errors;
    const auto add = [&](const ColumnPtr& keys) {
        const ColumnPtr truth = expression->evaluate({{keys}, keys->size()}, errors);
        for (size_t row = 0; row < keys->size(); ++row)
            reversed.truths.push_back(truth->isNull(row)           ? IsNull
                                      : truth->values<bool>()[row] ? IsTrue
                                                                   : IsFalse);
    };
    const auto truthOf = [&](const ColumnPtr& key) {
        add(key);
        const Truth truth = reversed.truths.back();
        reversed.truths.pop_back();
        return truth;
    };
    reversed.ofNullKey = truthOf(makeNullColumn(type, 1));
    reversed.ofMiss = forArray ? truthOf(inArrays(makeNullColumn({Type::Text}, 1))) : reversed.ofNullKey;
    const Batch keys{{reversed.map->keys()}, reversed.map->size()};
    for (size_t first = 0; first < keys.rows && errors.empty(); first += Tuning::defaultBatchRows) {
        const ColumnPtr some = slice(keys, first, Tuning::defaultBatchRows).columns.front();
        add(forArray ? inArrays(some) : some);
    }
    return errors.empty() ? std::optional(std::move(reversed)) : std::nullopt;
}

}
