#include "nodes/write/text_template.h"

#include "expressions/expression_setting.h"
#include "runtime/columns/convert.h"
#include "runtime/text/ascii.h"

namespace rowflow {
namespace {

size_t endOfMark(std::string_view text, size_t start) {
    char quote = 0;
    for (size_t at = start; at < text.size(); ++at) {
        if (text[at] == quote)
            quote = 0;
        else if (quote == 0 && (text[at] == '\'' || text[at] == '"'))
            quote = text[at];
        else if (quote == 0 && text.substr(at).starts_with("}}"))
            return at;
    }
    throw FlowError("a \"{{{{\" is never closed. End its expression with \"}}}}\".");
}

}

bool TextTemplate::hasMarks(const BindContext& node, const std::string& key) {
    return node.planned().config[key].text().find("{{") != std::string::npos;
}

TextTemplate::TextTemplate(const BindContext& node, const std::string& key) : key_(key) {
    References references = node.references();
    const bool isFile =
        std::ranges::find(node.planned().type->settings, key, &Setting::key)->kind == SettingKind::OutputFile;
    inSetting(key, [&] {
        for (std::string_view text = node.planned().config[key].text();;) {
            const size_t open = std::min(text.find("{{"), text.size());
            // With a letter in place of the rest, an empty start is a path too.
            const std::string literal = std::string(text.substr(0, open)) + 'x';
            literals_.push_back(isFile && literals_.empty()
                                    ? references.expandPath(literal, references.environment().folder)
                                    : references.expand(literal));
            literals_.back().pop_back();
            if (open == text.size())
                return;
            const size_t close = endOfMark(text, open + 2);
            const std::string& expression =
                texts_.emplace_back(trimAscii(text.substr(open + 2, close - open - 2)));
            references.refuseIn(expression, "Write PARAM('name').");
            expressions_.push_back(compileSetting(node, key, expression, node.input()));
            text.remove_prefix(close + 2);
        }
    });
}

std::vector<ColumnPtr> TextTemplate::evaluate(const Batch& rows, RowErrors& errors) const {
    std::vector<ColumnPtr> values;
    for (const ExpressionPtr& expression : expressions_) {
        const std::string& text = texts_[values.size()];
        const Column& cells = *values.emplace_back(asText(expression->evaluate(rows, errors)));
        for (size_t row = 0; row < rows.rows; ++row) {
            if (cells.isNull(row) || cells.texts()[row].empty())
                errors.add(row, fmt::format("{{{{{0}}}}} in \"{1}\" is {2}, which names nothing. Write "
                                            "{{{{COALESCE(NULLIF({0}, ''), 'none')}}}}, "
                                            "or filter such rows out.",
                                            text, key_, cells.isNull(row) ? "NULL" : "empty"));
        }
    }
    return values;
}

}
