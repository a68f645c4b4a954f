#pragma once

#include "connections/kafka/module/kafka_client.h"

namespace rowflow {

/// That of a request as a whole, or else of one of its partitions.
rd_kafka_resp_err_t firstError(rd_kafka_resp_err_t error, const rd_kafka_topic_partition_list_t* partitions);

/// Negative where the list has none.
int64_t offsetIn(const rd_kafka_topic_partition_list_t& list, const KafkaRange& partition);

/// Sets each range to all that its partition holds now.
rd_kafka_resp_err_t findHeld(const KafkaClient& client, std::vector<KafkaRange>& ranges, int timeoutMs);

/// Where a group goes on in one of a request's ranges. `committed` has its offsets in all of them.
int64_t groupStart(const KafkaRange& range, const rd_kafka_topic_partition_list_t& committed,
                   bool isFromLatest);

}
