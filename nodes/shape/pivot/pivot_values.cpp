#include "nodes/shape/pivot/pivot_values.h"

#include "algorithms/matching/group_keys.h"
#include "runtime/columns/convert.h"
#include "runtime/columns/sort_keys.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

/// A column's name cannot tell the JSON string "1" from the number.
Keys keysOf(const ColumnPtr& cells) {
    return groupKeys(std::array{cells->type().type == Type::Json ? asText(cells) : cells}, cells->size());
}

}

ColumnPtr PivotValues::cellsOf(const Json& texts, RowErrors& errors) const {
    const std::shared_ptr<Column> cells = makeColumn({Type::Text}, texts.items().size());
    for (size_t row = 0; const Json& text : texts.items()) {
        cells->setText(row, text.text());
        cells->nulls()[row++] = text.isNull();
    }
    if (type_.storage() == Type::Text)
        return relabel(*cells, type_);
    return relabel(*(type_.type == Type::Json ? asJson(cells) : convert(cells, type_.type, errors, name_)),
                   type_);
}

void PivotValues::addListed(const Json& values) {
    RowErrors errors;
    const ColumnPtr cells = cellsOf(values, errors);
    if (!errors.empty())
        throw FlowError("{}", errors.inRowOrder().front().message);
    const Keys keys = keysOf(cells);
    for (size_t row = 0; row < cells->size(); ++row) {
        if (!numbers_.emplace(keys.bytes->texts()[row], values_.size()).second)
            throw FlowError("it has the value {} twice. Remove one.", describeRow({&cells, 1}, row));
        values_.push_back({values.items()[row], -1});
    }
}

RowList PivotValues::add(const ColumnPtr& cells, const int64_t* positions) {
    const Keys keys = keysOf(cells);
    const ColumnPtr texts = asText(cells);
    RowList numbers(cells->size());
    const std::lock_guard lock(mutex_);
    for (size_t row = 0; row < numbers.size(); ++row) {
        const std::string_view key = keys.bytes->texts()[row];
        auto found = numbers_.find(key);
        if (found == numbers_.end()) {
            found = numbers_.emplace(key, values_.size()).first;
            values_.push_back({{}, INT64_MAX});
        }
        Value& value = values_[numbers[row] = found->second];
        if (positions[row] < value.position) {
            value.position = positions[row];
            value.text = texts->isNull(row) ? Json() : Json(std::string(texts->texts()[row]));
        }
        const std::string_view spellings = keys.spellings ? keys.spellings->texts()[row] : std::string_view();
        if (!value.spellings)
            value.spellings = spellings;
        else if (*value.spellings != spellings)
            spellings_.compare(*value.spellings, spellings);
    }
    return numbers;
}

void PivotValues::refuseOthers(const ColumnPtr& cells, RowErrors& errors) const {
    const Keys keys = keysOf(cells);
    for (size_t row = 0; row < cells->size(); ++row) {
        if (!numbers_.contains(keys.bytes->texts()[row]))
            errors.add(
                row,
                fmt::format("{} in {} is not among the \"values\". Add it there, or filter such rows out.",
                            describeRow({&cells, 1}, row), inQuotes(name_)));
    }
}

void PivotValues::checkSpellings() const {
    if (const std::optional<SpellingClash>& clash = spellings_.clash())
        throw RunError("{}", clash->message(name_));
}

Json PivotValues::texts(const RowList& numbers) const {
    Json list = Json::array();
    for (const uint32_t number : numbers)
        list.items().push_back(values_[number].text);
    return list;
}

RowList PivotValues::ascending() const {
    RowList numbers = allRows(values_.size());
    RowErrors strays = RowErrors::withoutMessages();
    const ColumnPtr cells = cellsOf(texts(numbers), strays);
    const ColumnPtr spelled = asText(cells);
    const ColumnPtr values =
        isStoredAsView(type_.type)
            ? relabel(*spelled, {.spelling = type_.spelling, .sample = {.looksOrdered = true}})
            : convert(cells, type_.type, strays);
    const ColumnPtr ranks =
        sortKeys(std::array{SortTerm{values}, SortTerm{relabel(*spelled, {Type::Text})}}, numbers.size());
    std::ranges::sort(numbers, {}, [&](uint32_t number) { return ranks->texts()[number]; });
    return numbers;
}

}
