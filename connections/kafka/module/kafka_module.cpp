#include "connections/back_end_module.h"
#include "connections/kafka/module/kafka_client.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

using Metadata = KafkaOwned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy>;

/// Of all topics, since asking for one may create it.
Metadata metadataOf(const KafkaClient& client) {
    const rd_kafka_metadata_t* metadata = nullptr;
    client.check(rd_kafka_metadata(client.get(), 1, nullptr, &metadata, client.timeoutMs()),
                 "list the topics");
    return Metadata(metadata);
}

std::vector<std::string> topicsIn(const rd_kafka_metadata_t& metadata) {
    std::vector<std::string> names;
    for (const rd_kafka_metadata_topic_t& topic : std::span(metadata.topics, metadata.topic_cnt))
        names.emplace_back(topic.topic);
    return names;
}

class KafkaConnection : public KafkaCluster {
public:
    explicit KafkaConnection(Json settings) : settings_(std::move(settings)) {
        checkKafkaProperties(settings_["properties"]);
    }

    std::string resource() const override { return "Kafka at " + settings_["brokers"].text(); }

    std::vector<std::string> tables() const override {
        std::vector<std::string> names = topicsIn(*metadataOf(KafkaClient(settings_)));
        std::ranges::sort(names);
        return names;
    }

    TablePtr open(const TableRequest&) const override {
        throw FlowError(
            "a topic is not a table. Use a Read Kafka node, or a named lookup of the type \"kafka\".");
    }

    std::vector<KafkaRange> ranges(const std::vector<std::string>& topics) const override {
        const KafkaClient client(settings_);
        const Metadata metadata = metadataOf(client);
        const std::vector<std::string> names = topicsIn(*metadata);
        std::vector<KafkaRange> all;
        for (const std::string& name : topics) {
            const auto found = std::ranges::find(names, name);
            if (found == names.end())
                throw RunError("{} has no topic {}. {}", resource(), inQuotes(name),
                               suggestName(name, names));
            const rd_kafka_metadata_topic_t& topic = metadata->topics[found - names.begin()];
            client.check(topic.err, "read the topic " + inQuotes(name));
            for (int32_t partition = 0; partition < topic.partition_cnt; ++partition)
                all.push_back({name, partition, RD_KAFKA_OFFSET_BEGINNING, RD_KAFKA_OFFSET_END});
        }
        // As times, those two marks ask for the offsets of all partitions at once.
        for (const auto offset : {&KafkaRange::first, &KafkaRange::end}) {
            const PartitionList list = partitionsAt(all, offset);
            client.check(rd_kafka_offsets_for_times(client.get(), list.get(), client.timeoutMs()),
                         "find the offsets");
            for (KafkaRange& range : all)
                range.*offset = offsetIn(client, *list, range);
        }
        return all;
    }

    std::vector<KafkaRange> unread(std::vector<KafkaRange> ranges, const std::string& group) const override {
        const KafkaClient client(settings_, group);
        const PartitionList list = partitionsAt(ranges, &KafkaRange::first);
        client.check(rd_kafka_committed(client.get(), list.get(), client.timeoutMs()),
                     "find the offsets of the group " + inQuotes(group));
        for (KafkaRange& range : ranges) {
            if (const int64_t committed = offsetIn(client, *list, range); committed >= 0)
                range.first = committed;
        }
        return ranges;
    }

    std::unique_ptr<KafkaReader> read(const KafkaRequest& request) const override {
        return request.group.empty() ? startPartitionReader(settings_, request)
                                     : startGroupReader(settings_, request);
    }

    std::unique_ptr<KafkaWriter> write(const std::string& topic, const RunContext& run) const override {
        return startTopicWriter(settings_, topic, run);
    }

private:
    static int64_t offsetIn(const KafkaClient& client, const rd_kafka_topic_partition_list_t& list,
                            const KafkaRange& range) {
        const rd_kafka_topic_partition_t& found =
            *rd_kafka_topic_partition_list_find(&list, range.topic.c_str(), range.partition);
        client.check(found.err, "find the offsets of " + inQuotes(range.topic));
        return found.offset;
    }

    Json settings_;
};

}
}

ROWFLOW_BACK_END(rowflow::KafkaConnection)
