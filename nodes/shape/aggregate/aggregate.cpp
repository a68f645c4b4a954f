#include "algorithms/matching/group_keys.h"
#include "algorithms/matching/orderable.h"
#include "expressions/expression_setting.h"
#include "expressions/syntax/syntax.h"
#include "nodes/shape/aggregate/aggregate_plan.h"
#include "nodes/shape/aggregate/totals_start.h"
#include "planner/pulled_up_lookup.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

using Kind = Syntax::Kind;

bool callsAggregate(const Syntax& syntax) {
    return syntax.kind == Kind::Call && isAggregate(syntax.text);
}

class AggregateBinder {
public:
    explicit AggregateBinder(BindContext& node)
        : node_(node), input_(node.input()), context_(expressionContextOf(node)) {
        plan_.inputTypes = typesOf(input_);
    }

    AggregatePlan bind() {
        for (const Json& group : node_["groupBy"].items())
            addGroup(group);
        // The calls of all fields come first, so that a field's columns are where it will find them.
        std::vector<Syntax> fields;
        for (const Json& field : node_["fields"].items()) {
            inSetting(placeOf(fields.size()), [&] {
                text_ = field["expression"].text();
                errorContext_ = fmt::format("field {}: ", inQuotes(field["name"].text()));
                replaceGroupValues(fields.emplace_back(parseExpression(text_)));
            });
        }
        for (size_t index = 0; index < fields.size(); ++index)
            inSetting(placeOf(index), [&] { addField(node_["fields"].items()[index], fields[index]); });
        if (output_.empty())
            throw SettingError("fields", "add a field, such as COUNT(*), or something to group by.");
        inSetting("fields", [&] { node_.setOutput("out", output_); });
        return std::move(plan_);
    }

private:
    static std::string placeOf(size_t field) { return fmt::format("fields[{}].expression", field); }

    void addGroup(const Json& group) {
        const std::string& text = group["expression"].text();
        const std::string place = fmt::format("groupBy[{}].expression", plan_.groupCells);
        const ExpressionPtr expression = compileSetting(node_, place, text, input_);
        const std::optional<size_t> column = expression->plainColumn();
        const std::string& given = group["name"].text();
        if (given.empty())
            requireColumnIn(*expression, place, text);
        output_.push_back({!given.empty() ? given
                           : column       ? input_[*column].name
                                          : text,
                           expression->type()});
        ofGroups_.push_back(output_.back());
        groupSyntax_.push_back(column ? Syntax{Kind::Column, input_[*column].name} : parseExpression(text));
        plan_.cells.push_back(
            {expression, fmt::format("group {}: ", inQuotes(output_.back().name)), {}, text});
        ++plan_.groupCells;
    }

    bool isSame(const Syntax& a, const Syntax& b) const {
        if (a.kind == Kind::Column && b.kind == Kind::Column)
            return findColumn(input_, a.text) && findColumn(input_, a.text) == findColumn(input_, b.text);
        return a.kind == b.kind && a.text == b.text && a.distinct == b.distinct &&
               std::ranges::equal(a.children, b.children,
                                  [&](const Syntax& x, const Syntax& y) { return isSame(x, y); });
    }

    /// Puts a column of the finished group in place of each aggregate and each expression of `groupBy`.
    void replaceGroupValues(Syntax& syntax) {
        const size_t known =
            std::ranges::find_if(groupSyntax_, [&](const Syntax& other) { return isSame(syntax, other); }) -
            groupSyntax_.begin();
        if (known == groupSyntax_.size() && !callsAggregate(syntax)) {
            for (Syntax& child : syntax.children)
                replaceGroupValues(child);
            return;
        }
        if (known == groupSyntax_.size())
            addCall(syntax);
        syntax = {Kind::Column, ofGroups_[known].name, {}, syntax.offset, syntax.size};
    }

    [[noreturn]] void refuse(const Syntax& syntax, std::string_view problem) const {
        refuseExpression(text_, syntax.offset, syntax.size, problem);
    }

    void addCall(const Syntax& call) {
        std::vector<Syntax> arguments = call.children;
        const bool countsRows =
            call.text == "COUNT" && arguments.size() == 1 && arguments.front().kind == Kind::Star;
        if (arguments.empty())
            refuse(call, fmt::format("{} needs an argument, as in {}({}).", call.text, call.text,
                                     call.text == "COUNT" ? "*" : "qty"));
        const ExpressionPtr first =
            countsRows ? nullptr : compileExpression(arguments.front(), text_, input_, context_);
        const Aggregator aggregator = aggregatorFor(call.text, first ? &first->type() : nullptr);
        const size_t wanted = aggregator.arguments.size();
        if (wanted == 2 && arguments.size() == 1)
            arguments.push_back({Kind::String, ", "});
        if (!countsRows && arguments.size() != wanted)
            refuse(call, fmt::format("{} takes {}.", call.text,
                                     wanted == 1 ? "one argument" : "a value and a separator"));
        if (call.distinct && (countsRows || aggregator.seesNulls))
            refuse(call, fmt::format("{} does not take DISTINCT here. Leave it out.", call.text));

        AggregatePlan::Call& bound =
            plan_.calls.emplace_back(AggregatePlan::Call{aggregator, plan_.cells.size(), {}, errorContext_});
        const std::optional<size_t> column = first ? first->plainColumn() : std::nullopt;
        const std::string& name = column ? input_[*column].name : text_;
        for (size_t index = 0; index < wanted; ++index) {
            plan_.cells.push_back({aggregator.compares
                                       ? orderable(first, name)
                                       : compileExpression(arguments[index], text_, input_, context_,
                                                           aggregator.arguments[index]),
                                   errorContext_,
                                   {},
                                   name});
        }
        if (call.distinct) {
            // As text, the argument has lost the type that says which of its spellings are one value.
            const bool isRespelled =
                aggregator.arguments.front() == Type::Text && first->type().type != Type::Text;
            bound.distinctBy = isRespelled ? plan_.cells.size() : bound.firstArgument;
            if (isRespelled)
                plan_.cells.push_back({first, errorContext_, {}, name});
        }
        groupSyntax_.push_back(call);
        ofGroups_.push_back({fmt::format("{}(…) {}", call.text, plan_.calls.size()), aggregator.result});
    }

