#include "nodes/table_settings.h"

#include "runtime/flow/document.h"
#include "runtime/flow/references.h"
#include "runtime/text/ascii.h"
#include "runtime/text/utf8.h"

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

Setting sqlFileSetting(std::string_view key) {
    return {.key = "file",
            .kind = SettingKind::InputFile,
            .label = "SQL file",
            .help = fmt::format("A `.sql` file, in place of `{}`.", key),
            .advanced = true};
}

std::string sqlOf(const BindContext& node, const std::string& key) {
    const std::string& file = node.settings()["file"].text();
    if (file.empty())
        return node[key].text();
    if (!node[key].text().empty())
        throw SettingError("file",
                           Message::of("it stands in place of {}. Remove one of the two.", SettingKey{key}));
    return inSetting("file", [&] {
        std::string sql = readJsonText(file);
        if (firstInvalidUtf8(sql) || sql.find('\0') != std::string::npos || trimAscii(sql).empty())
            throw FlowError("{} is empty, or not UTF-8. Save the SQL in it as UTF-8.", file);
        node.references().refuseIn(
            sql, "Write a ? in its place, and list the reference in the node's \"parameters\".");
        return sql;
    });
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
