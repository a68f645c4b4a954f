#include "expressions/functions/key_arrays.h"
#include "planner/passes.h"
#include "planner/reversed_lookup.h"
#include "runtime/functions/row_body.h"
#include "runtime/text/utf8.h"
#include "runtime/values/json_scan.h"

#include <boost/unordered/unordered_flat_map.hpp>
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace rowflow {
namespace {

/// What a condition gives for each key, listing only the keys for which that is not as for a miss.
struct KeyTruths {
    struct Hash {
        using is_avalanching = void;
        size_t operator()(Text text) const { return XXH3_64bits(text.data(), text.size()); }
    };

    /// It holds the keys.
    LookupMapPtr map;
    boost::unordered_flat_map<Text, Truth, Hash> listed;
    Truth ofMiss;
    Truth ofNullKey;

    Truth of(Text key) const {
        const auto found = listed.find(key);
        return found == listed.end() ? ofMiss : found->second;
    }
};

bool resultFor(Call& call, Truth truth) {
    return truth == IsNull ? call.null() : truth == IsTrue;
}

Overload keyTest(const std::shared_ptr<const KeyTruths>& truths) {
    return rowBody([truths](Call& call, std::optional<Text> key) {
        return resultFor(call, key ? truths->of(*key) : truths->ofNullKey);
    });
}

Overload anyKeyTest(const std::shared_ptr<const KeyTruths>& truths) {
    return rowBody([truths](Call& call, std::optional<JsonText> keys) {
        if (!keys)
            return resultFor(call, truths->ofNullKey);
        for (JsonChildren items(keys->text); items.next();) {
            if ((items.value() == "null" ? truths->ofMiss
                                         : truths->of(jsonContent(items.value(), call.scratch()))) == IsTrue)
                return true;
        }
        return false;
    });
}

bool callsLookup(const Syntax& syntax) {
    return isCall(syntax, "LOOKUP") || std::ranges::any_of(syntax.children, callsLookup);
}

class FilterReverser {
public:
    FilterReverser(const Planning& planning, PlannedNode& node)
        : planning_(planning), node_(node), facts_(planning.factsOf(node)),
          reverser_(facts_, planning.plan.rewrites), functions_(facts_.context.functions) {}

    /// The condition with tests of keys in place of its tests of LOOKUP; null if it has none to reverse.
    ExpressionPtr compile(Syntax condition) {
        rewrite(condition, IsFalse, 0);
        if (tests_ == 0)
            return nullptr;
        const ExpressionContext& own = facts_.context;
        return compileExpression(condition, {}, facts_.columns,
                                 {functions_, own.parameters, own.now, own.lookups}, Type::Bool);
    }

private:
    /// At this place in the condition, NULL has the same effect as `forNull`.
    void rewrite(Syntax& condition, Truth forNull, size_t depth) {
        constexpr size_t deepest = 8;
        const bool isNot = isOperator(condition, "NOT");
        const bool isAnd = isOperator(condition, "AND");
        const bool hasParts = isNot || isAnd || isOperator(condition, "OR");
        if (replace(condition, forNull, !hasParts) || !hasParts || depth == deepest)
            return;
        std::vector<bool> mayFail;
        for (const Syntax& part : condition.children)
            mayFail.push_back(!isNot && facts_.mayFailAsCondition(part));
        const auto failing = std::ranges::count(mayFail, true);
        if (isNot && forNull != IsNull)
            forNull = forNull == IsTrue ? IsFalse : IsTrue;
        for (size_t part = 0; part < mayFail.size(); ++part) {
            // A part that decides an AND or an OR silences the errors of the others, which a NULL does not.
            const bool wouldSilence =
                forNull == (isAnd ? IsFalse : IsTrue) && failing > (mayFail[part] ? 1 : 0);
            rewrite(condition.children[part], wouldSilence ? IsNull : forNull, depth + 1);
        }
    }

    bool replace(Syntax& condition, Truth forNull, bool isLastChance) {
        std::vector<ReversedLookup> parts = reverser_.reverseForArray(condition);
        const bool forArray = !parts.empty();
        if (std::optional<ReversedLookup> whole = forArray ? std::nullopt : reverser_.reverse(condition))
            parts.push_back(std::move(*whole));
        std::vector<RowList> lists;
        for (ReversedLookup& part : parts) {
            std::ranges::replace(part.truths, IsNull, forNull);
            part.ofMiss = part.ofMiss == IsNull ? forNull : part.ofMiss;
            part.ofNullKey = part.ofNullKey == IsNull ? forNull : part.ofNullKey;
            std::optional<RowList> listed = part.keysWith(~unsigned{part.ofMiss}, reverser_.threshold);
            if (!listed && isLastChance)
                planning_.explain(node_,
                                  fmt::format("looks up each row in {}, since a list of keys would pass the "
                                              "\"threshold\" of {}",
                                              inQuotes(part.name), reverser_.threshold));
            if (!listed)
                return false;
            lists.push_back(std::move(*listed));
        }
        if (parts.empty())
            return false;
        std::vector<Syntax> tests;
        for (size_t part = 0; part < parts.size(); ++part)
            tests.push_back(testOf(parts[part], lists[part], forArray));
        condition = tests.size() == 1 ? std::move(tests.front()) : operatorSyntax("AND", std::move(tests));
        return true;
    }

    Syntax testOf(const ReversedLookup& reversed, const RowList& listed, bool forArray) {
        auto truths =
            std::make_shared<KeyTruths>(KeyTruths{reversed.map, {}, reversed.ofMiss, reversed.ofNullKey});
        for (const uint32_t row : listed)
            truths->listed.emplace(reversed.map->keys()->texts()[row], reversed.truths[row]);
        describe(reversed, listed, forArray);
        const std::string name = fmt::format("KEY TEST {}", ++tests_);
        functions_.addOperator(name, {forArray ? anyKeyTest(truths) : keyTest(truths)});
        return operatorSyntax(name,
                              {forArray ? operatorSyntax(keyArrayOperator, {reversed.key}) : reversed.key});
    }

    void describe(const ReversedLookup& reversed, const RowList& listed, bool forArray) {
        constexpr size_t mostShown = 5;
        const bool keepsMisses = reversed.ofMiss == IsTrue;
        size_t count = 0;
        std::vector<std::string> shown;
        for (const uint32_t row : listed) {
            if ((keepsMisses || reversed.truths[row] == IsTrue) && ++count <= mostShown)
                shown.push_back(inQuotes(reversed.map->keys()->texts()[row]));
        }
        const std::optional<size_t> column = facts_.columnOf(reversed.key);
        planning_.rewrote(node_,
                          fmt::format("reverses LOOKUP in {} to a test that {}{} is {} of {} key{}{}{}{}",
                                      inQuotes(reversed.name), forArray ? "an item of " : "",
                                      column ? inQuotes(facts_.columns[*column].name) : "its key",
                                      keepsMisses ? "NULL or none" : "one", count, count == 1 ? "" : "s",
                                      count > 0 ? ": " : "", fmt::join(shown, ", "),
                                      count > mostShown ? ", …" : ""));
    }

    const Planning& planning_;
    PlannedNode& node_;
    ExpressionFacts facts_;
    LookupReverser reverser_;
    /// The flow's, and one for each test of keys.
    FunctionRegistry functions_;
    size_t tests_ = 0;
};

}

void reverseLookups(Planning& planning) {
    for (PlannedNode& node : planning.plan.nodes) {
        const auto* filter = boundTrait<FiltersRows>(node);
        // On a stream a named lookup may change, and with it the keys that have a value.
        if (!filter || node.onStream)
            continue;
        Syntax condition = planning.factsOf(node).parse(filter->condition);
        if (!callsLookup(condition))
            continue;
        if (const ExpressionPtr test = FilterReverser(planning, node).compile(std::move(condition)))
            Planning::restart(node, filter->testingWith(test));
    }
}

}
