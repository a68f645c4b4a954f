#include "algorithms/matching/group_keys.h"
#include "algorithms/matching/orderable.h"
#include "expressions/expression_setting.h"
#include "expressions/syntax/syntax.h"
#include "nodes/shape/aggregate/aggregate_plan.h"
#include "nodes/shape/aggregate/aggregate_traits.h"
#include "planner/traits.h"
#include "runtime/columns/column_index.h"
#include "runtime/functions/function.h"
#include "runtime/text/utf8.h"

#include <algorithm>
#include <map>

namespace rowflow {
namespace {

using Kind = Syntax::Kind;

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
        groupValues_.emplace(
            signatureOf(column ? Syntax{Kind::Column, input_[*column].name} : parseExpression(text)),
            plan_.groupCells);
        plan_.cells.push_back(
            {expression, fmt::format("group {}: ", inQuotes(output_.back().name)), {}, text});
        ++plan_.groupCells;
    }

    const AggregateFunction* aggregateCalledBy(const Syntax& syntax) const {
        const Function* function = syntax.kind == Kind::Call ? context_.functions.find(syntax.text) : nullptr;
        return function ? function->aggregate.get() : nullptr;
    }

    /// The same for two trees that say the same, however they spell their columns.
    std::string signatureOf(const Syntax& syntax) const {
        const std::optional<size_t> column =
            syntax.kind == Kind::Column ? findColumn(input_, syntax.text) : std::nullopt;
        std::string signature = column ? fmt::format("#{}(", *column)
                                       : fmt::format("{} {} {}:{}(", static_cast<int>(syntax.kind),
                                                     syntax.distinct, syntax.text.size(), syntax.text);
        for (const Syntax& child : syntax.children)
            signature += signatureOf(child);
        return signature + ')';
    }

    /// Puts a column of the finished group in place of each aggregate and each expression of `groupBy`.
    void replaceGroupValues(Syntax& syntax) {
        const auto found = groupValues_.find(signatureOf(syntax));
        const size_t known = found == groupValues_.end() ? ofGroups_.size() : found->second;
        if (found == groupValues_.end() && !aggregateCalledBy(syntax)) {
            for (Syntax& child : syntax.children)
                replaceGroupValues(child);
            return;
        }
        if (found == groupValues_.end())
            addCall(syntax);
        syntax = {Kind::Column, ofGroups_[known].name, {}, syntax.offset, syntax.size};
    }

    [[noreturn]] void refuse(const Syntax& syntax, std::string_view problem) const {
        refuseExpression(text_, syntax.offset, syntax.size, problem);
    }

    void addCall(const Syntax& call) {
        std::vector<Syntax> arguments = call.children;
        const AggregateFunction& function = *aggregateCalledBy(call);
        const bool countsRows =
            function.takesStar && arguments.size() == 1 && arguments.front().kind == Kind::Star;
        if (arguments.empty())
            refuse(call, fmt::format("{} needs an argument, as in {}({}).", call.text, call.text,
                                     function.takesStar ? "*" : "qty"));
        const ExpressionPtr first =
            countsRows ? nullptr : compileExpression(arguments.front(), text_, input_, context_);
        const Aggregator aggregator = function.bind(first ? &first->type() : nullptr);
        const size_t wanted = aggregator.arguments.size();
        if (aggregator.lastDefault && arguments.size() + 1 == wanted)
            arguments.push_back({Kind::String, *aggregator.lastDefault});
        if (!countsRows && arguments.size() != wanted)
            refuse(call, fmt::format("{} takes {}.", call.text,
                                     wanted == 1
                                         ? "one argument"
                                         : fmt::format("{} arguments, as in {}", wanted,
                                                       context_.functions.find(call.text)->help.signature)));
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
        groupValues_.emplace(signatureOf(call), ofGroups_.size());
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
    /// The columns of a finished group, and the positions of those before the fields by their signatures.
    Schema ofGroups_;
    ColumnIndex indexOfGroups_{ofGroups_};
    std::map<std::string, size_t> groupValues_;
    /// Of the field in hand.
    std::string text_;
    std::string errorContext_;
};

StartOperator startOf(const std::shared_ptr<const AggregatePlan>& plan) {
    return [plan](RunContext& run) { return startAggregate(plan, run); };
}

BoundNode bindAggregate(BindContext& node) {
    node.needsEnd("a group is complete only at the end. "
                  "Remove it, or read the source without a stream.");
    const auto plan = std::make_shared<const AggregatePlan>(AggregateBinder(node).bind());
    const auto groupingBy = [plan](const std::vector<GroupsRows::Surrogate>& surrogates) {
        const auto rewritten = std::make_shared<AggregatePlan>(*plan);
        for (const auto& [group, cell, valuesOf] : surrogates) {
            rewritten->cells[group].expression = cell;
            rewritten->cells[group].ofGroups = valuesOf;
        }
        return startOf(rewritten);
    };
    Properties properties{
        .needsAllInput = true, .givesTotals = !plan->calls.empty(), .inspects = std::vector<size_t>()};
    std::vector<std::string> groups;
    for (const Json& group : node["groupBy"].items())
        groups.push_back(group["expression"].text());
    properties.partitionedBy.emplace(1, groups);
    for (const AggregatePlan::Cell& cell : plan->cells)
        std::ranges::copy(cell.expression->columnsUsed(), std::back_inserter(*properties.inspects));
    properties.traits.add(GroupsRows{groups, groupingBy});
    return {.start = startOf(plan),
            .needs =
                [used = *properties.inspects](size_t, const std::vector<ColumnSet>&, ColumnSet& needed) {
                    for (const size_t column : used)
                        needed[column] = true;
                },
            .properties = properties};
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
        .bind = bindAggregate,
        .traits = aggregateTraits()};
}

}
