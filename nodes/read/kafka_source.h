#pragma once

#include "connections/formats/json/json_rows.h"
#include "connections/kafka/kafka_cluster.h"
#include "runtime/run/operator.h"

namespace rowflow {

/// What a Read Kafka node decided while binding.
struct KafkaSourcePlan {
    std::shared_ptr<const KafkaCluster> cluster;
    KafkaRequest request;
    /// What a dry run reads instead, with no group.
    std::vector<KafkaRange> shown;
    JsonRows rows;
    /// Those of `rows`, and then perhaps those of `kafkaMetadataColumns`.
    Schema columns;

    bool hasMetadata() const { return columns.size() > rows.schema().size(); }
};

const Schema& kafkaMetadataColumns();

/// `columns` are those that are wanted.
std::unique_ptr<Operator> startKafkaSource(std::shared_ptr<const KafkaSourcePlan> plan,
                                           const std::vector<size_t>& columns, const RunContext& run);

}
