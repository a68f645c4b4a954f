#pragma once

#include "connections/kafka/kafka_cluster.h"
#include "runtime/plan/flow_resources.h"

namespace rowflow {

ConnectionType kafkaConnectionType();

/// Whether one of a connection's `properties` is a password or the like.
bool isKafkaCredential(std::string_view property);

/// The connection that `connectionId` in the settings names. Throws SettingError if it has another type.
std::shared_ptr<const KafkaCluster> resolveKafka(const Json& settings, FlowResources& flow);

/// The setting `topic`.
Setting topicSetting(std::string help, bool required);

/// Visits every message of the ranges that is still there.
void readKafkaRanges(const KafkaCluster& cluster, std::vector<KafkaRange> ranges,
                     const std::function<void(const KafkaMessage&)>& visit);

}
