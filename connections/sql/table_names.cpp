#include "connections/sql/table_names.h"

#include "runtime/flow/settings.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <algorithm>
#include <functional>

namespace rowflow {

TableNames::TableNames(std::vector<TableName> tables) : tables_(std::move(tables)) {
    std::ranges::sort(tables_);
    std::stable_partition(tables_.begin(), tables_.end(), std::mem_fn(&TableName::isVisible));
}

std::vector<std::string> TableNames::schemas() const {
    std::set<std::string> schemas;
    for (const TableName& table : tables_)
        schemas.insert(table.schema);
    return {schemas.begin(), schemas.end()};
}

std::vector<std::string> TableNames::namesIn(const std::string& schema) const {
    std::vector<std::string> names;
    for (const TableName& table : tables_) {
        if (schema.empty())
            names.push_back(table.isVisible ? table.name : table.schema + '.' + table.name);
        else
            names.push_back(table.schema == schema ? table.name : "");
    }
    return names;
}

TableName TableNames::forNew(const std::string& schema, const std::string& table) const {
    const std::vector<std::string> known = schemas();
    if (!schema.empty()) {
        const std::optional<size_t> found = findName(schema, known);
        return {found ? known[*found] : schema, table};
    }
    const size_t dot = table.find('.');
    const auto found = dot == std::string::npos ? std::nullopt : findName(table.substr(0, dot), known);
    return found ? TableName{known[*found], table.substr(dot + 1)} : TableName{"", table};
}

std::optional<TableName> TableNames::find(const std::string& schema, const std::string& table) const {
    if (table.empty())
        return std::nullopt;
    std::optional<size_t> found = schema.empty() ? findName(table, listed()) : std::nullopt;
    if (const TableName wanted = forNew(schema, table);
        !found && !wanted.schema.empty() && !wanted.name.empty())
        found = findName(wanted.name, namesIn(wanted.schema));
    return found ? std::optional(tables_[*found]) : std::nullopt;
}

TableName TableNames::require(const std::string& schema, const std::string& table,
                              std::string_view server) const {
    if (const std::optional<TableName> found = find(schema, table))
        return *found;
    std::vector<std::string> names = namesIn(schema.empty() ? schema : forNew(schema, table).schema);
    std::erase(names, "");
    if (names.empty() && !schema.empty())
        throw SettingError("schema", fmt::format("{} has no schema {} with tables. {}", server,
                                                 inQuotes(schema), suggestName(schema, schemas())));
    if (table.empty())
        throw FlowError("name a table of {}, or give a \"query\". {}", server, suggestName(table, names));
    throw FlowError("{} has no table {}. {}", server, inQuotes(table), suggestName(table, names));
}

}
