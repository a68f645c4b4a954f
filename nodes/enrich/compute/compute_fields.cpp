#include "nodes/enrich/compute/compute_fields.h"

#include "expressions/column_sets.h"
#include "expressions/expression.h"
#include "expressions/syntax/lexer.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

namespace rowflow {
namespace {

/// Each takes a copy of all the columns before it, which only an editor's completion needs.
constexpr size_t mostFieldsWithOwnScope = 300;

std::string withThisAs(const std::string& expression, const std::string& column) {
    std::string text;
    size_t copied = 0;
    std::string_view previous;
    for (const Token& token : tokenize(expression)) {
        if (token.kind == Token::Kind::Word && equalIgnoringAsciiCase(token.text, "this") &&
            previous != ".") {
            text.append(expression, copied, token.offset - copied).append(quoteName(column));
            copied = token.offset + token.text.size();
        }
        previous = token.text;
    }
    return text.append(expression, copied);
}

}

ComputeField computeField(BindContext& node, size_t index, const Schema& columns) {
    const Json& settings = node["fields"].items()[index];
    const std::string place = fmt::format("fields[{}]", index);
    const std::string& name = settings["name"].text();
    const std::string& expression = settings["expression"].text();
    if (name.empty() && settings["columns"].items().empty())
        throw SettingError(place + ".name",
                           {"it needs a value.", Message::Code::MissingValue, "The column to set."});
    if (!name.empty() && !settings["columns"].items().empty())
        throw SettingError(place + ".name", Message::of("give either a {} or the {} to set, not both.",
                                                        SettingKey{"name"}, SettingKey{"columns"}));
    ComputeField field{place + ".expression"};
    const auto assign = [&](const std::string& column, std::string text) {
        field.assignments.push_back({column, std::move(text), fmt::format("field {}: ", inQuotes(column))});
    };
    const std::vector<size_t> listed = listedColumns(node, settings["columns"], place + ".columns", columns);
    for (const size_t column : listed)
        assign(columns[column].name, withThisAs(expression, columns[column].name));
    if (!name.empty())
        assign(name, expression);
    if (index < mostFieldsWithOwnScope) {
        node.offerColumns(place + ".columns", columns);
        Schema offered = columns;
        if (!listed.empty() && !findColumn(columns, "this"))
            offered.push_back({"this", columns[listed.front()].type});
        node.offerColumns(field.place, offered);
    }
    return field;
}

}