    /// Says more than the checker could, if the fault at `offset` is a name.
    void checkNames(const Syntax& syntax, size_t offset) const {
        if (syntax.kind == Kind::Column && syntax.offset == offset && !findColumn(ofGroups_, syntax.text)) {
            if (findColumn(input_, syntax.text)) {
                refuse(syntax, fmt::format("A group has many values of {0}. Group by it, or say which is "
                                           "meant, as in SUM({0}) or FIRST({0}).",
                                           quoteName(syntax.text)));
            }
            // Lets the checker name the nearest column of the input.
            compileExpression(syntax, text_, input_, context_);
        }
        for (const Syntax& child : syntax.children)
            checkNames(child, offset);
    }

    void addField(const Json& field, const Syntax& syntax) {
        text_ = field["expression"].text();
        ExpressionPtr expression;
        try {
            expression = compileExpression(syntax, text_, ofGroups_, context_);
        } catch (const ExpressionError& error) {
            checkNames(syntax, error.offset);
            throw;
        }
        output_.push_back({field["name"].text(), expression->type()});
        ofGroups_.push_back(output_.back());
        plan_.fields.push_back({expression, fmt::format("field {}: ", inQuotes(output_.back().name))});
    }

    BindContext& node_;
    const Schema& input_;
    const ExpressionContext context_;
    AggregatePlan plan_;
    Schema output_;
    /// The columns of a finished group, and what was written for those that come before the fields.
    Schema ofGroups_;
    std::vector<Syntax> groupSyntax_;
    /// Of the field in hand.
    std::string text_;
    std::string errorContext_;
};

BoundNode bindAggregate(BindContext& node) {
    node.needsEnd("a group is complete only at the end. "
                  "Remove it, or read the source without a stream.");
    const auto plan = std::make_shared<const AggregatePlan>(AggregateBinder(node).bind());
    const auto rewritten = std::make_shared<AggregatePlan>(*plan);
    for (size_t group = 0; group < plan->groupCells; ++group) {
        AggregatePlan::Cell& cell = rewritten->cells[group];
        if (const auto lookup = pullUpLookup(node, node["groupBy"].items()[group]["expression"].text()))
            cell = {lookup->keyNumber, cell.errorContext, lookup->valuesOf, cell.name};
    }
    const TotalsStart start{[plan, rewritten](RunContext& run) {
        return startAggregate(run.tuning.rewrites ? rewritten : plan, run);
    }};
    return {.start = plan->calls.empty() ? start.start : start,
            .needs = [plan](size_t, const std::vector<ColumnSet>&, ColumnSet& needed) {
                for (const AggregatePlan::Cell& cell : plan->cells) {
                    for (const size_t column : cell.expression->columnsUsed())
                        needed[column] = true;
                }
            }};
}

}

NodeType aggregateNode() {
    return {
        .type = "aggregate",
        .title = "Aggregate",
        .category = "Shape",
        .summary =
            "Gives one row for each group, with counts, sums and the like, in the order of first appearance.",
        .inputs = {{"in", "The rows."}},
        .outputs = {{"out", "The groups."}},
        .settings = {{.key = "groupBy",
                      .kind = SettingKind::List,
                      .label = "Group by",
                      .help = "What the rows of a group share. With nothing here, all rows are one group.",
                      .parts = {{.kind = SettingKind::Record,
                                 .shorthand = "expression",
                                 .parts = {{.key = "expression",
                                            .kind = SettingKind::Expression,
                                            .label = "Column or expression",
                                            .help = "Such as `country` or `LOWER(email)`.",
                                            .required = true},
                                           {.key = "name",
                                            .label = "Name",
                                            .help =
                                                "Its column in the output. By default as it is written."}}}}},
                     {.key = "fields",
                      .kind = SettingKind::List,
                      .label = "Fields",
                      .help = "A field sees the columns of `groupBy` and the fields before it.",
                      .parts = {{.kind = SettingKind::Record,
                                 .parts = {{.key = "name",
                                            .label = "Name",
                                            .help = "Its column in the output.",
                                            .required = true},
                                           {.key = "expression",
                                            .kind = SettingKind::Expression,
                                            .label = "Expression",
                                            .help = "Such as `COUNT(*)` or `ROUND(SUM(qty * price), 2)`.",
                                            .required = true,
                                            .ownGrammar = true}}}}}},
        .bind = bindAggregate};
}

}
