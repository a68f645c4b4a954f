#include "nodes/enrich/fetched_fields.h"

#include "expressions/column_sets.h"
#include "runtime/columns/column_index.h"
#include "runtime/columns/convert.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

/// The default as a cell of `type`, which it may widen so that the default keeps its spelling.
ColumnPtr defaultCell(const Json& value, ColumnType& type) {
    RowErrors errors;
    const std::string text = type.type == Type::Json ? value.compact() : value.text();
    const ColumnPtr cell = convert(textCell(text), type.type, errors);
    if (!errors.empty()) {
        throw FlowError("{} is not a valid {}, which is the field's type. Change the default, or set the "
                        "field's \"type\" to \"text\".",
                        inQuotes(text), typeName(type.type));
    }
    const bool whole = type.sample.isWhole && text.find_first_of(".eE") == std::string::npos;
    type = commonType(type, cell->type());
    type.sample.isWhole = whole;
    return widen(cell, type);
}

}

FetchedFields::FetchedFields(const Json& fields, const Schema& available, std::string_view owner,
                             bool lenient) {
    for (size_t column = 0; !fields.isArray() && column < available.size(); ++column) {
        columns_.push_back(column);
        schema_.push_back(available[column]);
        treatments_.push_back({});
    }
    ColumnIndex index(available);
    std::set<std::string> names;
    const Json listed = withSetsSpelledOut(fields, available);
    for (const Json& field : listed.items()) {
        const std::string place = fmt::format("fields[{}]", columns_.size());
        columns_.push_back(inSetting(
            place + ".column", [&] { return requireColumn(available, field["column"].text(), owner); }));
        Field& result = schema_.emplace_back(available[columns_.back()]);
        if (!field["as"].text().empty())
            result.name = field["as"].text();
        if (!names.insert(result.name).second)
            throw SettingError(place, fmt::format("two fields would be named {}. Rename one with \"as\".",
                                                  inQuotes(result.name)));
        Treatment& treatment = treatments_.emplace_back(
            Treatment{typeNamed(field["type"].text()),
                      field["lenient"].isNull() ? lenient : field["lenient"].isTrue()});
        if (treatment.type)
            result.type = {*treatment.type};
        if (!field["default"].isNull())
            treatment.fallback =
                inSetting(place + ".default", [&] { return defaultCell(field["default"], result.type); });
    }
}

void FetchedFields::append(Field field) {
    schema_.push_back(std::move(field));
    treatments_.push_back({});
}

bool FetchedFields::converts() const {
    return std::ranges::any_of(treatments_, [](const Treatment& each) { return each.type.has_value(); });
}

size_t FetchedFields::finish(std::vector<ColumnPtr>& fetched, std::span<const uint32_t> misses,
                             RowErrors& errors) const {
    size_t nulled = 0;
    for (size_t index = 0; index < treatments_.size(); ++index) {
        const Treatment& treatment = treatments_[index];
        ColumnPtr& column = fetched[index];
        if (treatment.type) {
            RowErrors unconverted;
            column = convert(column, *treatment.type, unconverted, schema_[index].name);
            if (treatment.lenient)
                nulled += unconverted.rows().size();
            else
                errors.addWithContext(unconverted, "the fetched value ");
        }
        if (treatment.fallback) {
            auto cells = relabel(*widen(column, schema_[index].type), schema_[index].type);
            scatter(*cells, *repeat(*treatment.fallback, misses.size()), misses);
            column = std::move(cells);
        }
    }
    return nulled;
}

Json withSetsSpelledOut(const Json& fields, const Schema& available) {
    if (std::ranges::none_of(fields.items(), isColumnSet))
        return fields;
    ColumnIndex index(available);
    ColumnSet isListed(available.size());
    for (const Json& field : fields.items()) {
        if (const std::optional<size_t> column =
                isColumnSet(field) ? std::nullopt : findColumn(available, field["column"].text()))
            isListed[*column] = true;
    }
    Json listed = Json::array();
    for (size_t at = 0; at < fields.items().size(); ++at) {
        const Json& field = fields.items()[at];
        if (!isColumnSet(field)) {
            listed.items().push_back(field);
            continue;
        }
        for (const size_t column :
             inSetting(fmt::format("fields[{}]", at), [&] { return columnsIn(field, available); })) {
            if (!isListed[column])
                listed.items().push_back(Json::object({{"column", available[column].name}}));
            isListed[column] = true;
        }
    }
    return listed;
}

Setting fieldsSetting(const std::string& scope, std::string help) {
    return {
        .key = "fields",
        .kind = SettingKind::List,
        .label = "Fields",
        .help = std::move(help),
        .parts = {
            {.kind = SettingKind::Record,
             .shorthand = "column",
             .parts =
                 {{.key = "column",
                   .kind = SettingKind::Column,
                   .label = "Column",
                   .help = "The column's name.",
                   .required = true,
                   .scope = scope},
                  {.key = "as", .label = "Rename to", .help = "Its new name."},
                  {.key = "type",
                   .kind = SettingKind::Choice,
                   .label = "Type",
                   .help =
                       "What to convert it to. A value that does not convert exactly is a `bad_value` row "
                       "error.",
                   .choices = columnTypeNames()},
                  {.key = "default",
                   .kind = SettingKind::Scalar,
                   .label = "Default",
                   .help = "Its value on a miss. It does not replace a NULL that was found."},
                  {.key = "lenient",
                   .kind = SettingKind::Bool,
                   .label = "Lenient",
                   .help = "Makes a value that does not convert NULL, and counts it, in place of an error. "
                           "That is the default for an API.",
                   .advanced = true}},
             .takesSets = true}}};
}

}
