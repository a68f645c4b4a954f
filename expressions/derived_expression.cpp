#include "expressions/derived_expression.h"

#include "expressions/syntax/syntax.h"

#include <algorithm>

namespace rowflow {
namespace {

class DerivedExpression : public Expression {
public:
    DerivedExpression(ColumnType type, std::vector<size_t> used, Derivation derive)
        : type_(std::move(type)), used_(std::move(used)), derive_(std::move(derive)) {}

    const ColumnType& type() const override { return type_; }
    ColumnPtr evaluate(const Batch& batch, RowErrors& errors) const override {
        return derive_(batch, errors);
    }
    std::optional<size_t> plainColumn() const override { return std::nullopt; }
    std::vector<size_t> columnsUsed() const override { return used_; }
    bool usesContext() const override { return true; }

private:
    ColumnType type_;
    std::vector<size_t> used_;
    Derivation derive_;
};

bool namesColumn(const Syntax& syntax) {
    return syntax.kind == Syntax::Kind::Column || std::ranges::any_of(syntax.children, namesColumn);
}

}

ExpressionPtr derivedExpression(const ColumnType& type, std::vector<size_t> used, Derivation derive) {
    std::ranges::sort(used);
    used.erase(std::unique(used.begin(), used.end()), used.end());
    return std::make_shared<DerivedExpression>(type, std::move(used), std::move(derive));
}

std::vector<size_t> columnsUsedBy(std::span<const ExpressionPtr> expressions) {
    std::vector<size_t> used;
    for (const ExpressionPtr& expression : expressions)
        std::ranges::copy(expression->columnsUsed(), std::back_inserter(used));
    return used;
}

ColumnPtr constantOf(const Syntax& syntax, std::string_view text, const ExpressionContext& context,
                     std::optional<Type> wanted, std::string_view what) {
    const auto refuse = [&](const std::string& problem) {
        refuseExpression(text, syntax.offset, syntax.size, problem);
    };
    if (namesColumn(syntax))
        refuse(fmt::format("{} must be the same for all rows, so it cannot use a column.", what));
    RowErrors errors;
    ColumnPtr cell = compileExpression(syntax, text, {}, context, wanted)->evaluate({{}, 1}, errors);
    if (!errors.empty())
        refuse(fmt::format("{} has no value: {}", what, errors.inRowOrder().front().message));
    if (cell->isNull(0))
        refuse(fmt::format("{} cannot be NULL.", what));
    return cell;
}

}
