#include "runtime/lookups/lookup_map.h"

#include "runtime/text/utf8.h"

#include <utility>

namespace rowflow {
namespace {

std::string shownCell(const Column& column, size_t row) {
    return column.isNull(row) ? "NULL" : inQuotes(column.texts()[row]);
}

RowList rowsWithValue(const Column& column) {
    RowList rows;
    for (uint32_t row = 0; row < column.size(); ++row) {
        if (!column.isNull(row))
            rows.push_back(row);
    }
    return rows;
}

}

LookupMap::LookupMap(Batch entries, TextIndex index, bool injective)
    : entries_(std::move(entries)), index_(std::move(index)), keys_(entries_.columns[0]),
      values_(entries_.columns[1]), isInjective_(injective) {
    if (values_->hasNulls()) {
        const RowList rows = rowsWithValue(*values_);
        keys_ = take(*keys_, rows);
        values_ = take(*values_, rows);
    }
    if (!injective)
        return;
    const TextIndex byValue(values_, [this](uint32_t first, uint32_t again) {
        throw RunError(
            "it is not injective: the keys {} and {} both have the value {}. Remove \"injective\", "
            "or give each key its own value.",
            shownCell(*keys_, first), shownCell(*keys_, again), shownCell(*values_, first));
    });
}

std::string LookupMap::toJson() const {
    std::string json = "{";
    const Column& values = *entries_.columns[1];
    for (size_t row = 0; row < entries_.rows; ++row) {
        appendJsonString(json.append(row == 0 ? "" : ","), entries_.columns[0]->texts()[row]);
        json += ':';
        if (values.isNull(row))
            json += "null";
        else
            appendJsonString(json, values.texts()[row]);
    }
    json += '}';
    return json;
}

void LookupMap::Builder::Cells::add(std::optional<std::string_view> text) {
    ends.push_back(bytes.append(text.value_or("")).size());
    nulls.push_back(!text);
}

ColumnPtr LookupMap::Builder::Cells::finish() && {
    const auto memory = std::make_shared<const std::string>(std::move(bytes.append(textPadding, '\0')));
    auto column = makeColumn({Type::Text}, ends.size());
    column->hold(memory);
    for (size_t row = 0, start = 0; row < ends.size(); start = ends[row++]) {
        column->texts()[row] = {memory->data() + start, ends[row] - start};
        column->nulls()[row] = nulls[row];
    }
    return column;
}

void LookupMap::Builder::add(std::string_view key, std::optional<std::string_view> value) {
    if (keys_.ends.size() == mostEntries)
        throw RunError(
            "it has more than {} entries. Use a Lookup node, which fetches only the keys it needs.",
            mostEntries);
    keys_.add(key);
    values_.add(value);
}

LookupMapPtr LookupMap::Builder::finish(bool injective) && {
    const ColumnPtr keys = std::exchange(keys_, {}).finish();
    const ColumnPtr values = std::exchange(values_, {}).finish();
    RowList repeats;
    const auto repeated = [&](uint32_t first, uint32_t again) {
        if (values->isNull(first) != values->isNull(again) ||
            values->texts()[first] != values->texts()[again])
            throw RunError(
                "the key {} has two values, {} and {}. Remove one, or leave it out with \"filter\".",
                shownCell(*keys, first), shownCell(*values, first), shownCell(*values, again));
        repeats.push_back(again);
    };
    TextIndex index(keys, repeated);
    Batch entries{without({{keys, values}, keys->size()}, repeats).columns, keys->size() - repeats.size()};
    if (!repeats.empty())
        index = TextIndex(entries.columns[0], repeated);
    return LookupMapPtr(new LookupMap(std::move(entries), std::move(index), injective));
}

LookupMapPtr lookupMapOf(const Json& object, bool injective) {
    if (!object.isObject())
        throw FlowError("it must be a JSON object from keys to values, such as {{\"FR\": \"France\"}}.");
    try {
        LookupMap::Builder builder;
        for (const auto& [key, value] : object.members()) {
            if (value.isArray() || value.isObject())
                throw FlowError("the value of {} must be a text, not a list or an object.", inQuotes(key));
            builder.add(key, value.isNull() ? std::nullopt : std::optional<std::string_view>(value.text()));
        }
        return std::move(builder).finish(injective);
    } catch (const RunError& error) {
        throw FlowError("{}", error.what());
    }
}

}
