#include "nodes/named/lookup_types.h"

#include "connections/http/http_settings.h"
#include "connections/json/json_table.h"
#include "nodes/named/served_tier.h"
#include "nodes/named/table_lookup.h"
#include "nodes/table_settings.h"

namespace rowflow {
namespace {

Setting injectiveSetting() {
    return {.key = "injective",
            .kind = SettingKind::Bool,
            .label = "No two keys have the same value",
            .help = "Checked when it loads. Grouping by it then looks up once for each group.",
            .defaultValue = false};
}

LookupType mapLookupType() {
    return {"map",
            "Map",
            "Keys and values typed into the flow.",
            {{.key = "map",
              .kind = SettingKind::Map,
              .label = "Entries",
              .help = "Each key with its value.",
              .defaultValue = Json::object(),
              .parts = {{.kind = SettingKind::Scalar}}},
             injectiveSetting()},
            [](const Json& settings, FlowResources&) {
                return NamedLookup{lookupMapOf(settings["map"], settings["injective"].isTrue()), "the flow"};
            }};
}

Setting entryColumnSetting(std::string key, std::string label, std::string help) {
    return {.key = std::move(key),
            .kind = SettingKind::Column,
            .label = std::move(label),
            .help = std::move(help),
            .scope = "table"};
}

LookupType tableLookupType() {
    Settings forApis{recordPathSetting(), pagingSetting()};
    for (Setting& setting : forApis)
        setting.forConnections = {"http"};
    return {
        "table", "Table", "Two columns of a database table, a file or a URL.",
        Settings{connectionSetting("connectionId", "A database, a file or a web service.")} +
            tableSettings("connectionId", "The table; on an `http` connection, the path. A file needs none.",
                          false) +
            Settings{entryColumnSetting("keyColumn", "Key column",
                                        "Leave out both columns for one JSON object of keys and values."),
                     entryColumnSetting("valueColumn", "Value column", "What `LOOKUP` gives."),
                     {.key = "filter",
                      .kind = SettingKind::Sql,
                      .label = "Filter",
                      .help = "Keeps only the rows that meet it: SQL for a database, else an expression."},
                     injectiveSetting()} +
            forApis + querySettings() +
            Settings{{.key = "pollMs",
                      .kind = SettingKind::Integer,
                      .label = "Reload every (ms)",
                      .help = "For `flowrun serve`, where 0 loads it once. A run always loads it once.",
                      .advanced = true,
                      .minimum = 0,
                      .maximum = 366.0 * 86'400'000}},
        [](const Json& settings, FlowResources& flow) {
            return loadTableLookup(settings, flow, SqlUse::Allowed);
        }};
}

}

void registerBuiltinLookups(Registry& registry) {
    registry.add(mapLookupType());
    registry.add(tableLookupType());
    registry.lookupServer = lookupServerType();
}

}
