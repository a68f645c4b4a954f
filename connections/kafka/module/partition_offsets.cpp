#include "connections/kafka/module/partition_offsets.h"

#include <algorithm>

namespace rowflow {

rd_kafka_resp_err_t firstError(rd_kafka_resp_err_t error, const rd_kafka_topic_partition_list_t* partitions) {
    for (int index = 0; error == RD_KAFKA_RESP_ERR_NO_ERROR && partitions && index < partitions->cnt; ++index)
        error = partitions->elems[index].err;
    return error;
}

int64_t offsetIn(const rd_kafka_topic_partition_list_t& list, const KafkaRange& partition) {
    const rd_kafka_topic_partition_t* found =
        rd_kafka_topic_partition_list_find(&list, partition.topic.c_str(), partition.partition);
    return found ? found->offset : RD_KAFKA_OFFSET_INVALID;
}

rd_kafka_resp_err_t findHeld(const KafkaClient& client, std::vector<KafkaRange>& ranges, int timeoutMs) {
    if (ranges.empty())
        return RD_KAFKA_RESP_ERR_NO_ERROR;
    // As times, these two marks ask for the offsets of all partitions at once.
    for (KafkaRange& range : ranges) {
        range.first = RD_KAFKA_OFFSET_BEGINNING;
        range.end = RD_KAFKA_OFFSET_END;
    }
    for (const auto offset : {&KafkaRange::first, &KafkaRange::end}) {
        const PartitionList list = partitionsAt(ranges, offset);
        const rd_kafka_resp_err_t error =
            firstError(rd_kafka_offsets_for_times(client.get(), list.get(), timeoutMs), list.get());
        // The cluster has listed the partition, so this broker has just not heard of it yet.
        if (error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART || error == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION)
            return RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
        if (error != RD_KAFKA_RESP_ERR_NO_ERROR)
            return error;
        for (KafkaRange& range : ranges) {
            range.*offset = offsetIn(*list, range);
            if (range.*offset < 0)
                return RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE;
        }
    }
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

int64_t groupStart(const KafkaRange& range, const rd_kafka_topic_partition_list_t& committed,
                   bool isFromLatest) {
    if (const int64_t offset = offsetIn(committed, range); offset >= 0)
        return offset;
    // Such a group commits its start in all partitions of a topic at once, so this one was added since.
    const bool isAdded = isFromLatest && std::ranges::any_of(itemsOf(committed), [&](const auto& other) {
                             return other.offset >= 0 && other.topic == range.topic;
                         });
    return isAdded ? 0 : range.first;
}

}
