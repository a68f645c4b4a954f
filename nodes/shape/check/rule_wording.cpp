#include "nodes/shape/check/rule_wording.h"

#include "runtime/columns/convert.h"
#include "runtime/text/ascii.h"

#include <algorithm>
#include <map>

namespace rowflow {
namespace {

using Kind = Syntax::Kind;

void addOperandsOfAnd(const Syntax& condition, std::vector<const Syntax*>& operands) {
    if (condition.kind != Kind::Operator || condition.text != "AND")
        return operands.push_back(&condition);
    for (const Syntax& operand : condition.children)
        addOperandsOfAnd(operand, operands);
}

void addColumnsIn(const Syntax& syntax, std::vector<const Syntax*>& columns) {
    if (syntax.kind == Kind::Column || syntax.kind == Kind::Member)
        return columns.push_back(&syntax);
    for (const Syntax& child : syntax.children)
        addColumnsIn(child, columns);
}

std::string labelOf(const Syntax& syntax, std::string_view text) {
    const std::string_view written = syntax.end > syntax.begin ? syntax.textIn(text) : syntax.text;
    return equalIgnoringAsciiCase(written, "COUNT(*)") ? "rows" : std::string(written);
}

/// A cell of a file is shown as it is written there, and a computed number in groups of three digits.
std::string shown(const ColumnPtr& cells, size_t row) {
    const ColumnType& type = cells->type();
    if (cells->isNull(row) || !isNumber(type.type))
        return describeRow({&cells, 1}, row);
    std::string number = spell(*cells, row);
    const size_t first = number.starts_with('-') ? 1 : 0;
    size_t end = std::min(number.find_first_not_of("0123456789", first), number.size());
    while (type.encoding == Encoding::Value && end > first + 3)
        number.insert(end -= 3, 1, ',');
    return number;
}

}

RuleWording::RuleWording(const Syntax& condition, std::string_view text, const Compile& compile) {
    static const std::map<std::string_view, std::string_view> comparisons{
        {"=", ""},           {"<>", "anything but "}, {"<", "less than "}, {"<=", "at most "},
        {">", "more than "}, {">=", "at least "},     {"BETWEEN", "from "}};
    std::vector<const Syntax*> operands;
    addOperandsOfAnd(condition, operands);
    for (const Syntax* operand : operands) {
        std::vector<Piece>& pieces = parts_.emplace_back(Part{compile(*operand, Type::Bool)}).pieces;
        const auto comparison =
            operand->kind == Kind::Operator ? comparisons.find(operand->text) : comparisons.end();
        if (comparison != comparisons.end() &&
            !compile(operand->children.front(), {})->columnsUsed().empty()) {
            pieces.push_back(
                {labelOf(operand->children.front(), text) + " is ", compile(operand->children.front(), {})});
            for (const Syntax& side : std::span(operand->children).subspan(1)) {
                const ExpressionPtr value = compile(side, {});
                pieces.push_back(
                    {(pieces.size() == 1 ? fmt::format(", and the rule wants {}", comparison->second)
                                         : " to ") +
                         (value->columnsUsed().empty() ? "" : labelOf(side, text) + " = "),
                     value});
            }
            continue;
        }
        std::vector<const Syntax*> columns;
        addColumnsIn(*operand, columns);
        std::vector<std::string> labels;
        for (const Syntax* column : columns) {
            if (std::string label = labelOf(*column, text); std::ranges::count(labels, label) == 0)
                pieces.push_back(
                    {(pieces.empty() ? "" : ", ") + labels.emplace_back(std::move(label)) + " is ",
                     compile(*column, {})});
        }
        pieces.push_back(
            {fmt::format("{}the rule wants {}", pieces.empty() ? "" : ", and ", labelOf(*operand, text))});
    }
}

std::vector<std::string> RuleWording::reasonsFor(const Batch& rows) const {
    std::vector<std::string> reasons(rows.rows);
    for (const Part& part : parts_) {
        RowErrors ignored;
        const ColumnPtr truth = part.truth->evaluate(rows, ignored);
        RowList broken;
        for (uint32_t row = 0; row < rows.rows; ++row) {
            if (reasons[row].empty() && !truth->values<bool>()[row])
                broken.push_back(row);
        }
        for (size_t index = 0; index < part.pieces.size() && !broken.empty(); ++index) {
            const auto& [words, value] = part.pieces[index];
            const ColumnPtr cells = value ? value->evaluate(rows, ignored) : nullptr;
            for (const uint32_t row : broken)
                reasons[row] += words + (cells ? shown(cells, row) : "");
        }
    }
    return reasons;
}

}
