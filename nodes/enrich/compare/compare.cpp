#include "expressions/column_sets.h"
#include "expressions/expression_setting.h"
#include "nodes/enrich/compare/compare_summary.h"
#include "nodes/traits/distribution.h"
#include "nodes/traits/find_trait.h"
#include "nodes/traits/goes_by_column_names.h"
#include "runtime/columns/column_index.h"
#include "runtime/columns/task_columns.h"
#include "runtime/text/utf8.h"
#include "runtime/values/number_text.h"

#include <algorithm>

namespace rowflow {
namespace {

using enum ComparePlan::Input;
using RowColumn = ComparePlan::RowColumn;

/// The columns of both inputs: those of `after`, and then those that only `before` has.
struct Pairing {
    Schema columns;
    std::vector<RowColumn> places;
};

/// By name, or else by one that differs only in letter case.
Pairing pairColumns(const Schema& before, const Schema& after) {
    Pairing pairing{after};
    ColumnSet isPaired(before.size());
    for (size_t column = 0; column < after.size(); ++column)
        pairing.places.push_back({{std::nullopt, column}, after[column].type});
    for (const bool exactly : {true, false}) {
        for (size_t column = 0; column < after.size(); ++column) {
            RowColumn& place = pairing.places[column];
            const std::optional<size_t> other = findColumn(before, after[column].name);
            if (!other || isPaired[*other] || (before[*other].name == after[column].name) != exactly)
                continue;
            isPaired[*other] = true;
            place.inInput[Before] = other;
            pairing.columns[column].type = place.type = commonType(place.type, before[*other].type);
        }
    }
    for (size_t column = 0; column < before.size(); ++column) {
        if (isPaired[column])
            continue;
        pairing.columns.push_back(before[column]);
        pairing.places.push_back({{column, std::nullopt}, before[column].type});
    }
    return pairing;
}

KeyMatcher bindKeys(const BindContext& node, const std::vector<size_t>& keys, const Pairing& pairing) {
    const Schema& before = node.input("before");
    const Schema& after = node.input("after");
    std::vector<KeyPart> parts;
    for (const size_t key : keys) {
        const std::string& name = after[key].name;
        const std::optional<size_t> other = pairing.places[key].inInput[Before];
        if (!other)
            inSetting("keys", [&] { refuseColumn(before, name, "the input \"before\" has"); });
        const std::string& otherName = before[other.value_or(0)].name;
        parts.push_back({.probe = compileSetting(node, "keys", quoteName(name), after),
                         .target = compileSetting(node, "keys", quoteName(otherName), before),
                         .probeText = name,
                         .targetText = otherName,
                         .nullsMatch = true});
    }
    return KeyMatcher(parts);
}

Decimal toleranceOf(const BindContext& node) {
    Decimal tolerance{};
    if (!node["tolerance"].isNull() && !parseDecimal(node["tolerance"].text(), {}, tolerance))
        throw SettingError("tolerance", "it has too many digits.");
    return tolerance;
}

/// Text that is read and ordered as the numbers and times of the compared columns are.
ColumnType cellTypeOf(const ComparePlan& plan, ComparePlan::Input side) {
    std::optional<ColumnType> text;
    for (const ComparePlan::ComparedColumn& column : plan.compared) {
        const ColumnType& own = plan.types[side][side == Before ? column.before : column.after];
        if (isNumber(own.type) || isTime(own.type) || isClock(own.type) || own.sample.looksOrdered)
            text = commonType(
                text.value_or(ColumnType{.spelling = own.spelling, .sample = {.looksOrdered = true}}), own);
    }
    return text.value_or(ColumnType());
}

/// The node's own columns make way for the user's.
Field ownColumn(std::string name, const Schema& beside) {
    while (std::ranges::count(beside, name, &Field::name) > 0)
        name += '_';
    return {name};
}

void setOutputs(BindContext& node, const ComparePlan& plan, const Schema& rows) {
    const Schema& after = node.input("after");
    Schema out{ownColumn("change", rows)};
    if (out.front().name != "change")
        node.warn(fmt::format("the rows have a column \"change\" of their own, so added, changed and removed "
                              "are in {}. Rename that column with a Select.",
                              inQuotes(out.front().name)));
    out.insert(out.end(), rows.begin(), rows.end());
    node.setOutput("out", out);
    Schema differences;
    for (const size_t column : plan.besideDifferences)
        differences.push_back(after[column]);
    for (const char* name : {"column", "before", "after"})
        differences.push_back(ownColumn(name, differences));
    differences.end()[-2].type = plan.cellTypes[Before];
    differences.back().type = plan.cellTypes[After];
    node.setOutput("differences", differences);
    node.setOutput("same", after);
    node.setErrorColumns(rows);
}

void describe(BindContext& node, const ComparePlan& plan) {
    node.explain("holds \"before\" in memory if it fits, and streams \"after\" past it");
    for (std::string& line : plan.matcher.explanation())
        node.explain(std::move(line));
    std::map<std::string_view, std::vector<std::string>> byComparison;
    for (const ComparePlan::ComparedColumn& column : plan.compared)
        byComparison[column.cells.comparison()].push_back(column.name);
    for (const auto& [comparison, names] : byComparison)
        node.explain(fmt::format("compares {} as {}", listOfNames(names), comparison));
    const auto& [onlyBefore, onlyAfter] = plan.unpaired;
    if (!onlyBefore.empty() && !onlyAfter.empty())
        node.warn(fmt::format(
            "only \"before\" has {} and only \"after\" has {}, so they are not compared. If one was renamed, "
            "give both one name with a Select; if not, list them in \"ignore\".",
            listOfNames(onlyBefore), listOfNames(onlyAfter)));
}

Needs needsOf(const std::shared_ptr<const ComparePlan>& plan) {
    return [plan](size_t input, const std::vector<ColumnSet>& outputs, ColumnSet& needed) {
        for (const KeyPart& part : plan->matcher.parts()) {
            for (const size_t column : (input == Before ? part.target : part.probe)->columnsUsed())
                needed[column] = true;
        }
        for (const ComparePlan::ComparedColumn& column : plan->compared)
            needed[input == Before ? column.before : column.after] = true;
        for (size_t column = 0; column < plan->rowColumns.size(); ++column) {
            if (const std::optional<size_t> own = plan->rowColumns[column].inInput[input];
                own && outputs[ComparePlan::Out][column + 1])
                needed[*own] = true;
        }
        if (input == After)
            passesThrough(plan->besideDifferences)(input, {outputs[ComparePlan::Same]}, needed);
    };
}

BoundNode bindCompare(BindContext& node) {
    node.needsEnd("the removed rows and the repeated keys are known only at the end. Use a Lookup, and a "
                  "Filter on what it fetches.");
    const Schema& before = node.input("before");
    const Schema& after = node.input("after");
    const Pairing pairing = pairColumns(before, after);
    node.offerColumns("either", pairing.columns);
    const std::vector<size_t> keys = listedColumns(node, node["keys"], "keys", after);
    auto plan = std::make_shared<ComparePlan>(ComparePlan{.matcher = bindKeys(node, keys, pairing),
                                                          .besideDifferences = keys,
                                                          .types = {typesOf(before), typesOf(after)}});
    ColumnSet isLeftOut(pairing.columns.size());
    for (const size_t column : listedColumns(node, node["ignore"], "ignore", pairing.columns))
        isLeftOut[column] = true;
    for (const size_t column : keys)
        isLeftOut[column] = true;

    const Decimal tolerance = toleranceOf(node);
    Schema rows;
    for (size_t column = 0; column < pairing.columns.size(); ++column) {
        const std::string& name = pairing.columns[column].name;
        const auto& [inBefore, inAfter] = pairing.places[column].inInput;
        const bool isPosition = name.starts_with(taskPrefix);
        if (inAfter || isPosition) {
            rows.push_back(pairing.columns[column]);
            plan->rowColumns.push_back(pairing.places[column]);
        }
        if (isPosition && inAfter)
            plan->besideDifferences.push_back(*inAfter);
        if (isPosition || isLeftOut[column])
            continue;
        if (inBefore && inAfter)
            plan->compared.push_back(
                {name, *inBefore, *inAfter, {name, before[*inBefore].type, after[*inAfter].type, tolerance}});
        else
            plan->unpaired[inBefore ? Before : After].push_back(name);
    }
    plan->cellTypes = {cellTypeOf(*plan, Before), cellTypeOf(*plan, After)};
    setOutputs(node, *plan, rows);
    describe(node, *plan);

    std::vector<std::vector<std::string>> keyTexts(2);
    for (const KeyPart& part : plan->matcher.parts()) {
        keyTexts[Before].push_back(quoteName(part.targetText));
        keyTexts[After].push_back(quoteName(part.probeText));
    }
    return {.start = [plan](RunContext& run) { return startCompare(plan, run); },
            .firstInput = Before,
            .takesTurns = true,
            // Its counts are about all rows, and a repeated key may be in the last.
            .wantsAllRows = true,
            .needs = needsOf(plan),
            .properties = {.partitionedBy = keyTexts}};
}

std::vector<size_t> sidesOrdering(const PlannedNode&, size_t port) {
    if (port == ComparePlan::Differences || port == ComparePlan::Same)
        return {After};
    return {After, Before};
}

Setting columnList(const char* key, const char* label, const char* help, const char* scope, bool required) {
    return {.key = key,
            .kind = SettingKind::List,
            .label = label,
            .help = help,
            .required = required,
            .parts = {{.kind = SettingKind::Column, .scope = scope, .takesSets = true}}};
}

}

NodeType compareNode() {
    return {
        .type = "compare",
        .title = "Compare",
        .category = "Enrich",
        .summary =
            "Finds the rows that were added, changed or removed between two versions of a table. Columns "
            "pair by name, and cells go by value: `12.50` is `12.5`.",
        .inputs = {{"before", "The older rows, which are held in memory."}, {"after", "The newer rows."}},
        .outputs = {{.name = "out",
                     .help = "`change`, which is `added`, `changed` or `removed`, and the row. They come in "
                             "the order of `after`, with the removed ones last.",
                     .needsAllRows = true},
                    {"differences",
                     "For each cell that has changed: the keys, `column`, `before` and `after`."},
                    {"same", "The rows of `after` that have not changed."}},
        .settings = {columnList("keys", "Keys",
                                "The columns that tell which row is which, such as `order_id`. A key that "
                                "comes again on one side is a `multiple_matches` error.",
                                "after", true),
                     columnList("ignore", "Ignore",
                                "Columns whose changes do not count, such as `exported_at`.", "either",
                                false),
                     {.key = "tolerance",
                      .kind = SettingKind::Number,
                      .label = "Tolerance",
                      .help = "Numbers that are no further apart than this, such as `0.01`, are the same. "
                              "Keys are always exact.",
                      .minimum = 0}},
        .bind = bindCompare,
        .summaryOf = compareSummary,
        .traits =
            traitsOf(CarriesPositions{.inputsOrdering = sidesOrdering, .nullKeysMatch = true},
                     GoesByColumnNames{}, CountedWarnings{[](const PlannedNode&, const Json& details, bool) {
                         return countedCompareWarnings(details);
                     }}),
        .keywords = {"diff", "difference", "changes", "reconcile", "delta"}};
}

}
