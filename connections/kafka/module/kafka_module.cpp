#include "connections/back_end_module.h"
#include "connections/kafka/module/partition_offsets.h"
#include "runtime/text/names.h"
#include "runtime/text/utf8.h"

#include <algorithm>

namespace rowflow {
namespace {

/// Of all topics, since asking for one may create it.
rd_kafka_resp_err_t findMetadata(const KafkaClient& client, MetadataHandle& metadata, int timeoutMs) {
    const rd_kafka_metadata_t* found = nullptr;
    const rd_kafka_resp_err_t error = rd_kafka_metadata(client.get(), 1, nullptr, &found, timeoutMs);
    metadata.reset(found);
    return error;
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
        const KafkaClient client(settings_);
        MetadataHandle metadata;
        client.retry("list the topics", [&](int waitMs) { return findMetadata(client, metadata, waitMs); });
        std::vector<std::string> names = topicsIn(*metadata);
        std::ranges::sort(names);
        return names;
    }

    TablePtr open(const TableRequest&) const override {
        throw FlowError(
            "a topic is not a table. Use a Read Kafka node, or a named lookup of the type \"kafka\".");
    }

    std::vector<KafkaRange> ranges(const std::vector<std::string>& topics) const override {
        return rangesOf(KafkaClient(settings_), topics);
    }

    std::vector<KafkaRange> unread(const KafkaRequest& request) const override {
        const KafkaClient client(settings_, request.group);
        std::vector<KafkaRange> ranges = request.ranges;
        PartitionList committed;
        client.retry("find the offsets of the group " + inQuotes(request.group), [&](int waitMs) {
            committed = partitionsAt(ranges, &KafkaRange::first);
            return firstError(rd_kafka_committed(client.get(), committed.get(), waitMs), committed.get());
        });
        for (KafkaRange& range : ranges) {
            const int64_t start = groupStart(range, *committed, request.isFromLatest);
            // A partition that ends before the group's offset is read anew, if at all.
            range.first = start > range.end ? 0 : start;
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
    std::vector<KafkaRange> rangesOf(const KafkaClient& client,
                                     const std::vector<std::string>& topics) const {
        std::vector<KafkaRange> all;
        // Each attempt asks for the leaders again.
        client.retry(fmt::format("find the offsets of \"{}\"", fmt::join(topics, "\", \"")), [&](int waitMs) {
            MetadataHandle metadata;
            if (const rd_kafka_resp_err_t error = findMetadata(client, metadata, waitMs))
                return error;
            const std::vector<std::string> names = topicsIn(*metadata);
            all.clear();
            for (const std::string& name : topics) {
                const auto found = std::ranges::find(names, name);
                if (found == names.end())
                    throw RunError("{} has no topic {}. {}", resource(), inQuotes(name),
                                   suggestName(name, names));
                const rd_kafka_metadata_topic_t& topic = metadata->topics[found - names.begin()];
                if (topic.err != RD_KAFKA_RESP_ERR_NO_ERROR)
                    return topic.err;
                for (int32_t partition = 0; partition < topic.partition_cnt; ++partition)
                    all.push_back({name, partition});
            }
            return findHeld(client, all, waitMs);
        });
        return all;
    }

    Json settings_;
};

}
}

ROWFLOW_BACK_END(rowflow::KafkaConnection)
