#include "connections/kafka/kafka_type.h"

#include "connections/back_end_module.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {

bool isKafkaCredential(std::string_view property) {
    constexpr std::string_view marks[] = {"password", "secret", "key.pem", "oauthbearer.config", "jaas"};
    return std::ranges::any_of(marks,
                               [&](std::string_view mark) { return property.find(mark) != property.npos; });
}

ConnectionType kafkaConnectionType() {
    using enum SettingKind;
    return {
        "kafka",
        "Kafka",
        "An Apache Kafka cluster, whose topics carry JSON messages.",
        {{.key = "brokers",
          .label = "Brokers",
          .help = "One or more `host:port`, with commas between them.",
          .required = true},
         {.key = "user",
          .label = "User",
          .help = "Logs in with SASL PLAIN over TLS, unless `properties` choose otherwise."},
         {.key = "password", .kind = Secret, .label = "Password", .help = "The user's password."},
         {.key = "properties",
          .kind = Map,
          .label = "Properties",
          .help = "For librdkafka, such as `security.protocol`. Write a confidential value as "
                  "`${secret:NAME}`.",
          .advanced = true,
          .parts = {{.kind = Scalar}}},
         {.key = "timeoutMs",
          .kind = Integer,
          .label = "Timeout (ms)",
          .help = "How long to wait for the cluster's first answer, and for each later one outside a stream.",
          .defaultValue = 15'000,
          .advanced = true,
          .minimum = 1,
          .maximum = 3'600'000}},
        createdByModule("kafka")};
}

std::shared_ptr<const KafkaCluster> resolveKafka(const Json& settings, FlowResources& flow) {
    const std::string& id = settings["connectionId"].text();
    const Json own = inSetting("connectionId", [&] { return flow.connections.resolve(id).settings; });
    if (own["type"].text() != "kafka")
        throw SettingError("connectionId",
                           fmt::format("{} is a {} connection. Choose one of the type \"kafka\".",
                                       inQuotes(id), own["type"].text()));
    for (const Json::Member& property : own["properties"].members()) {
        if (isKafkaCredential(property.key))
            flow.references.markSecret(property.value.text());
    }
    // The resolved one may be wrapped.
    return std::static_pointer_cast<const KafkaCluster>(
        createdByModule("kafka")(own, flow.references.environment()));
}

Setting topicSetting(std::string help, bool required) {
    return {.key = "topic",
            .kind = SettingKind::Table,
            .label = "Topic",
            .help = std::move(help),
            .required = required,
            .scope = "connectionId"};
}

void readKafkaRanges(const KafkaCluster& cluster, std::vector<KafkaRange> ranges,
                     const std::function<void(const KafkaMessage&)>& visit) {
    std::erase_if(ranges, [](const KafkaRange& range) { return range.first >= range.end; });
    if (ranges.empty())
        return;
    for (const std::unique_ptr<KafkaReader> reader =
             cluster.read({.ranges = std::move(ranges), .toleratesLoss = true});
         !reader->hasEnded();) {
        reader->take(std::chrono::milliseconds(100), [&](const KafkaMessage& message) {
            visit(message);
            return true;
        });
    }
}

}
