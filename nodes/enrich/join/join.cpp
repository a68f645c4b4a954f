#include "expressions/expression_setting.h"
#include "nodes/enrich/join/join_plan.h"
#include "nodes/enrich/join/join_traits.h"
#include "nodes/traits/find_trait.h"
#include "planner/traits.h"

#include <algorithm>

namespace rowflow {
namespace {

std::vector<size_t> keyColumnsOf(const JoinPlan& plan, size_t input) {
    std::vector<size_t> columns;
    for (const KeyPart& part : plan.matcher.parts())
        std::ranges::copy((input == JoinPlan::Left ? part.probe : part.target)->columnsUsed(),
                          std::back_inserter(columns));
    return columns;
}

/// Without a row of one side, a row of the other may be unmatched, and so come out in another form.
SkipsRows skippableRowsOf(const JoinPlan& plan) {
    SkipsRows skips{{std::nullopt, std::nullopt}};
    if (!plan.sendsUnmatchedRight)
        skips.checkedColumns[JoinPlan::Left] = keyColumnsOf(plan, JoinPlan::Left);
    // A right key such as 100 must be there for a later 1e2 to clash with it.
    const auto mayClash = [](const KeyPart& part) { return mayHoldCodes(part.target->type()); };
    // And a repeated key shows only among all the right rows.
    if (plan.merge && !plan.sendsUnmatchedLeft && std::ranges::none_of(plan.matcher.parts(), mayClash) &&
        plan.onMultiple == JoinPlan::OnMultiple::All)
        skips.checkedColumns[JoinPlan::Right] = keyColumnsOf(plan, JoinPlan::Right);
    return skips;
}

JoinPlan::OnMultiple onMultipleOf(const BindContext& node) {
    using enum JoinPlan::OnMultiple;
    const std::string& kind = node["kind"].text();
    const std::string& given = node["onMultiple"].text();
    return given == "error"                                                        ? Error
           : given == "all" || kind == "semi" || kind == "anti" || kind == "cross" ? All
                                                                                   : WarnOfManyToMany;
}

BoundNode bindJoin(BindContext& node) {
    const Schema& left = node.input("left");
    const Schema& right = node.input("right");
    std::vector<KeyPart> parts;
    std::vector<size_t> sharedKeys;
    std::vector<std::vector<std::string>> keyTexts(2);
    for (const Json& key : node["keys"].items()) {
        const auto compile = [&](const char* side, const Schema& columns) {
            return compileSetting(node, fmt::format("keys[{}].{}", parts.size(), side), key[side].text(),
                                  columns);
        };
        const KeyPart part{compile("left", left), compile("right", right), key["left"].text(),
                           key["right"].text()};
        const std::optional<size_t> leftColumn = part.probe->plainColumn();
        const std::optional<size_t> rightColumn = part.target->plainColumn();
        if (leftColumn && rightColumn && left[*leftColumn].name == right[*rightColumn].name)
            sharedKeys.push_back(*rightColumn);
        parts.push_back(part);
        keyTexts[JoinPlan::Left].push_back(part.probeText);
        keyTexts[JoinPlan::Right].push_back(part.targetText);
    }

    const std::string& kind = node["kind"].text();
    const bool keepsRight = kind == "right" || kind == "full";
    if (keepsRight)
        node.needsEnd("the right rows that nothing matches are known only at the end. Use the kind \"inner\" "
                      "or \"left\".");
    std::optional<Merge> merge;
    if (kind != "semi" && kind != "anti")
        merge.emplace(node, left, right, Merge::Options{mergePolicyOf(node), sharedKeys, keepsRight});
    const auto plan = std::make_shared<const JoinPlan>(JoinPlan{
        KeyMatcher(parts), merge, Merge(node, left, right, {Merge::Policy::Suffix, sharedKeys, true}),
        typesOf(left), typesOf(right), kind != "anti", kind == "left" || kind == "full" || kind == "anti",
        keepsRight, onMultipleOf(node)});

    node.setOutput("out", merge ? merge->schema() : left);
    node.setOutput("unmatchedLeft", left);
    node.setOutput("unmatchedRight", right);
    node.setErrorColumns(plan->errorLayout.schema());
    node.explain(kind +
                 " join: holds the right side in memory if it fits, and streams the left side past it");
    for (std::string& line : plan->matcher.explanation())
        node.explain(std::move(line));
    Traits traits = traitsOf(plan->matcher, skippableRowsOf(*plan));
    if (!plan->sendsUnmatchedLeft && !parts.empty())
        traits.add(DropsUnmatchedRows{leftRowsHaveMatches});
    return {.start = [plan, start = parts.empty() ? startCrossJoin
                                                  : startJoin](RunContext& run) { return start(plan, run); },
            .firstInput = JoinPlan::Right,
            .needs =
                [plan](size_t input, const std::vector<ColumnSet>& outputs, ColumnSet& needed) {
                    passesThrough(keyColumnsOf(*plan, input))(
                        0,
                        input == JoinPlan::Left
                            ? std::vector<ColumnSet>{outputs[JoinPlan::Out], outputs[JoinPlan::UnmatchedLeft]}
                            : std::vector<ColumnSet>{plan->rightColumnsFor(outputs)},
                        needed);
                },
            .streams = true,
            .properties = {.partitionedBy = keyTexts,
                           .lineage = merge ? merge->lineage(JoinPlan::Right) : sameColumns(left.size()),
                           .traits = traits}};
}

Setting keySide(const char* side, const char* label) {
    return {.key = side,
            .kind = SettingKind::Expression,
            .label = label,
            .help = fmt::format("A column of the {} side, or an expression over it.", side),
            .required = true,
            .scope = side};
}

}

NodeType joinNode() {
    return {
        .type = "join",
        .title = "Join",
        .category = "Enrich",
        .summary = "Joins two inputs by their keys. Rows come in left order, matches in right order, and "
                   "unmatched right rows last.",
        .inputs = {{"left", "The rows that stream through."},
                   {"right", "The rows that are held in memory; best the smaller side."}},
        .outputs = {{"out", "The joined rows."},
                    {"unmatchedLeft", "The left rows without a match, for every kind."},
                    {.name = "unmatchedRight",
                     .help = "The right rows without a match, for every kind.",
                     .needsAllRows = true}},
        .settings =
            {{.key = "kind",
              .kind = SettingKind::Choice,
              .label = "Kind",
              .help = "`inner` gives the matches; `left`, `right` and `full` add the unmatched rows of those "
                      "sides. "
                      "`semi` gives the left rows that have a match, and `anti` those that have none. "
                      "`cross` has no keys, and gives every left row with every right row.",
              .defaultValue = "inner",
              .choices = {"inner", "left", "right", "full", "semi", "anti", "cross"},
              .choiceLabels = {"Matches only", "All left rows", "All right rows", "All rows of both",
                               "Left rows that match", "Left rows without a match", "Every pair"}},
             {.key = "keys",
              .kind = SettingKind::List,
              .label = "Keys",
              .help = "The pairs that must all be equal. A key that is the same column on both sides appears "
                      "once.",
              .required = true,
              .onlyWhen = {{"kind", {"inner", "left", "right", "full", "semi", "anti"}}},
              .parts = {{.kind = SettingKind::Record,
                         .parts = {keySide("left", "Left"), keySide("right", "Right")}}}},
             {.key = "onMultiple",
              .kind = SettingKind::Choice,
              .label = "On several matches",
              .help =
                  "`all` gives a row for each match; `error` makes a left row with several a "
                  "`multiple_matches` error. Unset, it is `all`, and warns of keys that both sides repeat.",
              .choices = {"all", "error"},
              .onlyWhen = {{"kind", {"inner", "left", "right", "full"}}},
              .choiceLabels = {"A row for each", "Make it an error"}},
             mergePolicySetting(
                 {"suffix", "spread", "preserveRow", "refuse"},
                 "For other columns that both sides have: `suffix` names the right one `name_right`; with "
                 "`spread` the right value wins, and with `preserveRow` the left; `refuse` makes the flow "
                 "invalid.")},
        .bind = bindJoin,
        .traits = joinTraits(),
        .keywords = {"merge", "combine", "match", "blend", "cartesian product"}};
}

}
