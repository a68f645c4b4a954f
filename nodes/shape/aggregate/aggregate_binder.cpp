#include "nodes/shape/aggregate/aggregate_binder.h"

#include "algorithms/aggregation/aggregate_call.h"
#include "algorithms/matching/group_keys.h"
#include "algorithms/windows/window_binder.h"
#include "expressions/column_sets.h"
#include "runtime/text/utf8.h"

namespace rowflow {

Setting groupBySetting() {
    return {.key = "groupBy",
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
                                  .help = "Its column in the output. By default as it is written."}},
                       .takesSets = true}}};
}

Setting aggregateFieldsSetting() {
    return {.key = "fields",
            .kind = SettingKind::List,
            .label = "Fields",
            .help = "A field sees the columns of `groupBy` and the fields before it.",
            .parts = {
                {.kind = SettingKind::Record,
                 .parts = {
                     {.key = "name", .label = "Name", .help = "Its column in the output.", .required = true},
                     {.key = "expression",
                      .kind = SettingKind::Expression,
                      .label = "Expression",
                      .help = "Such as `COUNT(*)` or `ROUND(SUM(qty * price), 2)`.",
                      .required = true,
                      .ownGrammar = true,
                      .picker = Setting::Picker::Aggregate}}}}};
}

AggregateBinder::AggregateBinder(BindContext& node)
    : node_(node), input_(node.input()), context_(expressionContextOf(node)) {
    plan_.inputTypes = typesOf(input_);
}

std::vector<std::string> AggregateBinder::addGroupBy() {
    std::vector<std::string> texts;
    for (size_t index = 0; const Json& group : node_["groupBy"].items()) {
        const std::string place = fmt::format("groupBy[{}]", index++);
        if (!isColumnSet(group)) {
            addGroup(texts.emplace_back(group["expression"].text()), place + ".expression",
                     group["name"].text());
            continue;
        }
        for (const size_t column : inSetting(place, [&] { return columnsIn(group, input_); }))
            addGroup(texts.emplace_back(quoteName(input_[column].name)), place);
    }
    return texts;
}

void AggregateBinder::addGroup(const std::string& text, const std::string& place, const std::string& name) {
    const ExpressionPtr expression = compileSetting(node_, place, text, input_);
    const std::optional<size_t> column = expression->plainColumn();
    if (name.empty())
        requireColumnIn(*expression, place, text);
    output_.push_back({!name.empty() ? name : column ? input_[*column].name : text, expression->type()});
    ofGroups_.push_back(output_.back());
    groupValues_.emplace(
        signatureOf(column ? Syntax{Syntax::Kind::Column, input_[*column].name} : parseExpression(text),
                    input_),
        plan_.groupCells);
    plan_.cells.push_back({expression, fmt::format("group {}: ", inQuotes(output_.back().name)), {}, text});
    ++plan_.groupCells;
}

void AggregateBinder::addFields() {
    const std::vector<Json>& fields = node_["fields"].items();
    const auto forEachField = [&](const auto& step) {
        for (size_t index = 0; index < fields.size(); ++index)
            inSetting(fmt::format("fields[{}].expression", index), [&] {
                step(index, fields[index]["expression"].text(),
                     fmt::format("field {}: ", inQuotes(fields[index]["name"].text())));
            });
    };
    std::vector<Syntax> trees;
    forEachField([&](size_t, const std::string& text, const std::string& errorContext) {
        addCalls(trees.emplace_back(parseExpression(text)), text, errorContext);
    });
    forEachField([&](size_t index, const std::string& text, const std::string& errorContext) {
        const ExpressionPtr expression = compile(trees[index], text);
        output_.push_back({fields[index]["name"].text(), expression->type()});
        ofGroups_.push_back(output_.back());
        plan_.fields.push_back({expression, errorContext});
    });
}

void AggregateBinder::addCalls(Syntax& syntax, std::string_view text, const std::string& errorContext) {
    if (isWindowCall(syntax, context_.functions))
        refuseExpression(text, syntax.offset, syntax.size,
                         "A window cannot go with an aggregate here. To run one over the groups, put it in a "
                         "Compute after this node.");
    const auto found = groupValues_.find(signatureOf(syntax, input_));
    const size_t known = found == groupValues_.end() ? ofGroups_.size() : found->second;
    if (found == groupValues_.end() && !aggregateCalledBy(syntax, context_.functions)) {
        for (Syntax& child : syntax.children)
            addCalls(child, text, errorContext);
        return;
    }
    if (found == groupValues_.end())
        addCall(syntax, text, errorContext);
    syntax = syntax.replacedBy(Syntax::Kind::Column, ofGroups_[known].name);
}

void AggregateBinder::addCall(const Syntax& call, std::string_view text, const std::string& errorContext) {
    const AggregateCall bound = bindAggregateCall(call, text, input_, context_);
    AggregatePlan::Call& planned = plan_.calls.emplace_back(
        AggregatePlan::Call{bound.aggregator, plan_.cells.size(), bound.arguments.size(), {}, errorContext});
    for (const ExpressionPtr& argument : bound.arguments)
        plan_.cells.push_back({argument, errorContext, {}, bound.name});
    if (bound.distinctBy) {
        const bool isArgument = bound.distinctBy == bound.arguments.front();
        planned.distinctBy = isArgument ? planned.firstArgument : plan_.cells.size();
        if (!isArgument)
            plan_.cells.push_back({bound.distinctBy, errorContext, {}, bound.name});
    }
    groupValues_.emplace(signatureOf(call, input_), ofGroups_.size());
    ofGroups_.push_back({fmt::format("{}(…) {}", call.text, plan_.calls.size()), bound.aggregator.result});
}

ExpressionPtr AggregateBinder::compile(const Syntax& syntax, std::string_view text,
                                       std::optional<Type> wanted) const {
    try {
        return compileExpression(syntax, text, ofGroups_, context_, wanted);
    } catch (const ExpressionError& error) {
        checkNames(syntax, text, error.offset);
        throw;
    }
}

/// Says more than the checker could, if the fault at `offset` is a name.
void AggregateBinder::checkNames(const Syntax& syntax, std::string_view text, size_t offset) const {
    if (syntax.kind == Syntax::Kind::Column && syntax.offset == offset &&
        !findColumn(ofGroups_, syntax.text)) {
        if (findColumn(input_, syntax.text)) {
            refuseExpression(
                text, syntax.offset, syntax.size,
                fmt::format("A group has many values of {0}. Group by it, or say which is meant, as "
                            "in SUM({0}) or FIRST({0}).",
                            quoteName(syntax.text)));
        }
        // Lets the checker name the nearest column of the input.
        compileExpression(syntax, text, input_, context_);
    }
    for (const Syntax& child : syntax.children)
        checkNames(child, text, offset);
}

}
