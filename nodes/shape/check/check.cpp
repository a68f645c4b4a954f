#include "algorithms/aggregation/aggregate_call.h"
#include "nodes/shape/aggregate/aggregate_binder.h"
#include "nodes/shape/check/check_plan.h"
#include "nodes/traits/distribution.h"
#include "nodes/traits/sources.h"
#include "nodes/windows/step_binder.h"
#include "runtime/text/count_of.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

/// What a condition has outside the arguments of its aggregates.
struct Ingredients {
    const Syntax* total = nullptr;
    /// A column or a window.
    const Syntax* ofRow = nullptr;

    void add(const Syntax& syntax, const FunctionRegistry& functions) {
        if (syntax.kind == Syntax::Kind::Column || isWindowCall(syntax, functions)) {
            ofRow = &syntax;
        } else if (aggregateCalledBy(syntax, functions)) {
            total = &syntax;
        } else {
            for (const Syntax& child : syntax.children)
                add(child, functions);
        }
    }
};

class CheckBinder {
public:
    explicit CheckBinder(BindContext& node) : node_(node), steps_(node), totals_(node) {}

    BoundNode bind() {
        std::set<std::string> names;
        for (const Json& rule : node_["rules"].items()) {
            const std::string& text = rule["condition"].text();
            const std::string name = rule["name"].text().empty() ? text : rule["name"].text();
            const std::string place = fmt::format("rules[{}]", names.size());
            if (!names.insert(name).second)
                throw SettingError(place + ".name",
                                   fmt::format("two rules are named {}. Rename one.", inQuotes(name)));
            inSetting(place + ".condition", [&] { addRule(name, text); });
        }
        plan_->totals = totals_.plan();
        for (const AggregatePlan::Cell& cell : plan_->totals.cells)
            plan_->cellsOfTotals.push_back(steps_.addField(cell.expression, cell.errorContext));
        plan_->steps = steps_.plan();
        plan_->countsBeforeFailing = !plan_->rowRules.empty() && !node_.isWired("error") &&
                                     node_["maxErrors"].toInt() == 0 && !node_.onStream();
        node_.setOutput("out", node_.input());

        BoundNode bound = steps_.boundNode(*plan_->steps);
        bound.start = [plan = plan_](RunContext& run) { return startCheck(plan, run); };
        bound.takesTurns = bound.takesTurns || plan_->countsBeforeFailing;
        bound.wantsAllRows = true;
        if (plan_->countsBeforeFailing || !plan_->totalRules.empty() || !plan_->remembered.empty()) {
            bound.properties.rowWise = false;
            bound.properties.traits.add(NeedsOneTask{});
        }
        if (!plan_->remembered.empty())
            bound.properties.traits.add(NeedsOwnRun{"PREVIOUS knows only whole runs"});
        return bound;
    }

private:
    /// Puts the last successful run's value in place of each PREVIOUS(total). False if it has none for one.
    bool fillInPrevious(Syntax& syntax, std::string_view text, const std::string& errorContext) {
        if (syntax.kind != Syntax::Kind::Call || syntax.text != "PREVIOUS") {
            bool isKnown = true;
            for (Syntax& child : syntax.children)
                isKnown = fillInPrevious(child, text, errorContext) && isKnown;
            return isKnown;
        }
        Ingredients has;
        for (const Syntax& child : syntax.children)
            has.add(child, node_.registry.functions);
        if (syntax.children.size() != 1 || !has.total || has.ofRow)
            refuseExpression(text, syntax.offset, syntax.size,
                             "PREVIOUS takes one total over all rows, such as COUNT(*).");
        node_.needsEnd("PREVIOUS is about all rows. Remove it.");
        node_.isUnrepeatable();
        Syntax total = syntax.children.front();
        const std::string signature = signatureOf(total, node_.input());
        totals_.addCalls(total, text, errorContext);
        plan_->remembered[signature] = totals_.compile(total, text);
        const auto& lastRun = node_.references().environment().lastRun;
        const Json known = lastRun ? lastRun(node_.planned().id)[signature] : Json();
        if (known.items().size() != 2)
            return false;
        syntax = syntax.replacedBy(Syntax::Kind::Cast, known.items()[0].text(),
                                   {syntax.replacedBy(Syntax::Kind::String, known.items()[1].text())});
        return true;
    }

