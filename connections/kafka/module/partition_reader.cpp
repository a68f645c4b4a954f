#include "connections/kafka/module/read_positions.h"

#include "runtime/text/utf8.h"

#include <list>

namespace rowflow {
namespace {

/// Reads given partitions with the library's simple consumer, which has no group and so can commit nothing.
class PartitionReader : public KafkaReader {
public:
    PartitionReader(const Json& settings, const KafkaRequest& request)
        : client_(settings), positions_(client_, request), queue_(rd_kafka_queue_new(client_.get())) {
        for (const KafkaRange& range : request.ranges) {
            ReadPositions::Position& position = positions_.of(range.topic, range.partition);
            positions_.open(position, range.first);
            if (!position.isOpen)
                continue;
            TopicHandle topic = client_.topic(range.topic);
            if (rd_kafka_consume_start_queue(topic.get(), range.partition, range.first, queue_.get()) != 0)
                client_.fail(rd_kafka_last_error(), "read " + inQuotes(range.topic));
            started_.emplace_back(std::move(topic), range.partition);
        }
    }

    void take(std::chrono::milliseconds wait, const Visit& visit) override {
        rd_kafka_poll(client_.get(), 0);
        client_.checkAlive();
        positions_.take(
            wait, [this](int waitMs) { return rd_kafka_consume_queue(queue_.get(), waitMs); }, visit);
    }

    bool hasEnded() const override { return positions_.areAllClosed(); }

private:
    struct Started {
        Started(TopicHandle topic, int32_t partition) : topic(std::move(topic)), partition(partition) {}
        Started(const Started&) = delete;
        ~Started() { rd_kafka_consume_stop(topic.get(), partition); }

        TopicHandle topic;
        int32_t partition;
    };

    KafkaClient client_;
    ReadPositions positions_;
    QueueHandle queue_;
    std::list<Started> started_;
};

}

std::unique_ptr<KafkaReader> startPartitionReader(const Json& settings, const KafkaRequest& request) {
    return std::make_unique<PartitionReader>(settings, request);
}

}
