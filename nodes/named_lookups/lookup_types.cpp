#include "nodes/named_lookups/lookup_types.h"

#include "connections/formats/json/json_table.h"
#include "connections/http/http_settings.h"
#include "connections/kafka/kafka_type.h"
#include "nodes/named_lookups/kafka_lookup.h"
#include "nodes/named_lookups/served_tier.h"
#include "nodes/named_lookups/table_lookup.h"
#include "nodes/table_settings.h"

#include <condition_variable>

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

/// The old content stays in use through a few failures, but not for ever.
void pollTable(const Json& settings, FlowResources& flow, const LiveLookup::Publish& publish,
               const std::stop_token& stop) {
    constexpr int mostFailures = 5;
    const std::chrono::milliseconds interval(settings["pollMs"].toInt());
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    for (int failures = 0;
         !never.wait_for(lock, stop, failures > 0 ? std::chrono::seconds(failures) : interval,
                         [&] { return stop.stop_requested(); });) {
        try {
            publish(loadTableLookup(settings, flow, SqlUse::Allowed).map);
            failures = 0;
        } catch (const Error&) {
            if (++failures > mostFailures)
                throw;
        }
    }
}

NamedLookup loadPolledTable(const Json& settings, FlowResources& flow) {
    NamedLookup lookup = loadTableLookup(settings, flow, SqlUse::Allowed);
    if (settings["pollMs"].toInt() > 0) {
        lookup.live = std::make_shared<LiveLookup>(lookup.map,
                                                   [settings, &flow](const auto& publish, const auto& stop) {
                                                       pollTable(settings, flow, publish, stop);
                                                   });
    }
    return lookup;
}

LookupType kafkaLookupType() {
    return {"kafka",
            "Kafka topic",
            "The last payload of each key in a topic. A stream keeps it current.",
            {connectionSetting("connectionId", "The `kafka` connection."),
             topicSetting("A message with a null payload deletes its key.", true), injectiveSetting()},
            loadKafkaLookup};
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
                      .help = "For `flowrun serve` and for a stream. 0 loads it once, as any other run does.",
                      .advanced = true,
                      .minimum = 0,
                      .maximum = 366.0 * 86'400'000}},
        loadPolledTable};
}

}

void registerBuiltinLookups(Registry& registry) {
    registry.add(mapLookupType());
    registry.add(tableLookupType());
    registry.add(kafkaLookupType());
    registry.lookupServer = lookupServerType();
}

}