    void addRule(const std::string& name, const std::string& text) {
        const std::string errorContext = fmt::format("rule {}: ", inQuotes(name));
        Syntax condition = parseSetting(text, node_.input());
        if (!fillInPrevious(condition, text, errorContext))
            return node_.remark(
                fmt::format("passes the rule {}, since no earlier run has a value for it", inQuotes(name)));
        Ingredients has;
        has.add(condition, node_.registry.functions);
        if (has.total && has.ofRow)
            refuseExpression(
                text, has.total->offset, has.total->size,
                fmt::format("A rule is about each row or about all rows. To hold each row against "
                            "all, write {} OVER ().",
                            has.total->textIn(text)));
        const RuleWording::Compile compile = [&, isTotal = has.total != nullptr](const Syntax& syntax,
                                                                                 std::optional<Type> wanted) {
            return isTotal ? totals_.compile(syntax, text, wanted) : steps_.compile(syntax, text, wanted);
        };
        if (has.total) {
            node_.needsEnd(fmt::format("the rule {} is about all rows. Remove it.", inQuotes(name)));
            totals_.addCalls(condition, text, errorContext);
        } else {
            steps_.addWindows(condition, text, errorContext);
        }
        const ExpressionPtr truth = compile(condition, Type::Bool);
        (has.total ? plan_->totalRules : plan_->rowRules)
            .push_back({name, truth, RuleWording(condition, text, compile)});
        if (!has.total)
            plan_->truths.push_back(steps_.addField(truth, errorContext));
    }

    BindContext& node_;
    StepBinder steps_;
    AggregateBinder totals_;
    std::shared_ptr<CheckPlan> plan_ = std::make_shared<CheckPlan>();
};

std::string summaryOfCheck(const Json& details) {
    std::vector<std::string> counts;
    for (const auto& [rule, rows] : details["failedRows"].members()) {
        if (rows.toInt() > 0)
            counts.push_back(fmt::format("{} failed {}", countOf(rows.toInt(), "row"), inQuotes(rule)));
    }
    return fmt::to_string(fmt::join(counts, ", "));
}

}

NodeType checkNode() {
    return {.type = "check",
            .title = "Check",
            .category = "Shape",
            .summary = "Holds the rows against rules. One that fails stops the run, or sets the row aside.",
            .inputs = {{"in", "The rows."}},
            .outputs = {{"out", "The rows that keep all rules."}},
            .settings =
                {{.key = "rules",
                  .kind = SettingKind::List,
                  .label = "Rules",
                  .help = "A row for which a condition is false or NULL is a row error. A condition over "
                          "aggregates is about all rows, and fails the run.",
                  .required = true,
                  .parts = {{.kind = SettingKind::Record,
                             .shorthand = "condition",
                             .parts = {{.key = "name",
                                        .label = "Name",
                                        .help = "For messages. By default the condition."},
                                       {.key = "condition",
                                        .kind = SettingKind::Expression,
                                        .label = "Condition",
                                        .help = "Such as `qty > 0`, `COUNT(*) OVER (PARTITION BY id) = 1` "
                                                "or `COUNT(*) >= 0.8 * PREVIOUS(COUNT(*))`.",
                                        .required = true,
                                        .ownGrammar = true,
                                        .takesWindows = true}}}}}},
            .bind = [](BindContext& node) { return CheckBinder(node).bind(); },
            .summaryOf = summaryOfCheck,
            .keywords = {"validate", "assert", "test", "rule", "data quality"}};
}

}
