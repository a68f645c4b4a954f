#include "analysis/key_fix.h"

#include <algorithm>

namespace rowflow {
namespace {

/// A setting may be a column's bare name, or end in a comment. Neither can stand in brackets as it is.
std::string asArgument(const std::string& text, const Expression& compiled, const Schema& columns) {
    if (compiled.plainColumn() && findColumn(columns, text) == compiled.plainColumn())
        return quoteName(text);
    return text.find("--") == std::string::npos ? text : text + '\n';
}

}

std::string wrapped(std::string expression, const FixSteps& steps) {
    for (const std::string& step : steps)
        expression = fmt::format(fmt::runtime(step), expression);
    return expression;
}

bool changesTarget(const KeyFix& fix) {
    return std::ranges::any_of(fix, [](const PartFix& part) { return !part.target.empty(); });
}

const std::vector<Remedy>& remedies() {
    static const std::vector<Remedy> all{
        {Cause::Whitespace, {"TRIM({})", "NORMALIZE_SPACE({})", "REMOVE_SPACE({})"}},
        {Cause::UnicodeForm, {"NORMALIZE({})", "NORMALIZE({}, NFKC)"}},
        {Cause::Accents, {"UNACCENT({})"}},
        // Only the last makes the two small sigmas, and the two small Turkish i's, equal.
        {Cause::Case, {"LOWER({})", "UPPER({})", "LOWER(UPPER({}))"}},
        {Cause::Punctuation, {"REMOVE_PUNCTUATION({})"}},
        {Cause::LeadingZeros, {"LTRIM({}, '0')", "REMOVE_LEADING_ZEROS({})"}},
        {Cause::NumberForm, {"NORMALIZE_NUMBER({})"}}};
    return all;
}

size_t positionOfRemedy(Cause cause) {
    return std::ranges::find(remedies(), cause, &Remedy::cause) - remedies().begin();
}

std::vector<Cause> simplestFirst() {
    // UNACCENT also straightens quotes and dashes, so punctuation has its turn before it.
    return {Cause::Whitespace, Cause::Case,        Cause::UnicodeForm, Cause::LeadingZeros,
            Cause::NumberForm, Cause::Punctuation, Cause::Accents};
}

KeyMatcher matcherOver(const StoredKeys& probes, const StoredKeys& targets, const KeyMatcher& own,
                       const KeyFix& fix, const ExpressionContext& context) {
    std::vector<KeyPart> parts = own.parts();
    for (size_t index = 0; index < parts.size(); ++index) {
        const PartFix steps = index < fix.size() ? fix[index] : PartFix();
        const std::string name = StoredKeys::columnName(index);
        parts[index].probe = compileExpression(wrapped(name, steps.probe), probes.schema(), context);
        parts[index].target = compileExpression(wrapped(name, steps.target), targets.schema(), context);
    }
    return KeyMatcher(parts);
}

KeySetting::KeySetting(const NodeEntry& node, const PlannedNode& planned, const KeyMatcher& matcher,
                       const Schema& targetColumns)
    : keys_(node.config["keys"]), matching_(*findTrait<MatchesKeys>(planned)) {
    const Schema& probeColumns = planned.scopes.at(planned.type->inputs.front().name);
    const std::vector<Json>& items = planned.settings["keys"].items();
    for (size_t item = 0; item < items.size(); ++item) {
        if (matching_.isCondition && matching_.isCondition(items[item]))
            continue;
        const KeyPart& part = matcher.parts()[parts_.size()];
        parts_.push_back({item, asArgument(part.probeText, *part.probe, probeColumns),
                          asArgument(part.targetText, *part.target, targetColumns),
                          matching_.isOnServer && matching_.isOnServer(items[item]),
                          matching_.remarkOnFix ? matching_.remarkOnFix(planned, part) : ""});
    }
}

std::optional<Fix> KeySetting::apply(const KeyFix& fix, const Forecast& forecast) const {
    Fix applied{keys_, {}, forecast, changesTarget(fix)};
    for (size_t index = 0; index < fix.size(); ++index) {
        const Part& part = parts_[index];
        const PartFix& steps = fix[index];
        if (part.isOnServer && !steps.target.empty())
            return std::nullopt;
        if (steps == PartFix())
            continue;
        const std::string probe = wrapped(part.probe, steps.probe);
        const std::string target = wrapped(part.target, steps.target);
        Json& item = applied.keys.items()[part.item];
        item = keyItem(matching_, item, steps.probe.empty() ? "" : probe, steps.target.empty() ? "" : target);
        applied.conditions.push_back(fmt::format("{} = {}", probe, target));
        if (!part.remark.empty())
            applied.remarks.push_back(part.remark);
    }
    return applied;
}

Fix KeySetting::applySimilar(size_t index, const Forecast& forecast) const {
    const Part& part = parts_[index];
    Fix applied{keys_, {fmt::format("{} similar {}", part.probe, part.target)}, forecast, true};
    Json& item = applied.keys.items()[part.item];
    item = matching_.asSimilar(item);
    return applied;
}

Json keyItem(const MatchesKeys& matching, Json item, const std::string& probe, const std::string& target) {
    if (!probe.empty())
        item.set(matching.probeMember, probe);
    if (!target.empty())
        item.set(matching.targetMember, target);
    return item;
}

}
