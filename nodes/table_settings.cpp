#include "nodes/table_settings.h"

namespace rowflow {

Setting connectionSetting(const std::string& key, std::string help) {
    return {.key = key,
            .kind = SettingKind::Connection,
            .label = "Connection",
            .help = std::move(help),
            .required = true};
}

Settings tableSettings(const std::string& connectionKey, std::string help, bool required) {
    return {
        {.key = "table",
         .kind = SettingKind::Table,
         .label = "Table",
         .help = std::move(help),
         .required = required,
         .scope = connectionKey},
        {.key = "schema", .label = "Schema", .help = "The schema that holds the table.", .advanced = true}};
}

Settings querySettings() {
    return {
        {.key = "query",
         .kind = SettingKind::Sql,
         .label = "Query",
         .help =
             "One statement that reads rows, in place of a table. Each `?` takes a value from `parameters`.",
         .advanced = true},
        {.key = "parameters",
         .kind = SettingKind::List,
         .label = "Query parameters",
         .help = "The values for the query's `?` marks, such as `${param:since}`.",
         .advanced = true,
         .parts = {{.kind = SettingKind::Scalar}}}};
}

TableRequest tableRequestOf(const Json& settings) {
    if (!settings["query"].text().empty() &&
        (settings["table"].isObject() || !settings["table"].text().empty()))
        throw SettingError(
            "query", Message::of("it stands in place of {}. Remove one of the two.", SettingKey{"table"}));
    return {settings["schema"].text(), settings["table"].text(), settings["query"].text(),
            settings["parameters"].items()};
}

TablePtr openTable(const Connection& connection, const TableRequest& request) {
    return inSetting(request.query.empty() ? "table" : "query", [&] { return connection.open(request); });
}

}
