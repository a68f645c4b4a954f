#include "algorithms/matching/orderable.h"

#include "expressions/aggregates/choices.h"
#include "runtime/columns/convert.h"
#include "runtime/text/utf8.h"
#include "runtime/values/looks.h"
#include "runtime/values/number_text.h"
#include "runtime/values/time_text.h"

#include <algorithm>

namespace rowflow {
namespace {

bool readsAsValue(std::string_view cell) {
    return lookOf(cell, {}).kind != Look::Text;
}

/// Numbers and times sort by their text if all have the same count of digits before their first mark, as
/// postcodes and ISO dates do. Gives that count, or 0 for a spelling that never does.
size_t sortableWidth(std::string_view value) {
    const size_t digits = std::min(value.find_first_not_of("0123456789"), value.size());
    const std::string_view rest = value.substr(digits);
    const bool isPlainNumber = rest.find_first_not_of("0123456789", 1) == std::string_view::npos;
    const bool isIsoDate = digits == 4 && rest.size() >= 6 && rest[0] == rest[3] && isDigit(rest[5]);
    return (isPlainNumber && (rest.empty() || rest[0] == '.')) || isIsoDate ? digits : 0;
}

class OrderableExpression : public Expression {
public:
    OrderableExpression(ExpressionPtr cells, std::string name)
        : cells_(std::move(cells)), name_(std::move(name)),
          type_(cells_->type().sample.looksOrdered ? cells_->type() : ColumnType{cells_->type().type}) {}

    const ColumnType& type() const override { return type_; }
    std::optional<size_t> plainColumn() const override { return std::nullopt; }
    std::vector<size_t> columnsUsed() const override { return cells_->columnsUsed(); }
    bool usesContext() const override { return cells_->usesContext(); }

    ColumnPtr evaluate(const Batch& batch, RowErrors& errors) const override {
        const ColumnPtr cells = cells_->evaluate(batch, errors);
        if (type_.sample.looksOrdered)
            return orderedByLooks(*cells, type_.spelling, name_, errors);
        if (isTextUnasked(cells_->type()))
            refuseValuesAsText(*cells, name_, errors);
        return convert(cells, type_.type, errors, name_);
    }

private:
    ExpressionPtr cells_;
    std::string name_;
    ColumnType type_;
};

}

bool isTextUnasked(const ColumnType& type) {
    return type.isUnknown();
}

void refuseValuesAsText(const Column& cells, std::string_view name, RowErrors& errors) {
    for (size_t row = 0; row < cells.size(); ++row) {
        if (const std::string_view cell = cells.texts()[row]; !cells.isNull(row) && readsAsValue(cell)) {
            errors.add(row, fmt::format("{} has no value in its first rows, so how to order {} is "
                                        "unknown. Give its type with \"types\" on the reader.",
                                        inQuotes(name), inQuotes(cell)));
        }
    }
}

ColumnPtr orderedByLooks(const Column& text, const Spelling& spelling, std::string_view name,
                         RowErrors& errors) {
    for (size_t row = 0; row < text.size(); ++row) {
        if (const std::string_view cell = text.texts()[row];
            !text.isNull(row) && lookOf(cell, spelling).kind == Look::Doubtful)
            errors.add(row, fmt::format("in {}, {}", inQuotes(name), whyDoubtful(cell)));
    }
    return relabel(text, {.spelling = spelling, .sample = {.looksOrdered = true}});
}

ExpressionPtr orderable(ExpressionPtr expression, std::string name) {
    if (expression->type().encoding == Encoding::Value && !expression->type().sample.looksOrdered)
        return expression;
    return std::make_shared<OrderableExpression>(std::move(expression), std::move(name));
}

void JsonStrings::add(const Column& values) {
    if (values.type().type != Type::Json)
        return;
    int64_t lead = 0;
    std::string_view least;
    size_t leastWidth = SIZE_MAX;
    size_t mostWidth = 0;
    for (size_t row = 0; row < values.size(); ++row) {
        const std::string_view json = values.texts()[row];
        if (values.isNull(row) || !json.starts_with('"') || json.size() == 2)
            continue;
        const std::string_view text = json.substr(1, json.size() - 2);
        const bool isValue = readsAsValue(text);
        lead += isValue ? 1 : -1;
        if (!isValue)
            continue;
        least = least.empty() ? text : std::min(least, text);
        const size_t width = sortableWidth(text);
        leastWidth = std::min(leastWidth, width);
        mostWidth = std::max(mostWidth, width);
    }
    const std::lock_guard lock(mutex_);
    lead_ += lead;
    if (!least.empty() && (least_.empty() || least < least_))
        least_ = least;
    leastWidth_ = std::min(leastWidth_, leastWidth);
    mostWidth_ = std::max(mostWidth_, mostWidth);
}

void JsonStrings::check(std::string_view name) const {
    const std::lock_guard lock(mutex_);
    if (lead_ > 0 && (leastWidth_ == 0 || leastWidth_ != mostWidth_))
        throw RunError("{}: its strings are mostly numbers or times, such as {}. Say how to order them, with "
                       "CAST(… AS decimal), CAST(… AS timestamp) or CAST(… AS text).",
                       inQuotes(name), inQuotes(least_));
}

void JsonMixture::add(const Column& values) {
    if (values.type().type != Type::Json)
        return;
    strings_.add(values);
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
    strings_.check(name);
}

}
