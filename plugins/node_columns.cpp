#include "plugins/node_columns.h"

#include "expressions/column_sets.h"
#include "expressions/expression_setting.h"
#include "runtime/plan/plan.h"
#include "runtime/text/ascii.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

Schema firstInputOf(const BindContext& node) {
    const std::vector<Port>& inputs = node.planned().type->inputs;
    return inputs.empty() ? Schema() : node.input(inputs.front().name);
}

}

void NodeArguments::addSetting(const BindContext& node, const std::string& key,
                               const std::function<std::optional<Type>(size_t)>& typeAt) {
    const Settings& settings = node.planned().type->settings;
    const auto setting = std::ranges::find(settings, key, &Setting::key);
    const bool isList = setting != settings.end() && setting->kind == SettingKind::List;
    const SettingKind kind = isList                      ? setting->parts.front().kind
                             : setting != settings.end() ? setting->kind
                                                         : SettingKind::Text;
    if (kind != SettingKind::Column && kind != SettingKind::Expression)
        throw FlowError("its plugin takes values from {}, which it does not declare as a column or an "
                        "expression. Correct the plugin.",
                        inQuotes(key));

    const std::vector<Json> values = isList ? node[key].items() : std::vector(1, node[key]);
    for (size_t i = 0; i < values.size(); ++i) {
        const std::string place = isList ? fmt::format("{}[{}]", key, i) : key;
        if (isColumnSet(values[i])) {
            const Schema input = firstInputOf(node);
            inSetting(place, [&] {
                for (const size_t column : columnsIn(values[i], input))
                    addColumn(node, input[column].name, typeAt(expressions_.size()));
            });
            continue;
        }
        const std::optional<Type> type = typeAt(expressions_.size());
        const std::string& text = values[i].text();
        if (kind == SettingKind::Column && !text.empty()) {
            inSetting(place, [&] { addColumn(node, text, type); });
        } else {
            expressions_.push_back(
                compileSetting(node, place, text.empty() ? "NULL" : text, firstInputOf(node), type));
            names_.push_back(text.empty() ? key : text);
        }
    }
}

void NodeArguments::addColumn(const BindContext& node, const std::string& name, std::optional<Type> type) {
    const Schema input = firstInputOf(node);
    const Field& field = input[requireColumn(input, name)];
    expressions_.push_back(compileExpression(quoteName(field.name), input, expressionContextOf(node), type));
    names_.push_back(field.name);
}

Schema NodeArguments::schema() const {
    std::vector<std::string> names = names_;
    makeNamesUnique(names);
    Schema schema;
    for (size_t i = 0; i < names.size(); ++i)
        schema.push_back({names[i], expressions_[i]->type()});
    return schema;
}

std::vector<size_t> NodeArguments::columnsUsed() const {
    std::vector<size_t> used;
    for (const ExpressionPtr& expression : expressions_)
        std::ranges::copy(expression->columnsUsed(), std::back_inserter(used));
    return used;
}

Batch NodeArguments::evaluate(const Batch& rows, RowErrors& errors) const {
    Batch values{{}, rows.rows, rows.numbers};
    for (const ExpressionPtr& expression : expressions_)
        values.columns.push_back(expression->evaluate(rows, errors));
    return values;
}

ExtendedRows::ExtendedRows(BindContext& node, std::string_view port, const Schema& added,
                           const std::vector<size_t>& used) {
    Schema columns = firstInputOf(node);
    const size_t own = columns.size();
    std::vector<std::string> overwritten;
    for (const Field& field : added) {
        const size_t position = std::ranges::find(columns, field.name, &Field::name) - columns.begin();
        // A name that is added twice goes last again, where `setOutput` refuses it.
        if (position >= own || std::ranges::count(positions_, position) > 0) {
            positions_.push_back(columns.size());
            columns.push_back(field);
            continue;
        }
        positions_.push_back(position);
        columns[position] = field;
        if (std::ranges::count(node.planned().overwritten, field.name) == 0) {
            node.overwrites(field.name);
            const bool isNamed =
                std::ranges::any_of(node.settings().members(), [&](const Json::Member& setting) {
                    return equalIgnoringAsciiCase(setting.value.text(), field.name);
                });
            if (isNamed || std::ranges::count(used, position) > 0)
                overwritten.push_back(inQuotes(field.name));
            else
                node.warn(
                    fmt::format("overwrites the input's column {} with its own. To keep both, rename that "
                                "one first; to drop it, use a Select.",
                                inQuotes(field.name)));
        }
    }
    if (!overwritten.empty())
        node.remark(fmt::format("overwrites {}", fmt::join(overwritten, ", ")));
    width_ = columns.size();
    node.setOutput(port, std::move(columns));
}

Lineage ExtendedRows::lineage() const {
    Lineage lineage = sameColumns(width_);
    for (const size_t position : positions_)
        lineage[position].reset();
    return lineage;
}

Batch ExtendedRows::apply(Batch rows, std::span<const ColumnPtr> added) const {
    rows.columns.resize(width_);
    for (size_t i = 0; i < positions_.size(); ++i)
        rows.columns[positions_[i]] = added[i];
    return rows;
}

}
