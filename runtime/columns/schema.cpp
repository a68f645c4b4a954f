#include "runtime/columns/schema.h"

#include "runtime/columns/column_index.h"
#include "runtime/diagnostics/errors.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {

std::vector<std::string> namesOf(const Schema& schema) {
    std::vector<std::string> names;
    names.reserve(schema.size());
    for (const Field& field : schema)
        names.push_back(field.name);
    return names;
}

std::vector<ColumnType> typesOf(const Schema& schema) {
    std::vector<ColumnType> types;
    types.reserve(schema.size());
    for (const Field& field : schema)
        types.push_back(field.type);
    return types;
}

std::optional<size_t> findColumn(const Schema& schema, std::string_view name) {
    if (ColumnIndex* index = ColumnIndex::of(schema))
        return index->find(name);
    if (const auto exact = std::ranges::find(schema, name, &Field::name); exact != schema.end())
        return exact - schema.begin();
    return findName(name, namesOf(schema));
}

void refuseColumn(const Schema& schema, std::string_view name, std::string_view lead) {
    const std::vector<std::string> names = namesOf(schema);
    throw FlowError(
        Message(fmt::format("{} no column {}.", lead, inQuotes(name)),
                nearestName(name, names) ? Message::Code::MisspelledColumn : Message::Code::MissingColumn,
                suggestName(name, names)));
}

size_t requireColumn(const Schema& schema, std::string_view name, std::string_view owner) {
    if (const auto found = findColumn(schema, name))
        return *found;
    refuseColumn(schema, name, fmt::format("{} has", owner));
}

}
