#include "nodes/matching/orderable.h"

#include "runtime/columns/convert.h"
#include "runtime/text/utf8.h"
#include "runtime/values/number_text.h"
#include "runtime/values/time_text.h"

namespace rowflow {
namespace {

class OrderableExpression : public Expression {
public:
    OrderableExpression(ExpressionPtr cells, std::string name)
        : cells_(std::move(cells)), name_(std::move(name)), type_{cells_->type().type} {}

    const ColumnType& type() const override { return type_; }
    std::optional<size_t> plainColumn() const override { return std::nullopt; }
    std::vector<size_t> columnsUsed() const override { return cells_->columnsUsed(); }
    bool usesContext() const override { return cells_->usesContext(); }

    ColumnPtr evaluate(const Batch& batch, RowErrors& errors) const override {
        const ColumnPtr cells = cells_->evaluate(batch, errors);
        const bool isOfNoKnownType = type_.type == Type::Text && cells->type().form == Form::Guessed;
        for (size_t row = 0; isOfNoKnownType && row < batch.rows; ++row) {
            const std::string_view cell = cells->texts()[row];
            if (Decimal number{}; !cells->isNull(row) && (parseDecimal(cell, {'.', true}, number) ||
                                                          parseDecimal(cell, {',', true}, number) ||
                                                          parseTime(cell, {}) || isAmbiguousDate(cell))) {
                errors.add(row, fmt::format("{} has no value in its first rows, so how to order {} is "
                                            "unknown. Give its type with \"types\" on the reader.",
                                            inQuotes(name_), inQuotes(cell)));
            }
        }
        return convert(cells, type_.type, errors, name_);
    }

private:
    ExpressionPtr cells_;
    std::string name_;
    ColumnType type_;
};

}

ExpressionPtr orderable(ExpressionPtr expression, std::string name) {
    if (expression->type().form == Form::Value)
        return expression;
    return std::make_shared<OrderableExpression>(std::move(expression), std::move(name));
}

void JsonMixture::add(const Column& values) {
    if (values.type().type != Type::Json)
        return;
    const auto keepLeast = [](auto& least, std::string_view json) {
        if (!json.empty() && (least.empty() || json < least))
            least = json;
    };
    std::string_view number;
    std::string_view other;
    for (size_t row = 0; row < values.size(); ++row) {
        if (const std::string_view json = values.texts()[row]; !values.isNull(row))
            keepLeast(isJsonNumber(json) ? number : other, json);
    }
    const std::lock_guard lock(mutex_);
    keepLeast(number_, number);
    keepLeast(other_, other);
}

void JsonMixture::check(std::string_view name) const {
    const std::lock_guard lock(mutex_);
    if (!number_.empty() && !other_.empty())
        throw RunError("{}: {}", inQuotes(name), whyNotOrdered(number_, other_));
}

std::string whyNotOrdered(std::string_view number, std::string_view other) {
    constexpr size_t mostShown = 60;
    return fmt::format("it has both numbers, such as {}, and other values, such as {}. Say how to order "
                       "them, with CAST(… AS decimal) or CAST(… AS text).",
                       number, other.size() > mostShown ? inQuotes(other) : std::string(other));
}

}
